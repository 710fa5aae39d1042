/* etmdecode script: one line for each sample, as perf script prints it. */
#include <unistd.h>

#include "analysis/stacks/final_faults.h"
#include "base/file.h"
#include "cli/calls.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "cli/progress.h"
#include "cli/python_script.h"
#include "output/python/feed.h"
#include "output/script/header_lines.h"
#include "output/script/printer.h"

#define OUTPUT_NAME "standard output"

struct script {
	struct session_options session;
	struct format_options format;
	struct calls_options calls;
	const char *python; /* -s */
	bool no_itrace, call_trace;
	bool header, header_only;
	bool reltime, deltatime;
	const char *relative_times; /* --time, if --reltime makes it relative */
	bool mmaps, tasks, switches, losses, rounds;
};

static bool set_fields(void *choice, const char *value, struct error *err)
{
	return fields_parse(choice, value, err);
}

static bool set_instruction_trace(void *settings, const char *value, struct error *err)
{
	static const char *const kinds[] = {"raw", "disasm"};
	static const char *const fields[] = {"+insn,-event,-period", "+disasm,-event,-period"};
	struct script *script = settings;
	int kind = value ? option_choose(value, kinds, COUNT_OF(kinds), err) : 0;
	script->session.itrace.period = 1;
	script->format.nanoseconds = true;
	return kind >= 0 && fields_parse(&script->format.fields, fields[kind], err);
}

#define AT(member) offsetof(struct script, member)

static const struct option_row sample_rows[] = {
    {"insn-trace", 0, "[raw|disasm]", "show every instruction, as bytes or disassembled",
     set_instruction_trace, 0},
    {"call-trace", 0, NULL, "show calls, indented, as the calls command does", option_set_true,
     AT(call_trace)},
    {"no-itrace", 0, NULL, "make no samples from the trace", option_set_true, AT(no_itrace)},
};

static const struct option_row output_rows[] = {
    {"fields", 'F', "LIST",
     "show these fields, or add and remove some with + and -; hw:, sw:, trace:, raw: or break: in "
     "front limits the list to events of that type",
     set_fields, AT(format.fields)},
    {"script", 's', "FILE" OPTION_REST,
     "hand the samples to one of perf's Python scripts; name the recording before this, or with -i",
     option_set_string, AT(python)},
    {"json", 0, NULL, "print JSON Lines", option_set_true, AT(format.json)},
    {"ns", 0, NULL, "show times to the nanosecond", option_set_true, AT(format.nanoseconds)},
    {"reltime", 0, NULL, "show times, and take those of --time, since the first sample",
     option_set_true, AT(reltime)},
    {"deltatime", 0, NULL, "show times since the line before", option_set_true, AT(deltatime)},
    {"hide-call-graph", 'G', NULL, "do not show call chains", option_set_true,
     AT(format.hide_callchains)},
    {"max-stack", 0, "N", "show at most N entries of a call chain (default: 127)", option_set_count,
     AT(format.max_stack)},
    {"full-source-path", 0, NULL, "show srcline with its folder", option_set_true,
     AT(format.full_source_paths)},
    {"source-dir", 0, "DIR", "look for srccode's files under this folder first", option_set_string,
     AT(format.source_folder)},
    {"header", 0, NULL, "first show how the file was recorded", option_set_true, AT(header)},
    {"header-only", 0, NULL, "show only that", option_set_true, AT(header_only)},
    {"show-mmap-events", 0, NULL, "show MMAP and MMAP2 records", option_set_true, AT(mmaps)},
    {"show-task-events", 0, NULL, "show COMM, FORK and EXIT records", option_set_true, AT(tasks)},
    {"show-switch-events", 0, NULL, "show context switches", option_set_true, AT(switches)},
    {"show-lost-events", 0, NULL, "show LOST records", option_set_true, AT(losses)},
    {"show-round-events", 0, NULL, "show FINISHED_ROUND records", option_set_true, AT(rounds)},
    COMMAND_RAW_TRACE_ROW,
};

static const struct option_group sample_options = OPTION_GROUP("Decoding", sample_rows);
static const struct option_group output_options = OPTION_GROUP("Output", output_rows);

static uint32_t sideband_kinds(const struct script *script)
{
	return (script->mmaps ? 1U << EVENT_MMAP : 0) |
	       (script->tasks ? 1U << EVENT_COMM | 1U << EVENT_FORK | 1U << EVENT_EXIT : 0) |
	       (script->switches ? 1U << EVENT_SWITCH : 0) |
	       (script->losses ? 1U << EVENT_LOST : 0) | (script->rounds ? 1U << EVENT_ROUND : 0);
}

static bool shapes_lines(const struct script *script)
{
	bool fields = false;
	for (size_t i = 0; i < SCOPE_COUNT; i++) {
		const struct field_request *request = &script->format.fields.scopes[i];
		fields |= request->replaces || request->added || request->removed;
	}
	return fields || script->format.json || sideband_kinds(script);
}

