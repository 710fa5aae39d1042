#include "cli/info_screen.h"

#include "cli/loss_summary.h"
#include "output/calls/fault_text.h"
#include "output/info/patch_text.h"
#include "perfio/features.h"
#include "perfio/snapshot/snapshot.h"
#include "session/remedy.h"

enum {
	LABEL_WIDTH = 10,
	NUMBER_WIDTH = 15,
	LINE_MAX_WIDTH = 100, /* of a list on one line */
	MOST_ROWS = 6,        /* in each table */
};

/* A number with commas. */
struct grouped {
	char text[sizeof "18,446,744,073,709,551,615"];
};

static struct grouped grouped(uint64_t number)
{
	char reversed[sizeof(struct grouped)];
	size_t count = 0;
	do {
		if (count % 4 == 3)
			reversed[count++] = ',';
		reversed[count++] = (char)('0' + number % 10);
	} while (number /= 10);
	struct grouped result = {{0}};
	for (size_t i = 0; i < count; i++)
		result.text[i] = reversed[count - 1 - i];
	return result;
}

static void add_count(struct text *out, uint64_t count, const char *noun)
{
	text_printf(out, "%s %s%s", grouped(count).text, noun, count == 1 ? "" : "s");
}

/* A label and a list, which is cut where it grows too long. With no items, it adds nothing. */
static void add_list(struct text *out, const char *label, const char *const *items, size_t count,
		     const char *separator)
{
	size_t start = out->size;
	for (size_t i = 0; i < count; i++) {
		if (!items[i] || !items[i][0])
			continue;
		if (out->size == start) {
			text_printf(out, "%-*s", LABEL_WIDTH, label);
		} else if (out->size - start + strlen(items[i]) > LINE_MAX_WIDTH) {
			text_printf(out, "%s...", separator);
			break;
		} else {
			text_string(out, separator);
		}
		text_name(out, items[i]);
	}
	if (out->size > start)
		text_char(out, '\n');
}

static void add_origin(const struct info *info, struct text *out)
{
	const struct features *features = recording_features(info->recording);
	const struct storage *storage = &features->storage;
	const char *file[] = {
	    info->session->name,
	    storage->directory ? "a directory" : NULL,
	    storage->pipe ? "pipe mode" : NULL,
	    storage->compressed ? "compressed" : NULL,
	    storage->killed ? "never finished" : NULL,
	    info->recording->cut_short ? "cut short" : NULL,
	};
	add_list(out, "File", file, COUNT_OF(file), ", ");
	const char *machine[] = {features->hostname, features->arch, features->os_release};
	add_list(out, "Machine", machine, COUNT_OF(machine), ", ");
	add_list(out, "Command", features->command_line.items, features->command_line.count, " ");
}

static void add_events(const struct info *info, struct text *out)
{
	const struct recording *recording = info->recording;
	VEC(const char *) names = {0};
	for (size_t i = 0; i < recording->evsel_count; i++)
		vec_push(&names, recording->evsels[i].name);
	add_list(out, "Events", names.items, names.count, ", ");
	vec_free(&names);

	if (recording->sample_count || info->lost_samples || !recording->trace_evsel) {
		text_printf(out, "%-*s%s", LABEL_WIDTH, "Samples",
			    grouped(recording->sample_count).text);
		if (info->lost_samples)
			text_printf(out, ", and %s lost", grouped(info->lost_samples).text);
		text_char(out, '\n');
	}
	if (info->lost_records) {
		text_printf(out, "%-*s", LABEL_WIDTH, "Dropped");
		add_count(out, info->lost_records, "record");
		text_printf(out, ", so mappings and names may be missing: %s\n",
			    remedy_for(recording, CAUSE_LOST_RECORDS));
	}
	if (recording->other_trace)
		text_printf(out, "%-*s%s trace, which perf script reads\n", LABEL_WIDTH, "Other",
			    recording->other_trace);
}

static void add_setup(const struct info *info, struct text *out)
{
	const char *words[1 + INFO_OPTIONS_MAX] = {info->mode->words};
	for (size_t i = 0; i < info->option_count; i++)
		words[1 + i] = info->options[i]->words;
	add_list(out, "Recorded", words, 1 + info->option_count, ", ");
	const char *sources[] = {info->time->words, info->thread_source->words};
	add_list(out, "Decoded", sources, COUNT_OF(sources), ", ");
	const char *clock = "timestamps are the kernel's counter: --itrace=T gives true times";
	add_list(out, "Clock", &clock, info->has_truer_times, "");

	const struct recording *recording = info->recording;
	size_t units[PROTOCOL_ETE + 1] = {0};
	for (size_t i = 0; i < recording->unit_count; i++)
		units[recording->units[i].protocol]++;
	text_printf(out, "%-*s", LABEL_WIDTH, "Trace");
	add_count(out, info->ledger->total, "byte");
	text_string(out, " in ");
	add_count(out, recording->aux_span_count, "fragment");
	for (enum trace_protocol protocol = 0; protocol <= PROTOCOL_ETE; protocol++)
		if (units[protocol]) {
			text_printf(out, ", %s on ", info_protocol_name(protocol));
			add_count(out, units[protocol], "CPU");
		}
	text_char(out, '\n');
}

static void add_heading(struct text *out, const char *unit, const char *subject)
{
	text_printf(out, "\n%*s   share  %s\n", NUMBER_WIDTH, unit, subject);
}

static void begin_row(struct text *out, uint64_t part, uint64_t whole)
{
	text_printf(out, "%*s  %6s  ", NUMBER_WIDTH, grouped(part).text,
		    loss_summary_share(part, whole).text);
}

