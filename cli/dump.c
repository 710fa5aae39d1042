/* etmdecode dump: records, frames and packets, with their file offsets. */
#include "output/dump/dump.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/table.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "output/sideband.h"
#include "perfio/read/record_list.h"
#include "perfio/snapshot/snapshot.h"
#include "session/intervals.h"

struct settings {
	struct dump dump; /* first, so that a pointer to it is one to the settings */
	struct session_options session;
	interval_list cpus, trace_ids;
	bool records, has_range;
};

static bool read_number(const char **at, uint64_t *number)
{
	return number_read(at, !strncmp(*at, "0x", 2) ? 16 : 10, number);
}

static bool set_cpus(void *cpus, const char *value, struct error *err)
{
	return intervals_parse_numbers(cpus, value) ||
	       fail(err, "write numbers or ranges, as in 0,2-3");
}

static bool set_trace_ids(void *target, const char *value, struct error *err)
{
	interval_list *ids = target;
	for (uint64_t id; read_number(&value, &id) && id <= INT8_MAX; value++) {
		vec_push(ids, (struct interval){id, id});
		if (!*value)
			return true;
		if (*value != ',')
			break;
	}
	return fail(err, "write IDs up to 0x7f, as in 0x10,0x12");
}

static bool set_range(void *target, const char *value, struct error *err)
{
	struct settings *settings = target;
	struct dump *dump = &settings->dump;
	settings->has_range = true;
	dump->first = 0;
	dump->last = UINT64_MAX;
	bool ok = *value == '-' || read_number(&value, &dump->first);
	if (ok && *value == '-' && *++value)
		ok = read_number(&value, &dump->last);
	return (ok && !*value && dump->first <= dump->last) ||
	       fail(err, "write FIRST-LAST, as in 0x1000-0x1fff; either may be left out");
}

#define AT(member) offsetof(struct settings, member)

static const struct option_row input_rows[] = {
    {"input", 'i', "FILE", "the recording, or - for standard input (default: perf.data)",
     option_set_string, AT(session.input)},
    {"buffer", 0, "NAME", "read only this buffer of an Arm snapshot", option_set_string,
     AT(session.selection.buffer)},
    BARE_OPTION_ROWS(AT(session.bare)),
};

static const struct option_row output_rows[] = {
    {"records", 0, NULL, "list the records", option_set_true, AT(records)},
    {"frames", 0, NULL, "list the formatter's frames", option_set_true, AT(dump.frames)},
    {"packets", 0, NULL, "list the trace packets", option_set_true, AT(dump.packets)},
};

static const struct option_row filter_rows[] = {
    {"cpu", 'C', "LIST", "only these CPUs, as in 0,2-3", set_cpus, AT(cpus)},
    {"trace-id", 0, "LIST", "only the trace with these IDs", set_trace_ids, AT(trace_ids)},
    {"offset", 0, "FIRST-LAST", "only what starts at these file offsets", set_range, 0},
};

static const struct option_group input_options = OPTION_GROUP("Input", input_rows);
static const struct option_group output_options = OPTION_GROUP("Output", output_rows);
static const struct option_group filter_options = OPTION_GROUP("Filters", filter_rows);

static bool wants_cpu(const struct settings *settings, int cpu)
{
	return !settings->cpus.count ||
	       (cpu >= 0 && intervals_hold(&settings->cpus, (uint64_t)cpu));
}

static bool wants_trace(const struct dump *dump, const struct aux_span *aux_span,
			const struct trace_unit *unit, uint8_t trace_id)
{
	const struct settings *settings = (const struct settings *)dump;
	return wants_cpu(settings, unit ? unit->cpu : aux_span->cpu) &&
	       (!settings->trace_ids.count || intervals_hold(&settings->trace_ids, trace_id));
}

static void add_event(const struct event *event, struct text *out)
{
	if (event->cpu >= 0)
		text_printf(out, " cpu=%d", event->cpu);
	if (event->time)
		text_printf(out, " time=%" PRIu64, event->time);
	if (event->tid >= 0)
		text_printf(out, " pid=%d tid=%d", event->pid, event->tid);
	struct cursor in = cursor_over(event->record, 0);
	cursor_skip(&in, FORMAT_RECORD_HEADER_SIZE);
	if (event->kind == EVENT_AUX)
		text_printf(out,
			    " aux-offset=0x%" PRIx64 " aux-size=0x%" PRIx64 " flags=0x%" PRIx64,
			    event->aux.offset, event->aux.size, event->aux.flags);
	else if (event->kind == EVENT_SAMPLE)
		text_printf(out, " ip=0x%" PRIx64, event->sample.ip);
	else if (event->type == PERF_RECORD_AUX_OUTPUT_HW_ID)
		text_printf(out, " hw-id=0x%" PRIx64, cursor_u64(&in));
	else if (event->kind == EVENT_FORK || event->kind == EVENT_EXIT)
		text_printf(out, " parent=%d/%d", event->task.parent_pid, event->task.parent_tid);
	else
		sideband_add_details(event, out);
}

static void list_record(struct settings *settings, const struct listed_record *record,
			const struct event *event)
{
	bool auxtrace = record->header.type == RECORD_AUXTRACE;
	int cpu = auxtrace ? record->auxtrace.cpu : event ? event->cpu : -1;
	struct text *line =
	    wants_cpu(settings, cpu) ? dump_begin_line(&settings->dump, record->offset) : NULL;
	if (!line)
		return;
	const char *name = format_record_name(record->header.type);
	if (name)
		text_printf(line, "record %s", name);
	else
		text_printf(line, "record TYPE_%" PRIu32, record->header.type);
	text_printf(line, " size=0x%x%s", record->header.size,
		    record->compressed ? " compressed" : "");
	if (auxtrace)
		text_printf(line,
			    " cpu=%d tid=%d ring=%" PRIu32 " aux-offset=0x%" PRIx64
			    " aux-size=0x%" PRIx64,
			    cpu, record->auxtrace.tid, record->auxtrace.index,
			    record->auxtrace.offset, record->auxtrace.size);
	else if (event)
		add_event(event, line);
	dump_end_line(&settings->dump);
}

