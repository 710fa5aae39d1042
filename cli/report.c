/* etmdecode report: where the instructions and the cycles went. */
#include "analysis/counts/breakdown_count.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "output/report/annotation_print.h"
#include "output/report/breakdown_print.h"
#include "session/remedy.h"

struct report {
	struct session_options session;
	const char *remedy; /* if nothing was counted */
	struct breakdown breakdown;
	struct breakdown_view view;
	struct annotation annotation;
	bool key_given;
};

static bool set_key(void *settings, const char *value, struct error *err)
{
	static const char *const perf_names[][2] = {
	    {"sym", "function"}, {"symbol", "function"}, {"dso", "binary"},
	    {"pid", "thread"},   {"tid", "thread"},      {"srcline", "line"},
	};
	struct report *report = settings;
	for (size_t i = 0; i < COUNT_OF(perf_names); i++)
		if (!strcmp(value, perf_names[i][0]))
			value = perf_names[i][1];
	int key = option_choose(value, breakdown_key_names, BREAKDOWN_KEY_COUNT, err);
	if (key < 0)
		return false;
	report->breakdown.key = (enum breakdown_key)key;
	report->key_given = true;
	return true;
}

#define AT(member) offsetof(struct report, member)

static const struct option_row output_rows[] = {
    {"by", 0, "KEY", "one row for each function (the default), binary, thread or line", set_key, 0},
    {"sort", 's', "KEY", "the same, as perf report spells it: sym, dso, tid or srcline", set_key,
     0},
    {"inclusive", 0, NULL, "order the rows by inclusive count, not by self", option_set_true,
     AT(view.by_inclusive)},
    {"top", 0, "N", "show only the first N rows", option_set_count, AT(view.top)},
    {"annotate", 0, "SYMBOL", "show that function's instructions, with counts and taken ratios",
     option_set_string, AT(annotation.symbol)},
    {"json", 0, NULL, "print one JSON object", option_set_true, AT(view.json)},
};

static const struct option_group output_options = OPTION_GROUP("Output", output_rows);

static bool add(void *settings, const struct session *session, struct error *err)
{
	struct report *report = settings;
	report->remedy = remedy_for(session->recording, CAUSE_NOTHING_COUNTED);
	(void)err;
	if (report->annotation.symbol)
		annotation_add(&report->annotation, session);
	else
		breakdown_count(&report->breakdown, session);
	return true;
}

static enum status print(struct report *report)
{
	struct text out = {0};
	struct error err;
	if (report->annotation.symbol)
		return annotation_print(&report->annotation, report->view.json, &out, &err)
			   ? message_output(&out)
			   : message_failure(&err);
	breakdown_print(&report->breakdown, &report->view, &out);
	if (report->breakdown.rows.count)
		return message_output(&out);
	text_free(&out);
	message_say("there is nothing to report: no instruction was counted; %s", report->remedy);
	return STATUS_FAILED;
}

static enum status run(void *settings, struct operands operands)
{
	struct report *report = settings;
	struct inputs inputs = {&report->session, .consume = add, .context = report};
	struct error err;
	if (report->annotation.symbol &&
	    (report->key_given || report->view.by_inclusive || report->view.top)) {
		message_say(
		    "--annotate shows no rows, so --by, --inclusive and --top do not apply");
		return STATUS_FAILED;
	}
	if (!inputs_named(&report->session, operands, &inputs.paths, &inputs.count, &err))
		return message_failure(&err);
	enum status status;
	enum status printed = inputs_read(&inputs, &status) ? print(report) : STATUS_DONE;
	breakdown_free(&report->breakdown);
	annotation_free(&report->annotation);
	return MAX(status, printed);
}

const struct command report_command = {
    .name = "report",
    .operands = "[FILE...]",
    .summary = "count instructions and cycles by function, binary, thread or line",
    .description = "Counts every instruction that ran, and the cycles if they were recorded. Self "
		   "is what ran in a row itself, and inclusive adds all that it called, counting "
		   "recursion once. Several recordings add up.",
    .options =
	(const struct option_use[]){
	    {&output_options, 0},
	    {&session_options_tail_calls, AT(session)},
	    {&session_options_input, AT(session)},
	    {&session_options_clock, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&session_options_filters, AT(session)},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"The twenty busiest functions", "report --top 20 perf.data --symfs ./sysroot"},
	    {"The source lines of one function", "report --by line -S parse"},
	    {"Its instructions and branches", "report --annotate parse"},
	    {0},
	},
    .settings_size = sizeof(struct report),
    .run = run,
};
