/* etmdecode check and diff: whether two runs executed the same code. */
#include <errno.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/comparand.h"
#include "cli/inputs.h"
#include "cli/overwrite_guard.h"
#include "output/compare/compare.h"
#include "output/compare/golden.h"

struct check {
	struct session_options session;
	struct compare_options rules;
	const char *golden;
	bool update;
};

#define AT(member) offsetof(struct check, member)

static const struct option_row golden_rows[] = {
    {"expect", 0, "GOLDEN", "the stored decode to compare with", option_set_string, AT(golden)},
    {"update", 0, NULL, "write GOLDEN instead of comparing", option_set_true, AT(update)},
};

static const struct option_row rule_rows[] = {
    {"exact", 0, NULL, "also compare times, pids, tids, CPUs, addresses and interrupts",
     option_set_true, AT(rules.exact)},
    {"superset", 0, NULL, "pass if nothing old is missing; [unknown] may have become known",
     option_set_true, AT(rules.superset)},
};

static const struct option_group golden_options = OPTION_GROUP("Comparison", golden_rows);
static const struct option_group rule_options = OPTION_GROUP("Comparison", rule_rows);

static bool check_itrace(const struct itrace *itrace, struct error *err)
{
	return !(itrace->only_calls || itrace->only_returns || itrace->errors ||
		 itrace->branch_stack_size || itrace->callchain_size ||
		 itrace->added_branch_stack_size || itrace->added_callchain_size) ||
	       fail(err, "--itrace: only b, i, s, T and Z are supported in a comparison");
}

static bool check_comparable(const struct execution *old, const struct execution *new,
			     struct error *err)
{
	if (old->has_branches != new->has_branches || old->period != new->period)
		return fail(err, "%s and %s hold different kinds of samples: use one --itrace",
			    old->name, new->name);
	const struct execution *merged = old->one_thread ? old : new,
			       *other = merged == old ? new : old;
	return !merged->one_thread || other->threads.count <= 1 ||
	       fail(err, "%s does not tell its threads apart: print it with -F +tid", merged->name);
}

/* The status is the worse of its own and that of reading the sides. */
static enum status judge(const struct check *check, struct comparand sides[2], enum status status)
{
	struct execution *old = &sides[0].execution, *new = &sides[1].execution;
	struct error err;
	if (!check_comparable(old, new, &err))
		return message_failure(&err);
	if ((old->has_dropped || new->has_dropped) && compare_digests(old, new))
		return status;
	for (size_t i = 0; i < 2; i++)
		if (sides[i].execution.has_dropped &&
		    comparand_read(&sides[i], &sides[!i].execution) == STATUS_FAILED)
			return STATUS_FAILED;
	struct text report = {0};
	if (compare_executions(old, new, check->rules, &report))
		return status;
	return message_output(&report) == STATUS_DONE ? STATUS_FOUND : STATUS_FAILED;
}

/* Frees the sides. */
static enum status compare(const struct check *check, struct comparand sides[2])
{
	/* Text goes first, since it says which samples to make. */
	size_t first = sides[0].recording && !sides[1].recording;
	enum status status = comparand_read(&sides[first], NULL);
	if (status != STATUS_FAILED) {
		enum status second = comparand_read(&sides[!first], &sides[first].execution);
		status = MAX(status, second);
	}
	if (status != STATUS_FAILED)
		status = judge(check, sides, status);
	comparand_free(&sides[0]);
	comparand_free(&sides[1]);
	return status;
}

/* Whether writing there would lose a file that is not a golden. */
static bool holds_other_data(const char *path)
{
	struct bytes old;
	struct error absent;
	if (!strcmp(path, "-") || !file_map(path, &old, &absent))
		return false;
	bool other = old.size && !golden_is(old);
	file_unmap(old);
	return other;
}

static bool write_golden(const char *path, const struct execution *execution, struct error *err)
{
	uint64_t count = 0;
	vec_each (thread, &execution->threads)
		count += (*thread)->count;
	if (!count)
		return fail(err, "%s was not written: there are no samples to store", path);
	struct output *output = output_open(path, err);
	if (output)
		golden_write(execution, output);
	return output && output_commit(output, err);
}