static void list_records(struct settings *settings, const struct record_list *list)
{
	struct dump *dump = &settings->dump;
	struct table events = {0}; /* from a record's address to its event's index */
	struct event event;
	for (size_t i = 0; dump->recording && i < dump->recording->event_count; i++) {
		recording_event(dump->recording, i, &event);
		table_insert(&events, (uintptr_t)event.record.data, 0)->number = i;
	}
	vec_each (record, &list->records) {
		if (record == list->records.items || record->file != record[-1].file) {
			dump->heading.size = 0;
			text_string(&dump->heading, "records in ");
			text_name(&dump->heading, list->files.items[record->file].name);
			text_char(&dump->heading, '\n');
		}
		const struct table_entry *found = table_find(&events, record->address, 0);
		if (found)
			recording_event(dump->recording, found->number, &event);
		list_record(settings, record, found ? &event : NULL);
	}
	table_free(&events);
}

static void list_aux_span(struct dump *dump, const struct record_list *list,
			  const struct aux_span *aux_span)
{
	const struct snapshot *snapshot = dump->recording->arm_snapshot;
	const char *file = record_list_file_of(list, dump->recording, aux_span);
	struct text *out = &dump->heading;
	out->size = 0;
	text_printf(out, "trace offset=0x%" PRIx64 " size=0x%zx", aux_span->file_offset,
		    aux_span->bytes.size);
	if (snapshot) {
		text_string(out, " buffer=");
		text_name(out, snapshot->buffers.items[aux_span->ring].name);
	} else {
		text_printf(out, " cpu=%d tid=%d", aux_span->cpu, aux_span->tid);
	}
	text_printf(out, "%s%s in ", aux_span->raw ? " raw" : "",
		    aux_span->truncated ? " truncated" : "");
	text_name(out, file ? file : "a joined or unpacked copy, in which offsets count on");
	text_char(out, '\n');
	dump_aux_span(dump, aux_span, aux_span->file_offset);
}

/* The records are listed even if the recording as a whole could not be loaded. */
static bool list_all(struct settings *settings, const struct record_list *list, struct error *err)
{
	struct dump *dump = &settings->dump;
	const struct recording *recording = dump->recording;
	dump->output = output_open(NULL, err);
	if (!dump->output)
		return false;
	if (settings->records)
		list_records(settings, list);
	for (size_t i = 0;
	     recording && (dump->frames || dump->packets) && i < recording->aux_span_count; i++)
		list_aux_span(dump, list, &recording->aux_spans[i]);
	text_free(&dump->heading);
	text_free(&dump->line);
	return output_commit(dump->output, err) &&
	       (!dump->failed || fail(err, "%s", dump->failure.message));
}

static enum status dump_input(struct settings *settings, const char *path)
{
	struct error err;
	struct record_list list = {0};
	const struct session_options *options = &settings->session;
	struct session session = {
	    .options = &settings->session, .name = path, .notes = notes_new()};
	/* An ID that is asked for is a core's, even where its syncs leave that in doubt. */
	struct selection chosen = options->selection;
	chosen.has_trace_id = settings->trace_ids.count == 1;
	if (chosen.has_trace_id)
		chosen.trace_id = (uint8_t)settings->trace_ids.items->first;
	settings->dump.recording = session.recording =
	    bare_options_given(&options->bare)
		? bare_load_file(path, &options->bare, &chosen, NULL, session.notes, &err)
		: recording_load_listing(path, &list, session.notes, &err);
	if (session.recording && bare_options_given(&options->bare))
		bare_note_settings(&session);
	bool ok = (!session.recording ||
		   selection_apply(session.recording, &settings->session.selection, &err)) &&
		  list_all(settings, &list, &err) && session.recording;
	record_list_free(&list);
	return outcome_finish(&session, ok ? NULL : &err);
}

static enum status run(void *target, struct operands operands)
{
	struct settings *settings = target;
	struct dump *dump = &settings->dump;
	dump->wants = wants_trace;
	if (!settings->has_range)
		dump->last = UINT64_MAX;
	if (!settings->records && !dump->frames && !dump->packets) {
		settings->records = !settings->trace_ids.count;
		dump->packets = true;
	}
	struct error err;
	const char *path;
	enum status status = inputs_one(&settings->session, operands, &path, &err)
				 ? dump_input(settings, path)
				 : message_failure(&err);
	vec_free(&settings->cpus);
	vec_free(&settings->trace_ids);
	return status;
}

const struct command dump_command = {
    .name = "dump",
    .operands = "[FILE]",
    .summary = "list records, frames and packets, with their file offsets",
    .description = "Lists what a recording holds, for debugging the trace hardware or its driver: "
		   "by default its records, then its packets. It needs no binaries, and reads a "
		   "damaged file as far as it goes.",
    .options =
	(const struct option_use[]){
	    {&input_options, 0},
	    {&output_options, 0},
	    {&filter_options, 0},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"The packets of one trace unit", "dump perf.data --trace-id 0x10"},
	    {"The frames near an offset", "dump perf.data --frames --offset 0x1000-0x10ff"},
	    {0},
	},
    .settings_size = sizeof(struct settings),
    .run = run,
};