static bool shapes_samples(const struct script *script)
{
	const struct itrace *itrace = &script->session.itrace;
	return shapes_lines(script) || script->no_itrace || itrace_chooses_samples(itrace) ||
	       itrace->skip;
}

static bool settle_times(struct script *script, struct error *err)
{
	const char **times = &script->session.filter.time;
	if (!script->reltime && !script->deltatime)
		return true;
	if (script->reltime && script->deltatime)
		return fail(err, "--reltime and --deltatime contradict each other");
	if (script->format.json || script->call_trace)
		return fail(err, "--json and --call-trace have absolute times: leave out --reltime "
				 "and --deltatime");
	script->format.time_origin = script->reltime ? TIME_SINCE_FIRST : TIME_SINCE_PREVIOUS;
	if (!script->reltime || !*times || strchr(*times, '%'))
		return true;
	script->relative_times = *times;
	*times = NULL;
	return !calls_window_size(&script->calls) ||
	       fail(err, "--last and --before need --time as absolute times or shares: leave out "
			 "--reltime");
}

/* Fills in the defaults, and refuses options that would have no effect. */
static bool settle(struct script *script, struct error *err)
{
	enum {
		DEFAULT_MAX_STACK = 127
	};
	struct itrace *itrace = &script->session.itrace;
	if (script->format.json && (script->header || script->header_only))
		return fail(err, "--header has no JSON form: use " PROGRAM_NAME " info --json");
	script->call_trace |= script->calls.trace.returns_apart;
	if (script->call_trace && shapes_samples(script))
		return fail(err, "--call-trace has its own lines: it takes no -F, --json, "
				 "--show-*-events or choice of samples");
	const struct call_trace_options *trace = &script->calls.trace;
	if (!script->call_trace && (call_choice_is_made(&trace->choice) || trace->sites ||
				    script->session.nest_tail_calls))
		return fail(err, "--depth, --min-duration, --graph-function, --call-sites and "
				 "--nest-tail-calls need --call-trace");
	if (script->no_itrace && itrace_chooses_samples(itrace))
		return fail(err, "--no-itrace and --itrace contradict each other");
	if (script->python && (shapes_lines(script) || script->call_trace || script->header_only ||
			       calls_window_size(&script->calls)))
		return fail(err,
			    "-s leaves the lines to the script: it takes no -F, --json, "
			    "--show-*-events, --header-only, --call-trace, --last or --before");
	if (!script->no_itrace && !script->python && !itrace_settle(itrace, err))
		return false;
	itrace->addresses = itrace->errors && !script->python;
	if (!script->format.max_stack)
		script->format.max_stack = MAX(
		    DEFAULT_MAX_STACK, MAX(itrace->callchain_size, itrace->added_callchain_size));
	return settle_times(script, err);
}

static bool print_header(const struct recording *recording, struct error *err)
{
	struct text out = {0};
	header_lines_add(recording, &out);
	bool written = file_write(STDOUT_FILENO, OUTPUT_NAME, out.data, out.size, err);
	text_free(&out);
	return written;
}

/* Without CoreSight trace, a file is still worth printing for its samples or its records. */
static bool check_contents(const struct script *script, struct session *session, struct error *err)
{
	const struct recording *recording = session->recording;
	if (script->no_itrace)
		return true;
	if (recording->trace_evsel) {
		if (recording->other_trace)
			notes_add(session->notes,
				  "%s also holds %s trace: read that with perf script",
				  session->name, recording->other_trace);
		if (script->session.itrace.period_is_time)
			notes_add(
			    session->notes,
			    "as in perf, --itrace's period counts instructions, not time: one "
			    "sample stands for %llu",
			    (unsigned long long)script->session.itrace.period);
		return true;
	}
	if (recording->other_trace || !(recording->sample_count || sideband_kinds(script)))
		return session_need_trace(session, err);
	notes_add(session->notes, "%s holds no CoreSight trace: these are its ordinary records",
		  session->name);
	return true;
}

static bool print_samples(const struct script *script, struct session *session, struct error *err)
{
	struct format_subject subject = {
	    .session = session,
	    .itrace = script->session.itrace,
	    .trace_has_time = decoder_has_time(session->decoder),
	};
	struct format *format = format_new(&script->format, &subject, err);
	if (!format)
		return false;
	struct sampling sampling = {
	    .session = session,
	    .itrace = script->session.itrace,
	    .event_kinds = 1U << EVENT_SAMPLE | sideband_kinds(script),
	    .ipc = format_shows(format, FIELD_IPC),
	    .call_depths = format_shows(format, FIELD_CALLINDENT),
	    .stop_at = calls_stop_at(&script->calls, session),
	    .shows_faulting_targets = calls_window_size(&script->calls),
	};
	if (sampling.ipc && !decoder_has_cycles(session->decoder))
		notes_add(session->notes,
			  "ipc is not shown, for lack of cycle counts: record with cs_etm/cycacc/");
	struct printing printing = {
	    format, STDOUT_FILENO, OUTPUT_NAME, calls_window_size(&script->calls), {0}};
	uint64_t printed = 0;
	struct fault_watch faults = {0};
	if (script->calls.trace.last && !sampling.stop_at)
		sampling.faults = &faults;
	bool ok = (!script->relative_times ||
		   intervals_parse_times(&printing.relative_times, script->relative_times,
					 session->recording, err)) &&
		  printer_run(&sampling, &printing, &printed, err) &&
		  stop_at_check(sampling.stop_at, session, err);
	if (ok && !printed)
		session_note_empty(session);
	if (ok && sampling.faults)
		calls_say_faults(&faults, session);
	table_free(&faults.pending);
	stop_at_free(sampling.stop_at);
	vec_free(&printing.relative_times);
	format_free(format);
	return ok;
}