static enum status update(const struct check *check, const char *path)
{
	struct error err;
	if (check->rules.superset)
		error_set(&err, "--update compares nothing, so --superset has no effect");
	else if (holds_other_data(check->golden))
		error_set(&err, "%s is not a golden: remove it, or name another", check->golden);
	else if (output_spares_input(check->golden, path, &err) &&
		 overwrite_guard_named(&check->session, check->golden, &err)) {
		struct comparand run = {path, &check->session, .exact = check->rules.exact,
					.output = check->golden};
		enum status status = comparand_read(&run, NULL);
		if (status == STATUS_DONE && !write_golden(check->golden, &run.execution, &err))
			status = message_failure(&err);
		comparand_free(&run);
		return status;
	}
	return message_failure(&err);
}

static enum status run_check(void *settings, struct operands operands)
{
	const struct check *check = settings;
	struct error err;
	const char *path;
	if (!check->golden) {
		message_say("check needs --expect GOLDEN: see --help");
		return STATUS_FAILED;
	}
	if (!check_itrace(&check->session.itrace, &err) ||
	    !inputs_one(&check->session, operands, &path, &err))
		return message_failure(&err);
	if (check->update)
		return update(check, path);
	if (!comparand_is_stream(check->golden) && access(check->golden, F_OK) && errno == ENOENT) {
		message_say("%s does not exist: add --update to write it", check->golden);
		return STATUS_FAILED;
	}
	struct comparand sides[] = {
	    {check->golden, .must_be_golden = true, .exact = check->rules.exact},
	    {path, &check->session, .exact = check->rules.exact}};
	return compare(check, sides);
}

static enum status run_diff(void *settings, struct operands operands)
{
	const struct check *check = settings;
	struct error err;
	if (operands.count != 2 || check->session.input) {
		message_say("diff takes two operands, OLD and NEW, and no -i: see --help");
		return STATUS_FAILED;
	}
	struct comparand sides[2];
	for (size_t i = 0; i < COUNT_OF(sides); i++)
		sides[i] = (struct comparand){
		    operands.items[i],
		    comparand_is_recording(operands.items[i]) ? &check->session : NULL,
		    .exact = check->rules.exact, .one_of_several = true};
	if (!check_itrace(&check->session.itrace, &err))
		return message_failure(&err);
	if (!sides[0].recording && !sides[1].recording &&
	    (itrace_chooses_samples(&check->session.itrace) ||
	     filter_options_given(&check->session.filter))) {
		message_say("filters and --itrace apply to recordings, and neither input is one");
		return STATUS_FAILED;
	}
	return compare(check, sides);
}

const struct command check_command = {
    .name = "check",
    .operands = "[FILE] --expect GOLDEN",
    .summary = "compare a decode with a stored one",
    .description = "Compares what each thread ran with a golden file, which --update writes. "
		   "Times, pids, CPUs, load addresses and interrupts are ignored. At a difference "
		   "it shows the first divergence, and exits with 1.",
    .options =
	(const struct option_use[]){
	    {&golden_options, 0},
	    {&rule_options, 0},
	    {&session_options_input, AT(session)},
	    {&session_options_itrace, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&session_options_filters, AT(session)},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"Store a good run", "check perf.data --expect app.golden --update"},
	    {"Hold a later run to it", "check perf.data --expect app.golden"},
	    {0},
	},
    .settings_size = sizeof(struct check),
    .run = run_check,
};

const struct command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "compare two recordings or script outputs",
    .description = "Compares what each thread ran. Each side is a recording, a golden, or the "
		   "output of etmdecode script or perf script. Times, pids, CPUs, load addresses "
		   "and interrupts are ignored. At a difference it shows the first divergence, and "
		   "exits with 1.",
    .options =
	(const struct option_use[]){
	    {&rule_options, 0},
	    {&session_options_input, AT(session)},
	    {&session_options_itrace, AT(session)},
	    {&session_options_decoding, AT(session)},
	    {&session_options_filters, AT(session)},
	    {0},
	},
    .examples =
	(const struct example[]){
	    {"Where two runs part", "diff good.data bad.data --symfs ./sysroot"},
	    {"Whether anything that perf printed is missing", "diff perf.txt perf.data --superset"},
	    {0},
	},
    .settings_size = sizeof(struct check),
    .run = run_diff,
};
