#include "decoder/loss.h"

const struct loss_description loss_descriptions[LOSS_CAUSE_COUNT] = {
    [LOSS_BEFORE_SYNC] = {"before_sync", "trace before a buffer's first sync point",
			  "record with a larger -m,SIZE"},
    [LOSS_OVERFLOW] = {"overflow", "the trace unit overflowed",
		       "trace less: use address filters, or leave out cycle counts and branch "
		       "broadcast"},
    [LOSS_TRUNCATED] = {"truncated", "the trace buffer wrapped or was cut",
			"record with a larger -m,SIZE"},
    [LOSS_NO_MAPPING] = {"no_mapping", "no mapping is recorded for the code",
			 "record as root, so that perf can read the maps of the kernel and of "
			 "running processes"},
    [LOSS_BINARY_NOT_FOUND] = {"binary_not_found", "a binary was not found", "pass --symfs DIR"},
    [LOSS_BUILD_ID_MISMATCH] = {"build_id_mismatch", "a binary is not the one that was recorded",
				"pass --symfs DIR with the recorded build"},
    [LOSS_CODE_DISAGREES] = {"code_disagrees", "the code disagrees with the trace",
			     "supply the very code that ran; for a kernel, record with --kcore"},
    [LOSS_AMBIGUOUS] = {"ambiguous", "several versions of the code fit the trace",
			"record per CPU with timestamps, and pass --itrace=T if they are kernel "
			"time"},
    [LOSS_MALFORMED] = {"malformed", "a packet is malformed",
			"check the trace sink and its driver"},
    [LOSS_UNKNOWN_TRACE_ID] = {"unknown_trace_id", "the trace ID belongs to no recorded CPU",
			       "stop other users of the sink, and record with a perf as new as "
			       "the kernel"},
    [LOSS_UNSUPPORTED] = {"unsupported", "this engine cannot decode that kind of trace",
			  "use --engine=auto, or build with a newer OpenCSD"},
    [LOSS_PATH_NOT_TRACED] = {"path_not_traced", "a Q packet counts instructions but gives no path",
			      "turn Q elements off in the trace unit"},
    [LOSS_UNKNOWN_THREAD] = {"unknown_thread", "no record says which process the thread is in",
			     "record with --switch-events, outside any PID namespace"},
};

/* What these two leave out is as for perf. */
static const struct loss_description by_simpleperf[LOSS_CAUSE_COUNT] = {
    [LOSS_BEFORE_SYNC] = {.remedy = "record with a larger --aux-buffer-size"},
    [LOSS_TRUNCATED] = {.remedy = "record with a larger --aux-buffer-size"},
    [LOSS_NO_MAPPING] = {.remedy = "record as root; simpleperf leaves out JIT code in any case"},
    [LOSS_CODE_DISAGREES] = {.remedy = "supply the very code that ran; simpleperf does not save "
				       "what a kernel has patched"},
    [LOSS_AMBIGUOUS] = {.remedy = "record with --record-timestamp"},
    [LOSS_UNKNOWN_TRACE_ID] = {.remedy = "stop other users of the sink"},
    [LOSS_UNKNOWN_THREAD] = {.remedy = "record as root, with -a"},
};

static const struct loss_description in_snapshots[LOSS_CAUSE_COUNT] = {
    [LOSS_BEFORE_SYNC] = {.remedy = "capture into a larger buffer, or sync more often"},
    [LOSS_TRUNCATED] = {.remedy = "flush the trace sink before it is stopped and read"},
    [LOSS_NO_MAPPING] = {.cause = "no dump holds the code",
			 .remedy = "add a [dump] to the core's ini file, or pass --image ELF"},
    [LOSS_CODE_DISAGREES] = {.remedy = "dump the very code that ran, and check its address"},
    [LOSS_MALFORMED] = {.remedy = "check the buffer's format and the trace unit's registers"},
    [LOSS_UNKNOWN_TRACE_ID] = {.cause = "the trace ID belongs to no source of its buffer",
			       .remedy = "check [source_buffers] and each source's trace ID"},
};

struct loss_description loss_describe(const struct loss *loss)
{
	static const struct loss_description *const tables[RECORDER_COUNT] = {
	    [RECORDER_PERF] = loss_descriptions,
	    [RECORDER_SIMPLEPERF] = by_simpleperf,
	    [RECORDER_ARM_SNAPSHOT] = in_snapshots,
	};
	struct loss_description words = loss_descriptions[loss->cause];
	const struct loss_description *other = &tables[loss->recorder][loss->cause];
	if (other->cause)
		words.cause = other->cause;
	if (other->remedy)
		words.remedy = other->remedy;
	if (loss->followed && loss->cause == LOSS_CODE_DISAGREES) {
		words.cause = "the code disagrees with the trace and was followed all the same, so "
			      "some instructions shown may not have run";
		words.remedy = "pass --mismatch=stop to leave them out";
	}
	return words;
}

const char *ledger_unsaved_remedy(const struct ledger *ledger)
{
	return ledger->recorder == RECORDER_SIMPLEPERF ? "record with a larger --user-buffer-size"
						       : "record with a larger -m,SIZE";
}

void loss_add(struct loss *loss, const struct loss *more)
{
	loss->bytes += more->bytes;
	loss->count += more->count;
	if (more->address && (!loss->address || more->address < loss->address))
		loss->address = more->address;
}