static bool feed_python(struct script *script, struct session *session,
			const struct python_script *python, struct error *err)
{
	if (!(script->no_itrace || itrace_settle(&script->session.itrace, err)) ||
	    !check_contents(script, session, err) || !progress_decode(session, OUTPUT_STREAMS, err))
		return false;
	struct sampling sampling = {
	    .session = session,
	    .itrace = script->no_itrace ? (struct itrace){0} : script->session.itrace,
	    .event_kinds = 1U << EVENT_SAMPLE | (python->takes_switches ? 1U << EVENT_SWITCH : 0),
	    .ipc = decoder_has_cycles(session->decoder),
	};
	uint64_t sent;
	if (!python_feed(&sampling, python->socket, &sent))
		session_stop(session);
	else if (!sent)
		session_note_empty(session);
	return true;
}

static bool run_python(struct script *script, char **arguments, struct session *session,
		       struct error *err)
{
	struct python_script python;
	return python_script_start(&python, script->python, arguments, &script->session, err) &&
	       python_script_finish(
		   &python, python.ended || feed_python(script, session, &python, err), err);
}

static bool print(struct script *script, char **arguments, struct session *session,
		  struct error *err)
{
	if (script->header_only)
		return print_header(session->recording, err);
	session->hides_loss = script->no_itrace;
	if (script->header && !print_header(session->recording, err))
		return false;
	if (script->python)
		return run_python(script, arguments, session, err);
	if (script->call_trace)
		return calls_print(&script->calls, session, err);
	return check_contents(script, session, err) &&
	       progress_decode(session, OUTPUT_STREAMS, err) && print_samples(script, session, err);
}

static enum status run(void *settings, struct operands operands)
{
	struct script *script = settings;
	struct error err;
	const char *path;
	if (!settle(script, &err) || !inputs_one(&script->session, operands, &path, &err))
		return message_failure(&err);
	struct session session;
	bool ok = session_open(&session, &script->session, path, &err) &&
		  print(script, operands.rest, &session, &err);
	return outcome_finish(&session, ok ? NULL : &err);
}

static bool field_entry(size_t index, const char **term, const char **meaning)
{
	if (index >= FIELD_COUNT)
		return false;
	*term = field_descriptions[index].name;
	*meaning = field_descriptions[index].help;
	return true;
}

const struct command script_command = {
    .name = "script",
    .operands = "[FILE]",
    .summary = "print each branch or instruction, as perf script does",
    .description = "Prints one line for each sample, with the flags and the layout of perf script. "
		   "By default the samples are the branches that were taken, and whatever other "
		   "events were recorded beside the trace.",
    .options =
	(const struct option_use[]){
	    {&session_options_input, AT(session)},
	    {&session_options_itrace, AT(session)},
	    {&sample_options, 0},
	    {&session_options_decoding, AT(session)},
	    {&output_options, 0},
	    {&session_options_inline, AT(session)},
	    {&calls_options_window, AT(calls)},
	    {&calls_options_choice, AT(calls.trace.choice)},
	    {&calls_options_trace, AT(calls)},
	    {&session_options_tail_calls, AT(session)},
	    {&session_options_filters, AT(session)},
	    {0},
	},
    .glossaries =
	(const struct glossary[]){
	    {"Letters of --itrace", session_options_itrace_letter},
	    {"Fields", field_entry},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"Every branch, with binaries copied from the board", "perf.data --symfs ./sysroot"},
	    {"Every instruction of one function, disassembled",
	     "script --itrace=i1i -S main -F ip,sym,symoff,disasm"},
	    {"Calls and returns of one thread", "script --itrace=cr --tid 4242 -F +flags"},
	    {"A sampled profile with branch stacks", "script --itrace=i100000il64 -F ip,brstack"},
	    {"One of perf's scripts",
	     "script -i perf.data -s arm-cs-trace-disasm.py -- -d objdump"},
	    {"JSON Lines, from a pipe", "script -i - --json < perf.data"},
	    {0},
	},
    .settings_size = sizeof(struct script),
    .run = run,
};
