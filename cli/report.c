/* etmdecode report: where the instructions and the cycles went. */
#include <stdlib.h>

#include "analysis/counts/breakdown_count.h"
#include "cli/command.h"
#include "cli/report_baseline.h"
#include "cli/weight.h"
#include "output/report/annotation_print.h"
#include "session/remedy.h"

struct report {
	struct session_options session;
	const char *remedy; /* if nothing was counted */
	struct breakdown breakdown;
	struct breakdown_view view;
	struct baseline_options baseline;
	const char *annotate, *callers_of, *callees_of;
	struct annotation annotation;
	struct callers callers;
	bool key_given, ignored;
};

enum {
	HAS_FUNCTION = SPLIT_FUNCTION,
	HAS_LINE = HAS_FUNCTION << 1,
	HAS_BINARY = HAS_FUNCTION << 2,
	HAS_CYCLES = HAS_FUNCTION << 3,
};

/* Adds a key's bits: those above, and enum breakdown_split. */
static bool add_key(const char *word, unsigned *bits, struct error *err)
{
	static const struct {
		const char *name;
		unsigned bits;
	} keys[] = {
	    {"function", HAS_FUNCTION},
	    {"sym", HAS_FUNCTION},
	    {"symbol", HAS_FUNCTION},
	    {"binary", HAS_BINARY},
	    {"dso", HAS_BINARY},
	    {"thread", SPLIT_COMM | SPLIT_TID},
	    {"pid", SPLIT_COMM | SPLIT_TID},
	    {"tid", SPLIT_COMM | SPLIT_TID},
	    {"line", HAS_LINE},
	    {"srcline", HAS_LINE},
	    {"comm", SPLIT_COMM},
	    {"cpu", SPLIT_CPU},
	    {"cycles", HAS_CYCLES},
	    {"overhead", 0},
	};
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (!strcmp(word, keys[i].name)) {
			*bits |= keys[i].bits;
			return true;
		}
	}
	return fail(err, "choose among function, binary, thread, line, comm and cpu");
}

static bool set_keys(void *settings, const char *value, struct error *err)
{
	struct report *report = settings;
	struct breakdown *breakdown = &report->breakdown;
	unsigned bits = 0;
	bool ok = true;
	char *list = memory_string(value), *rest = list;
	for (const char *word; ok && (word = strsep(&rest, ","));)
		ok = add_key(word + strspn(word, " "), &bits, err);
	free(list);
	breakdown->splits = bits & (SPLIT_CONTEXT | (bits & HAS_LINE ? SPLIT_FUNCTION : 0));
	if (bits & HAS_LINE)
		breakdown->key = BY_LINE;
	else if ((bits & HAS_FUNCTION) || !(bits & (HAS_BINARY | SPLIT_CONTEXT)))
		breakdown->key = BY_FUNCTION;
	else
		breakdown->key = bits & HAS_BINARY ? BY_BINARY : BY_THREAD;
	report->view.measure.cycles |= (bits & HAS_CYCLES) != 0;
	report->key_given = true;
	return ok;
}

static bool set_percent(void *percent, const char *value, struct error *err)
{
	size_t length = strspn(value, "0123456789.");
	char *end;
	*(double *)percent = strtod(value, &end);
	return (length && end == value + length && (!*end || !strcmp(end, "%"))) ||
	       fail(err, "write a percentage, such as 2 or 0.5");
}

static bool set_gate(void *target, const char *value, struct error *err)
{
	struct baseline_options *baseline = target;
	baseline->gates = true;
	return set_percent(&baseline->limit, value, err);
}

static bool set_baseline(void *path, const char *value, struct error *err)
{
	return *(const char **)path ? fail(err, "a baseline was already given")
				    : option_set_string(path, value, err);
}

#define AT(member) offsetof(struct report, member)

