/* etmdecode calls: each thread's calls, indented. */
#include "cli/calls.h"

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "cli/progress.h"
#include "output/calls/fault_text.h"

static const struct option_row window_rows[] = {
    {"last", 0, "N", "show only the last N of each thread", option_set_count,
     offsetof(struct calls_options, trace.last)},
    {"before", 0, "SYMBOL|ADDRESS",
     "show only what led up to the first time that this ran, in its thread (default: --last 50)",
     option_set_string, offsetof(struct calls_options, before)},
};

static const struct option_row choice_rows[] = {
    {"depth", 0, "N", "show only the outermost N levels of calls", option_set_count,
     offsetof(struct call_choice, depth)},
    {"min-duration", 0, "N{ns|us|ms|s|cycles|i}",
     "show only calls that took as long, in time, cycles or instructions", call_minimum_parse,
     offsetof(struct call_choice, minimum)},
    {"graph-function", 0, "LIST", "show only these functions and all that they call",
     option_set_string, offsetof(struct call_choice, graph_functions)},
};

static const struct option_row trace_rows[] = {
    {"call-sites", 0, NULL, "show from where each call was made", option_set_true,
     offsetof(struct calls_options, trace.sites)},
    {"call-ret-trace", 0, NULL, "show each call's return on a line of its own", option_set_true,
     offsetof(struct calls_options, trace.returns_apart)},
};

const struct option_group calls_options_window = OPTION_GROUP("Output", window_rows);
const struct option_group calls_options_choice = OPTION_GROUP("Output", choice_rows);
const struct option_group calls_options_trace = OPTION_GROUP("Output", trace_rows);

uint32_t calls_window_size(const struct calls_options *options)
{
	enum {
		DEFAULT_BEFORE = 50
	};
	return options->before && !options->trace.last ? DEFAULT_BEFORE : options->trace.last;
}

struct stop_at *calls_stop_at(const struct calls_options *options, const struct session *session)
{
	return options->before ? stop_at_new(options->before, session->filter, session->history)
			       : NULL;
}

bool calls_print(const struct calls_options *options, struct session *session, struct error *err)
{
	if (!session_need_trace(session, err) || !progress_decode(session, OUTPUT_STREAMS, err))
		return false;
	struct output *output = output_open(NULL, err);
	if (!output)
		return false;
	struct call_trace_options trace = options->trace;
	trace.last = calls_window_size(options);
	trace.stop_at = calls_stop_at(options, session);
	bool ok = call_trace_print(session, &trace, output, err);
	stop_at_free(trace.stop_at);
	if (ok && !output_size(output) &&
	    (trace.choice.graph_functions || trace.choice.minimum.amount))
		notes_add(
		    session->notes,
		    "no call is shown: check --graph-function, --min-duration and the filters");
	else if (ok && !output_size(output))
		session_note_empty(session);
	if (!ok)
		output_discard(output);
	return ok && output_commit(output, err);
}

void calls_say_faults(struct fault_watch *watch, const struct session *session)
{
	struct final_faults faults = final_faults_find(watch, session);
	vec_each (fault, &faults.list) {
		struct text words = {0};
		fault_text(fault, "", &words);
		text_terminated(&words);
		char *rest = words.data;
		message_say("%s", strsep(&rest, "\n"));
		while (*rest) {
			const char *line = strsep(&rest, "\n");
			message_detail("%s", line + strspn(line, " "));
		}
		text_free(&words);
	}
	final_faults_free(&faults);
}

struct calls_settings {
	struct session_options session;
	struct calls_options calls;
};

static enum status run(void *context, struct operands operands)
{
	struct calls_settings *settings = context;
	struct error err;
	const char *path;
	if (!inputs_one(&settings->session, operands, &path, &err))
		return message_failure(&err);
	struct session session;
	bool ok = session_open(&session, &settings->session, path, &err) &&
		  calls_print(&settings->calls, &session, &err);
	return outcome_finish(&session, ok ? NULL : &err);
}

#define AT(member) offsetof(struct calls_settings, member)

static const struct option_row output_rows[] = {
    {"json", 0, NULL, "print JSON Lines", option_set_true, AT(calls.trace.json)},
};

static const struct option_group output_options = OPTION_GROUP("Output", output_rows);

const struct command calls_command = {
    .name = "calls",
    .operands = "[FILE]",
    .summary = "print each thread's calls, indented, with their instructions and time",
    .description = "Prints one line for each call, or two if it calls others. The line that ends "
		   "a call has its counts, which include all that it called.",
    .options =
	(const struct option_use[]){
	    {&session_options_input, AT(session)},
	    {&session_options_clock, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&calls_options_choice, AT(calls.trace.choice)},
	    {&calls_options_trace, AT(calls)},
	    {&calls_options_window, AT(calls)},
	    {&output_options, 0},
	    {&session_options_inline, AT(session)},
	    {&session_options_tail_calls, AT(session)},
	    {&session_options_filters, AT(session)},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"The outline of one thread", "calls --depth 4 --tid 4242"},
	    {"Where the slow calls of one function spent their time",
	     "calls --graph-function parse --min-duration 10us --nest-tail-calls"},
	    {"How each thread came to where the trace ends, or crashed", "calls --last 20"},
	    {"How the program came to call abort", "calls --before abort"},
	    {0},
	},
    .settings_size = sizeof(struct calls_settings),
    .run = run,
};
