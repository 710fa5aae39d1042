#include "session/remedy.h"

#include <inttypes.h>

#include "decoder/evidence.h"
#include "perfio/snapshot/snapshot.h"
#include "session/record_options.h"

/* Words for each kind of recording. Those left out are as for perf. */
struct wording {
	const char *perf, *simpleperf, *snapshot;
	const char *bare; /* a bare buffer; if left out, as for a snapshot */

	/* perf's remedy is of no use to one who has followed it, who is told this instead. */
	bool (*followed)(const struct recording *);
	const char *instead;
};

static const struct loss_row {
	const char *name;
	struct wording cause, remedy;
} losses[LOSS_CAUSE_COUNT] = {
    [LOSS_BEFORE_SYNC] = {"before_sync",
			  {.perf = "trace before a buffer's first sync point"},
			  {.perf = "record with a larger -m,SIZE",
			   .simpleperf = "record with a larger --aux-buffer-size",
			   .snapshot = "capture into a larger buffer, or sync more often"}},
    [LOSS_OVERFLOW] =
	{"overflow",
	 {.perf = "the trace unit overflowed"},
	 {.perf =
	      "trace less: use address filters, or leave out cycle counts and branch broadcast"}},
    [LOSS_TRUNCATED] = {"truncated",
			{.perf = "the trace buffer wrapped or was cut"},
			{.perf = "record with a larger -m,SIZE",
			 .simpleperf = "record with a larger --aux-buffer-size",
			 .snapshot = "flush the trace sink before it is stopped and read"}},
    [LOSS_NO_MAPPING] =
	{"no_mapping",
	 {.perf = "no mapping is recorded for the code",
	  .snapshot = "no dump holds the code",
	  .bare = "no ELF file holds the code"},
	 {.perf = "record as root, so that perf can read the maps of the kernel "
		  "and of running processes",
	  .followed = recorded_with_enough_rights,
	  .instead = "if records were lost, record with a larger -m; a PID namespace hides other "
		     "processes' mappings, and mremap is never recorded",
	  .simpleperf = "record as root; simpleperf leaves out JIT code in any case",
	  .snapshot = "add a [dump] to the core's ini file, or pass --image ELF",
	  .bare =
	      "add an --image that does, as ELF@ADDRESS if it did not run where it was linked"}},
    [LOSS_BINARY_NOT_FOUND] = {"binary_not_found",
			       {.perf = "a binary was not found"},
			       {.perf = "pass --symfs DIR"}},
    [LOSS_BUILD_ID_MISMATCH] = {"build_id_mismatch",
				{.perf = "a binary is not the one that was recorded"},
				{.perf = "pass --symfs DIR with the recorded build"}},
    [LOSS_CODE_DISAGREES] =
	{"code_disagrees",
	 {.perf = "the code disagrees with the trace"},
	 {.perf = "supply the very code that ran; for a kernel, record with --kcore",
	  .followed = recorded_with_kcore,
	  .instead = "supply the very code that ran; for a kernel, pass --vmlinux FILE too, which "
		     "lists what it patches: without it, some instructions shown may not have run",
	  .simpleperf =
	      "supply the very code that ran; simpleperf does not save what a kernel has patched",
	  .snapshot = "supply the very build that ran, and check its address",
	  .bare = "supply the very build that ran, and check its address and the trace unit's "
		  "registers"}},
    [LOSS_AMBIGUOUS] =
	{"ambiguous",
	 {.perf = "several versions of the code fit the trace"},
	 {.perf = "record per CPU with timestamps, and pass --itrace=T if they are kernel time",
	  .followed = recorded_per_cpu_with_timestamps,
	  .instead = "the timestamps do not tell them apart, unless they are kernel time and "
		     "--itrace=T says so",
	  .simpleperf = "record with --record-timestamp"}},
    [LOSS_MALFORMED] = {"malformed",
			{.perf = "a packet is malformed"},
			{.perf = "check the trace sink and its driver",
			 .snapshot = "check the buffer's format and the trace unit's registers",
			 .bare = "check the protocol, the framing and the trace unit's registers"}},
    [LOSS_UNKNOWN_TRACE_ID] =
	{"unknown_trace_id",
	 {.perf = "the trace ID belongs to no recorded CPU",
	  .snapshot = "the trace ID belongs to no source of its buffer",
	  .bare = "the trace ID is not known to be a core's"},
	 {.perf = "stop other users of the sink, and record with a perf as new as the kernel",
	  .simpleperf = "stop other users of the sink",
	  .snapshot = "check [source_buffers] and each source's trace ID",
	  .bare =
	      "an ITM's or STM's does no harm; a core's needs a sync and the --image of its code"}},
    [LOSS_UNSUPPORTED] = {"unsupported",
			  {.perf = "this engine cannot decode that kind of trace"},
			  {.perf = "install a newer OpenCSD"}},
    [LOSS_OPENCSD_FAILED] = {"opencsd_failed",
			     {.perf = "OpenCSD crashed or hung, as it can on damaged trace"},
			     {.perf =
				  "check the packets with etmdecode dump, or try a newer OpenCSD"}},
    [LOSS_GUEST] = {"guest",
		    {.perf = "a guest's kernel ran, whose code the recording does not describe"},
		    {.perf = "do not trace the threads of a virtual machine"}},
    [LOSS_PATH_NOT_TRACED] = {"path_not_traced",
			      {.perf = "a Q packet counts instructions but gives no path"},
			      {.perf = "turn Q elements off in the trace unit"}},
    [LOSS_UNKNOWN_THREAD] =
	{"unknown_thread",
	 {.perf = "no record says which process the thread is in"},
	 {.perf = "record with --switch-events, outside any PID namespace",
	  .followed = recorded_with_switch_events,
	  .instead = "record outside any PID namespace and, if records were lost, with a larger -m",
	  .simpleperf = "record as root, with -a"}},
    [LOSS_UNDECIDED_PATCH] =
	{"ambiguous",
	 {.perf = "the kernel patches itself there, and the trace fits either instruction"},
	 {.perf = "record with --kcore",
	  .followed = recorded_with_kcore,
	  .instead = "keep tracepoints and other static keys as they are while recording",
	  .simpleperf = "simpleperf does not save what a kernel has patched",
	  .snapshot = "dump the kernel's text from memory"}},
    [LOSS_REPEATED] =
	{"repeated",
	 {.perf = "the sink's driver gave old trace again in place of new"},
	 {.perf = "keep the program on one CPU with taskset, so that no two share the sink"}},
};