static const struct option_row output_rows[] = {
    {"by", 0, "KEYS",
     "one row for each function (the default), binary, thread, line, comm or cpu, or for each "
     "combination of several",
     set_keys, 0},
    {"inclusive", 0, NULL, "order the rows by inclusive count, not by self", option_set_true,
     AT(view.measure.inclusive)},
    {"weight", 0, "WHAT", "order the rows by instructions (the default) or by cycles", weight_set,
     AT(view.measure.cycles)},
    {"top", 0, "N", "show only the first N rows", option_set_count, AT(view.top)},
    {"percent-limit", 0, "PERCENT", "leave out rows with less of the total", set_percent,
     AT(view.percent_limit)},
    {"no-children", 0, NULL, "leave out the inclusive counts, which is faster", option_set_true,
     AT(breakdown.self_only)},
    {"callers", 0, "FUNCTION", "one row for each function that calls it", option_set_string,
     AT(callers_of)},
    {"callees", 0, "FUNCTION", "one row for each function that it calls", option_set_string,
     AT(callees_of)},
    {"annotate", 0, "FUNCTION",
     "show its source and instructions, with counts, cycles and taken ratios", option_set_string,
     AT(annotate)},
    {"source-dir", 0, "DIR", "look for source files under this folder first", option_set_string,
     AT(annotation.source_folder)},
    {"json", 0, NULL, "print one JSON object", option_set_true, AT(view.json)},
};

static const struct option_row baseline_rows[] = {
    {"baseline", 0, "OLD",
     "show what changed since this recording, or this output of report --json", set_baseline,
     AT(baseline.path)},
    {"baseline-symfs", 0, "DIR", "--symfs for the baseline (default: the same)", option_set_string,
     AT(baseline.symfs)},
    {"fail-above", 0, "PERCENT",
     "exit with 1 if the total, or a function that --symbols names, grew by more", set_gate,
     AT(baseline)},
};

static const struct option_row perf_rows[] = {
    {"sort", 's', "KEYS", "--by, as in comm,dso,sym; tid and srcline work too", set_keys, 0},
    {"children", 0, NULL, "--inclusive", option_set_true, AT(view.measure.inclusive)},
    {"stdio", 0, NULL, "print text, as is always done", option_set_true, AT(ignored)},
    {"show-nr-samples", 'n', NULL, "show the counts, as is always done", option_set_true,
     AT(ignored)},
    COMMAND_RAW_TRACE_ROW,
};

static const struct option_group output_options = OPTION_GROUP("Output", output_rows);
static const struct option_group baseline_options =
    OPTION_GROUP("Comparing two builds", baseline_rows);
static const struct option_group perf_options =
    OPTION_GROUP("As perf report spells them", perf_rows);

static bool check_baseline(const struct report *report, struct error *err)
{
	const struct breakdown *breakdown = &report->breakdown;
	if (!report->baseline.path)
		return (!report->baseline.gates && !report->baseline.symfs) ||
		       fail(err, "--fail-above and --baseline-symfs need --baseline");
	if (breakdown->splits || breakdown->key == BY_LINE)
		return fail(err, "--baseline compares by function or by binary: lines and threads "
				 "differ between builds");
	if (breakdown->key == BY_BINARY && report->session.filter.symbols)
		return fail(err, "--baseline takes --symbols only by function");
	return true;
}

/* Refuses options that would have no effect, and fills in what follows from the others. */
static bool settle(struct report *report, struct error *err)
{
	struct breakdown *breakdown = &report->breakdown;
	struct breakdown_view *view = &report->view;
	const char *subject = report->callers_of ? report->callers_of : report->callees_of;
	if (!!report->annotate + !!report->callers_of + !!report->callees_of +
		!!report->baseline.path >
	    1)
		return fail(err, "choose one of --annotate, --callers, --callees and --baseline");
	if (report->annotate &&
	    (report->key_given || view->measure.inclusive || view->top || view->percent_limit > 0))
		return fail(err, "--annotate shows no rows, so --by, --inclusive, --top and "
				 "--percent-limit do not apply");
	if (subject && (breakdown->key != BY_FUNCTION || breakdown->splits || breakdown->self_only))
		return fail(err, "--callers and --callees show inclusive counts by function: leave "
				 "out --by and --no-children");
	if (view->measure.inclusive && breakdown->self_only)
		return fail(err, "--inclusive and --no-children contradict each other");
	if (view->measure.inclusive && (breakdown->splits & SPLIT_CPU))
		return fail(err,
			    "a call may move between CPUs, so rows by cpu have no inclusive count");
	if (!check_baseline(report, err))
		return false;

	breakdown->self_only |=
	    breakdown->key == BY_THREAD || (breakdown->splits & SPLIT_CPU) ||
	    (report->baseline.path && !view->measure.inclusive && !report->session.nest_tail_calls);
	breakdown->with_inlined = report->session.filter.inlined && breakdown->key != BY_BINARY &&
				  breakdown->key != BY_THREAD;
	view->measure.inclusive |= subject != NULL;
	report->callers.callees = report->callees_of;
	if (subject)
		name_set_add(&report->callers.subjects, subject);
	if (report->annotate)
		name_set_add(&report->annotation.subjects, report->annotate);
	view->terminal_width = message_terminal_width();
	return true;
}

