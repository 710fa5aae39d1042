/* etmdecode latency: which call was slow, and why. */
#include "cli/command.h"
#include "cli/inputs.h"
#include "output/latency/latency_view.h"
#include "session/remedy.h"

enum {
	DEFAULT_SLOWEST = 5
};

struct latency_settings {
	struct session_options session;
	enum call_unit unit;
	uint32_t top, slowest;
	bool explain, json;

	struct text out;
	struct error why_none; /* if that is empty */
};

static bool set_unit(void *unit, const char *value, struct error *err)
{
	static const char *const names[] = {
	    [COST_INSTRUCTIONS] = "instructions", [COST_CYCLES] = "cycles", [COST_TIME] = "time"};
	int chosen = option_choose(value, names, COUNT_OF(names), err);
	if (chosen >= 0)
		*(enum call_unit *)unit = (enum call_unit)chosen;
	return chosen >= 0;
}

#define AT(member) offsetof(struct latency_settings, member)

static const struct option_row output_rows[] = {
    {"by", 0, "UNIT", "judge calls by instructions (the default), cycles or time", set_unit,
     AT(unit)},
    {"top", 0, "N", "show only the first N functions", option_set_count, AT(top)},
    {"slowest", 0, "N",
     "list the N slowest calls of each function (default: 5, if there is one function)",
     option_set_count, AT(slowest)},
    {"explain", 0, NULL,
     "show the tree of the slowest call beside that of a median one; needs -S or --top",
     option_set_true, AT(explain)},
    {"json", 0, NULL, "print one JSON object", option_set_true, AT(json)},
};

static const struct option_group output_options = OPTION_GROUP("Output", output_rows);

static bool check_any(const struct latency *latency, const struct session *session,
		      struct error *err)
{
	if (latency->functions.count)
		return true;
	if (latency->partial_calls)
		return fail(
		    err,
		    "no call was traced from its start to its end; the longest part has %llu "
		    "instructions: see it with " PROGRAM_NAME " calls",
		    (unsigned long long)latency->longest_partial);
	return fail(
	    err, "there is no call to measure: %s%s",
	    session->options->filter.symbols ? "an inlined function or a cold part has none; " : "",
	    remedy_for(session->recording, CAUSE_NOTHING_COUNTED));
}

static bool describe(const struct latency_settings *settings, const struct latency *latency,
		     const struct session *session, struct text *out, struct error *err)
{
	size_t count = MIN(latency->functions.count, settings->top ? settings->top : SIZE_MAX);
	struct explanation *explanations = memory_zeroed(count, sizeof *explanations);
	bool ok = true;
	for (size_t i = 0; ok && settings->explain && i < count; i++)
		ok = explanation_find(&explanations[i], latency, latency->functions.items[i],
				      session, err);
	struct latency_view view = {
	    latency, count,
	    latency->slowest_count && (count == 1 || settings->slowest || settings->explain),
	    settings->explain ? explanations : NULL, message_terminal_width()};
	if (ok)
		(settings->json ? latency_json : latency_text)(&view, out);
	for (size_t i = 0; i < count; i++)
		explanation_free(&explanations[i]);
	free(explanations);
	return ok;
}

static bool measure(void *context, const struct session *session, struct error *err)
{
	struct latency_settings *settings = context;
	if (!call_unit_need(settings->unit, session->decoder, "--by", err))
		return false;
	struct latency latency = {.unit = settings->unit, .slowest_count = settings->slowest};
	if (!settings->slowest && (settings->session.filter.symbols || settings->top))
		latency.slowest_count = DEFAULT_SLOWEST;
	latency_measure(&latency, session);
	/* The session says why decoding failed, and what was lost, before anything else is said. */
	bool ok = decoder_outcome(session->decoder, err) != DECODER_OK ||
		  !check_any(&latency, session, &settings->why_none) ||
		  describe(settings, &latency, session, &settings->out, err);
	latency_free(&latency);
	return ok;
}

static enum status run(void *context, struct operands operands)
{
	struct latency_settings *settings = context;
	struct error err;
	const char *path;
	if (settings->explain && !settings->session.filter.symbols && !settings->top) {
		message_say(
		    "--explain needs a function: give -S FUNCTION, or --top 1 for the first");
		return STATUS_FAILED;
	}
	if (!inputs_one(&settings->session, operands, &path, &err))
		return message_failure(&err);
	struct inputs inputs = {&settings->session, &path, 1, .consume = measure,
				.context = settings};
	enum status status;
	if (!inputs_read(&inputs, &status)) {
		text_free(&settings->out);
		return status;
	}
	enum status printed = settings->out.size ? message_output(&settings->out)
						 : message_failure(&settings->why_none);
	return MAX(status, printed);
}

const struct command latency_command = {
    .name = "latency",
    .operands = "[FILE]",
    .summary = "show how long each function's calls took, and why the slowest was slow",
    .description =
	"Measures every call, with all that it calls or tail-calls. The functions whose "
	"slowest call most exceeds their median come first. One function gets a histogram "
	"and a list of its slowest calls.",
    .options =
	(const struct option_use[]){
	    {&output_options, 0},
	    {&session_options_input, AT(session)},
	    {&session_options_clock, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&session_options_filters, AT(session)},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"The functions with the worst outliers",
	     "latency --top 10 perf.data --symfs ./sysroot"},
	    {"Why one call of a function was slow", "latency -S lookup --explain"},
	    {"The same in time, with what was spent off the CPU",
	     "latency -S lookup --explain --by time"},
	    {0},
	},
    .settings_size = sizeof(struct latency_settings),
    .run = run,
};