/* In place of LOSS_CODE_DISAGREES, with --mismatch=follow. */
static const struct loss_row followed = {
    "code_disagrees",
    {.perf = "the code disagrees with the trace and was followed all the same, so some "
	     "instructions shown may not have run"},
    {.perf = "pass --mismatch=stop to leave them out"},
};

/* For LOSS_UNSUPPORTED, where the choice of engine can be at fault. */
static const char *const engine_remedies[ENGINE_VERIFY + 1] = {
    [ENGINE_NATIVE] = "use --engine=auto",
    [ENGINE_OPENCSD] = "use --engine=auto, or install a newer OpenCSD",
};

/* Whoever reports one of these words the cause itself, with the names and numbers at hand. */
static const struct wording remedies[CAUSE_COUNT] = {
    [CAUSE_NO_FILE] = {.perf = "pass --symfs DIR",
		       .simpleperf = "pass --symdir DIR with the file that ran"},
    [CAUSE_WRONG_FILE] = {.perf = "pass --symfs DIR with the file that ran",
			  .simpleperf = "pass --symdir DIR with the file that ran"},
    [CAUSE_FILE_UNCHECKED] = {.perf = "record with --buildid-mmap",
			      .followed = recorded_with_buildid_mmap,
			      .instead = "link it with --build-id"},
    [CAUSE_NO_VDSO] = {.perf = "pass --vmlinux FILE, or run etmdecode pack on the traced machine",
		       .simpleperf = "pass --symdir DIR with the file that ran"},
    [CAUSE_ANONYMOUS_CODE] = {.perf = "have the JIT compiler write a jit-PID.dump"},
    [CAUSE_NO_KERNEL] = {.perf = "pass --vmlinux FILE, or record with --kcore",
			 .simpleperf = "pass --symdir DIR with its vmlinux",
			 .followed = recorded_with_absent_kcore,
			 .instead =
			     "pass the folder that holds data and kcore_dir, or --vmlinux FILE"},
    [CAUSE_WRONG_VMLINUX] = {.perf = "pass the one that ran"},
    [CAUSE_STRIPPED_VMLINUX] = {.perf = "pass a --vmlinux that is not stripped"},
    [CAUSE_KERNEL_ADDRESS_UNKNOWN] = {.perf = "pass --kallsyms FILE from the same boot"},
    [CAUSE_KERNEL_GENERATED_CODE] =
	{.perf = "record with --kcore",
	 .simpleperf = "simpleperf does not save such code, so leave it out with --addr-filter"},
    [CAUSE_LATE_KERNEL_CODE] =
	{.perf = "start to record once it exists, with --kcore",
	 .simpleperf = "simpleperf does not save such code, so leave it out with --addr-filter"},
    [CAUSE_NO_MODULE] = {.perf = "pass --symfs DIR with its .ko file, or record with --kcore",
			 .simpleperf = "pass --symdir DIR with its .ko file",
			 .followed = recorded_with_absent_kcore,
			 .instead = "pass the folder that holds data and kcore_dir"},
    [CAUSE_MODULE_LAYOUT_UNKNOWN] =
	{.perf = "pass --kallsyms FILE from the same boot, or record with --kcore",
	 .simpleperf = "pass --kallsyms FILE from the same boot"},
    [CAUSE_MODULE_VENEERS] = {.perf = "record with --kcore",
			      .simpleperf =
				  "use a kernel without CONFIG_RANDOMIZE_MODULE_REGION_FULL"},
    [CAUSE_UNSAVED_TRACE] = {.perf = "record with a larger -m,SIZE",
			     .simpleperf = "record with a larger --user-buffer-size"},
    [CAUSE_LOST_RECORDS] = {.perf = "record with a larger -m"},
    [CAUSE_NO_CONTEXT_IDS] = {.perf = "record with cs_etm/contextid/, outside any PID namespace"},
    [CAUSE_CONTEXT_IDS_WITHHELD] = {.perf = "record outside any PID namespace, on a kernel with "
					    "CONFIG_PID_IN_CONTEXTIDR"},
    [CAUSE_NO_TIMESTAMPS] = {.perf = "record with cs_etm/timestamp/",
			     .simpleperf = "record with --record-timestamp"},
    [CAUSE_TIMESTAMPS_SAY_TOO_LITTLE] =
	{.perf = "its name changed at no known place, and the timestamps cannot tell where"},
    [CAUSE_PER_THREAD] = {.perf = "record without --per-thread"},
    [CAUSE_TIMES_FROM_RECORDS] = {.perf = "pass --itrace=T for true times"},
    [CAUSE_NOTHING_COUNTED] = {.perf = "check --symfs and the filters",
			       .simpleperf = "check --symdir and the filters",
			       .snapshot = "check --image ELF[@ADDRESS] and the filters"},
};