/* How many of a table's rows get a line of their own. */
static size_t rows_shown(size_t count)
{
	return count > MOST_ROWS ? MOST_ROWS - 1 : count;
}

static void add_rest(struct text *out, size_t count, uint64_t part, uint64_t whole)
{
	if (count == rows_shown(count))
		return;
	begin_row(out, part, whole);
	text_printf(out, "%s more: --json lists them\n", grouped(count - rows_shown(count)).text);
}

static void add_threads(const struct tally *tally, struct text *out)
{
	add_heading(out, "instructions", "thread (pid/tid)");
	uint64_t rest = tally->instructions;
	for (size_t i = 0; i < rows_shown(tally->threads.count); i++) {
		const struct tally_thread *thread = &tally->threads.items[i];
		begin_row(out, thread->instructions, tally->instructions);
		text_name(out, thread->thread_state->comm);
		text_printf(out, " (%d/%d)\n", thread->thread_state->pid,
			    thread->thread_state->tid);
		rest -= thread->instructions;
	}
	add_rest(out, tally->threads.count, rest, tally->instructions);
}

/* A snapshot's threads are its cores, so this takes their place. It is never cut. */
static void add_sources(const struct info *info, struct text *out)
{
	const struct snapshot *snapshot = info->recording->arm_snapshot;
	text_printf(out, "\n%*s   share  %*s    ID  buffer: source (type), core\n", NUMBER_WIDTH,
		    "instructions", NUMBER_WIDTH, "ranges");
	vec_each (source, &snapshot->sources) {
		struct tally_unit counts =
		    source->unit < 0 ? (struct tally_unit){0} : info->tally.units[source->unit];
		begin_row(out, counts.instructions, info->tally.instructions);
		text_printf(out, "%*s  0x%02x  ", NUMBER_WIDTH, grouped(counts.ranges).text,
			    source->trace_id);
		struct text names = {0};
		text_printf(
		    &names, "%s: %s (%s), %s", snapshot->buffers.items[source->buffer].name,
		    source->name, source->type,
		    source->unit < 0
			? "skipped"
			: snapshot->cores.items[snapshot->units.items[source->unit].cpu].name);
		text_name(out, text_terminated(&names));
		text_char(out, '\n');
		text_free(&names);
	}
}

static void add_binaries(const struct tally *tally, struct text *out)
{
	add_heading(out, "instructions", "binary");
	uint64_t rest = tally->instructions;
	for (size_t i = 0; i < rows_shown(tally->binaries.count); i++) {
		const struct tally_binary *binary = &tally->binaries.items[i];
		begin_row(out, binary->instructions, tally->instructions);
		text_name(out, image_name(binary->image));
		text_char(out, '\n');
		rest -= binary->instructions;
	}
	add_rest(out, tally->binaries.count, rest, tally->instructions);
}

static void add_loss(const struct session *session, const struct loss *loss, uint64_t total,
		     struct text *out)
{
	struct text words = {0};
	remedy_explain_loss(session, loss, &words);
	begin_row(out, loss->bytes, total);
	text_string(out, "lost: ");
	text_name(out, text_terminated(&words));
	text_char(out, '\n');
	text_free(&words);
}

static void add_ledger(const struct info *info, struct text *out)
{
	const struct ledger *ledger = info->ledger;
	add_heading(out, "bytes", "of the trace");
	if (ledger->unmeasured) {
		text_printf(out, "%*s  %6s  an unknown amount is gone, in ", NUMBER_WIDTH, "?",
			    "-");
		add_count(out, ledger->unmeasured, "place");
		text_string(out, "; the shares are of what was saved\n");
	}
	begin_row(out, ledger->decoded, ledger->total);
	text_string(out, "decoded\n");
	begin_row(out, ledger->padding, ledger->total);
	text_string(out, "padding and framing\n");
	uint64_t rest = 0;
	for (size_t i = 0; i < ledger->loss_count; i++) {
		if (i < rows_shown(ledger->loss_count))
			add_loss(info->session, &ledger->losses[i], ledger->total, out);
		else
			rest += ledger->losses[i].bytes;
	}
	add_rest(out, ledger->loss_count, rest, ledger->total);
	if (ledger->unsaved)
		text_printf(out, "%*s  %6s  more were traced but not saved: %s\n", NUMBER_WIDTH,
			    grouped(ledger->unsaved).text, "-",
			    remedy_for(info->recording, CAUSE_UNSAVED_TRACE));
}

void info_screen(const struct info *info, struct text *out)
{
	add_origin(info, out);
	add_events(info, out);
	if (!info->recording->trace_evsel) {
		text_printf(out, "%-*sno CoreSight trace: record with -e cs_etm//\n", LABEL_WIDTH,
			    "Trace");
		return;
	}
	add_setup(info, out);
	text_printf(out, "%-*s", LABEL_WIDTH, "Ran");
	add_count(out, info->tally.instructions, "instruction");
	if (info->ledger->unattributed)
		text_printf(out, "; the thread of %s is not certain: %s",
			    grouped(info->ledger->unattributed).text, info->thread_remedy);
	text_char(out, '\n');
	if (info->recording->arm_snapshot)
		add_sources(info, out);
	else if (info->tally.instructions)
		add_threads(&info->tally, out);
	if (info->tally.instructions)
		add_binaries(&info->tally, out);
	patch_text(decoder_patch_summary(info->session->decoder), LABEL_WIDTH, out);
	add_ledger(info, out);
	vec_each (fault, &info->faults.list) {
		text_char(out, '\n');
		fault_text(fault, "", out);
	}
}