static bool add(void *settings, const struct session *session, struct error *err)
{
	struct report *report = settings;
	report->remedy = remedy_for(session->recording, CAUSE_NOTHING_COUNTED);
	if (!weight_check(report->view.measure.cycles, session, err))
		return false;
	if (report->annotate)
		annotation_add(&report->annotation, session);
	else if (report->callers.subjects.words.count)
		callers_count(&report->callers, &report->breakdown, session);
	else
		breakdown_count(&report->breakdown, session);
	return true;
}

static bool print(struct report *report, struct text *out, struct error *err)
{
	struct breakdown *breakdown = &report->breakdown;
	const struct filter_options *filter = &report->session.filter;
	const struct callers *callers =
	    report->callers.subjects.words.count ? &report->callers : NULL;
	const char *hint = filter->inlined ? "" : "; an inlined function needs --inline";
	if (report->annotate)
		return annotation_print(&report->annotation, report->view.json,
					report->view.terminal_width, out, err);
	breakdown_print(breakdown, callers, &report->view, out);
	if (callers)
		return callers->inclusive.instructions ||
		       fail(err, "no function named '%s' ran in the trace that was counted%s",
			    callers->subjects.words.items[0], hint);
	return breakdown->rows.count ||
	       fail(err, "there is nothing to report: no instruction was counted; %s%s",
		    report->remedy, filter->symbols && breakdown->total.instructions ? hint : "");
}

static enum status count_and_print(struct report *report, const struct inputs *inputs)
{
	enum status status;
	if (!inputs_read(inputs, &status))
		return status;
	struct text out = {0};
	struct error err;
	enum status printed =
	    print(report, &out, &err) ? message_output(&out) : message_failure(&err);
	text_free(&out);
	return MAX(status, printed);
}

static enum status run(void *settings, struct operands operands)
{
	struct report *report = settings;
	struct inputs inputs = {&report->session, .consume = add, .context = report};
	struct error err;
	enum status status;
	if (!settle(report, &err) ||
	    !inputs_named(&report->session, operands, &inputs.paths, &inputs.count, &err))
		status = message_failure(&err);
	else if (report->baseline.path)
		status =
		    report_baseline(&report->baseline, inputs, &report->breakdown, &report->view);
	else
		status = count_and_print(report, &inputs);
	breakdown_free(&report->breakdown);
	annotation_free(&report->annotation);
	name_set_free(&report->callers.subjects);
	return status;
}

const struct command report_command = {
    .name = "report",
    .operands = "[FILE...]",
    .summary = "count instructions and cycles by function, binary, thread or line",
    .description = "Counts every instruction that ran, and the cycles if they were recorded. Self "
		   "is what ran in a row itself, and inclusive adds all that it called, counting "
		   "recursion once. Several recordings add up. A FUNCTION is a name as it is "
		   "printed, a mangled name, or a glob.",
    .options =
	(const struct option_use[]){
	    {&output_options, 0},
	    {&session_options_inline, AT(session)},
	    {&session_options_tail_calls, AT(session)},
	    {&baseline_options, 0},
	    {&session_options_input, AT(session)},
	    {&session_options_clock, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&session_options_filters, AT(session)},
	    {&perf_options, 0},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"The twenty busiest functions", "report --top 20 perf.data --symfs ./sysroot"},
	    {"One function, and what was inlined into it", "report --inline -S parse"},
	    {"Its source lines", "report --by line -S parse"},
	    {"Its instructions and branches", "report --annotate parse"},
	    {"Fail if a build runs 2% more instructions",
	     "report new.data --baseline old.data --fail-above 2"},
	    {0},
	},
    .settings_size = sizeof(struct report),
    .run = run,
};