static const char *words_for(const struct recording *recording, const struct wording *wording)
{
	if (wording->bare && recording->arm_snapshot && recording->arm_snapshot->bare)
		return wording->bare;
	const char *own = recording->arm_snapshot ? wording->snapshot
			  : recording->simpleperf ? wording->simpleperf
						  : NULL;
	if (own)
		return own;
	return wording->followed && wording->followed(recording) ? wording->instead : wording->perf;
}

struct loss_words remedy_loss_words(const struct session *session, enum loss_cause cause)
{
	const struct loss_row *row =
	    cause == LOSS_CODE_DISAGREES && session_follows_mismatch(session) ? &followed
									      : &losses[cause];
	const char *by_engine =
	    cause == LOSS_UNSUPPORTED ? engine_remedies[session->options->engine] : NULL;
	return (struct loss_words){row->name, words_for(session->recording, &row->cause),
				   by_engine ? by_engine
					     : words_for(session->recording, &row->remedy)};
}

const char *remedy_for(const struct recording *recording, enum cause cause)
{
	return words_for(recording, &remedies[cause]);
}

const char *remedy_for_uncertain_thread(const struct session *session)
{
	const struct recording *recording = session->recording;
	enum cause cause =
	    recording->timestamps ? CAUSE_TIMESTAMPS_SAY_TOO_LITTLE : CAUSE_NO_TIMESTAMPS;
	if (recording->per_thread)
		cause = CAUSE_PER_THREAD;
	else if (recording->tid_source == TID_NOT_TRACED)
		cause = CAUSE_NO_CONTEXT_IDS;
	else if (decoder_tid_source(session->decoder) == TID_NOT_TRACED)
		cause = CAUSE_CONTEXT_IDS_WITHHELD;
	return remedy_for(recording, cause);
}

static void add_image(const struct recording *recording, struct image *image, struct text *out)
{
	text_printf(out, "%s: %s", image_problem(image), remedy_for(recording, image_cause(image)));
}

static const char unknown_kernel_code_remedy[] =
    "for the KPTI trampoline, pass --vmlinux FILE; no record shows a module that is loaded after "
    "perf starts, so load it first; otherwise record with --kcore";

/* Whether it was in the kernel's half of the addresses, but in no code that the kernel had listed.
 */
static bool is_in_unknown_kernel_code(const struct session *session, const struct loss *loss)
{
	size_t mappings;
	space_mappings(history_kernel(session->history), &mappings);
	if (!mappings || !(loss->address >> 63) || session->recording->simpleperf)
		return false;
	return loss->cause == LOSS_NO_MAPPING ||
	       (loss->cause == LOSS_CODE_DISAGREES && loss->image && image_is_kernel(loss->image) &&
		strcmp(image_name(loss->image), "[kernel.kallsyms]") != 0 &&
		!image_code(loss->image, loss->address).size);
}

void remedy_explain_loss(const struct session *session, const struct loss *loss, struct text *out)
{
	if (loss->image && image_problem(loss->image)) {
		add_image(session->recording, loss->image, out);
		return;
	}
	struct loss_words words = remedy_loss_words(session, loss->cause);
	if (is_in_unknown_kernel_code(session, loss)) {
		text_printf(out, "the kernel ran code at %#" PRIx64 " that is not known: %s",
			    loss->address, unknown_kernel_code_remedy);
		return;
	}
	if (loss->image)
		text_printf(out, "%s: ", image_name(loss->image));
	text_printf(out, "%s: %s", words.cause, words.remedy);
}

const char *remedy_explain_image(const struct recording *recording, struct image *image,
				 struct text *out)
{
	if (!image || !image_problem(image))
		return NULL;
	out->size = 0;
	add_image(recording, image, out);
	return text_terminated(out);
}

const char *remedy_explain_note(const struct session *session, const char *note, struct text *out)
{
	enum cause cause = notes_cause(session->notes, note);
	out->size = 0;
	text_string(out, note);
	if (cause)
		text_printf(out, ": %s", remedy_for(session->recording, cause));
	return text_terminated(out);
}

const char *remedy_why_no_instructions(const struct session *session)
{
	const struct recording *recording = session->recording;
	const struct ledger *ledger = decoder_ledger(session->decoder);
	bool lost = ledger->loss_count || ledger->unsaved;
	if (recording->arm_snapshot && !lost)
		return !recording->unit_count
			   ? "no ETM, PTM or ETE source writes to a buffer of the snapshot"
		       : ledger->total ? "the trace holds only padding and packets with no code: "
					 "check the trace unit's filters"
				       : "the snapshot's buffers are empty";
	if (!ledger->total && !ledger->unsaved)
		return "the file holds no trace bytes: check that the sink is enabled and that the "
		       "event's filters match code that ran";
	if (lost)
		return "all of the trace that could hold one was lost";
	return "the trace holds only padding and packets with no code: check that the event's "
	       "filters and its u and k modifiers match code that ran";
}
