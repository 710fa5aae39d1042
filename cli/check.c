/* etmdecode check and diff: whether two runs executed the same code. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lines.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcome.h"
#include "cli/overwrite_guard.h"
#include "cli/progress.h"
#include "output/compare/compare.h"
#include "output/compare/from_script.h"
#include "output/compare/from_trace.h"
#include "output/compare/golden.h"
#include "perfio/snapshot/directory.h"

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

static struct execution execution_for(const struct check *check, const char *path)
{
	return (struct execution){.name = strcmp(path, "-") != 0 ? path : "standard input",
				  .exact = check->rules.exact};
}

static bool check_itrace(const struct itrace *itrace, struct error *err)
{
	return !(itrace->only_calls || itrace->only_returns || itrace->errors ||
		 itrace->branch_stack_size || itrace->callchain_size ||
		 itrace->added_branch_stack_size || itrace->added_callchain_size) ||
	       fail(err, "--itrace: only b, i, s, T and Z are supported in a comparison");
}

/* With no --itrace, it makes the samples that the other execution has, if that is loaded. */
static enum status read_recording(const struct check *check, const char *path,
				  struct execution *execution, const struct execution *other,
				  bool one_of_several)
{
	struct itrace itrace = check->session.itrace;
	if (!itrace_chooses_samples(&itrace)) {
		itrace.period = other->period;
		itrace.branches = other->has_branches || !other->period;
	}
	execution->one_thread = other->one_thread;

	struct error err;
	struct session session;
	bool ok = session_open(&session, &check->session, path, &err);
	session.one_of_several = one_of_several;
	ok = ok && session_need_trace(&session, &err) &&
	     progress_decode(&session, OUTPUT_AT_END, &err);
	struct sampling sampling = {
	    .session = &session, .itrace = itrace, .ends_streams = !execution->exact};
	ok = ok && from_trace_read(execution, &sampling, &err);
	if (ok && check->update)
		ok = overwrite_guard_found(&session, check->golden, &err);
	enum status status = outcome_finish(&session, ok ? NULL : &err);
	if (one_of_several)
		session_free(&session);
	return status;
}

static bool is_stream(const char *path)
{
	struct stat status;
	return !strcmp(path, "-") || (!stat(path, &status) && S_ISFIFO(status.st_mode));
}

static bool map_stream(const char *path, const char *name, struct bytes *text, struct error *err)
{
	int fd = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct spill spill = {0};
	char buffer[1 << 16];
	ssize_t got = -1;
	bool ok = true;
	while (ok && fd >= 0 && (got = read(fd, buffer, sizeof buffer)) > 0)
		ok = memchr(buffer, 0, (size_t)got)
			 ? fail(err, "%s is not text: a recording must be a file here", name)
			 : spill_write(&spill, buffer, (size_t)got, err);
	ok = ok && (!got || fail(err, "cannot read %s: %s", name, strerror(errno))) &&
	     spill_map(&spill, text, err);
	spill_close(&spill);
	if (fd >= 0)
		close(fd);
	return ok;
}

static bool is_recording(const char *path)
{
	enum {
		HEADER_SIZE = 64
	};
	struct stat status;
	struct bytes start;
	struct error told_later;
	if (is_stream(path))
		return false;
	if (snapshot_is_at(path) || (!stat(path, &status) && S_ISDIR(status.st_mode)))
		return true;
	if (!file_map(path, &start, &told_later))
		return false;
	bool binary = start.size && !lines_are_utf16(start) &&
		      memchr(start.data, 0, MIN(start.size, HEADER_SIZE));
	file_unmap(start);
	return binary;
}

static enum status read_text(const struct check *check, const char *path,
			     struct execution *execution)
{
	struct error err;
	struct bytes text = {0};
	struct notes *notes = notes_new();
	bool ok =
	    (is_stream(path) ? map_stream(path, execution->name, &text, &err)
			     : file_map(path, &text, &err)) &&
	    (check->golden || golden_is(text) ? golden_parse(execution, text, &err)
					      : from_script_parse(execution, text, notes, &err));
	if (ok && check->rules.exact && !execution->exact)
		ok = fail(&err, "%s has no times or ids: write it with --update --exact", path);
	else if (ok && execution->exact && !check->rules.exact)
		ok = fail(&err, "%s was written with --exact: give that here too", path);
	size_t count;
	const char *const *said = notes_list(notes, &count);
	for (size_t i = 0; i < count; i++)
		message_say("%s", said[i]);
	notes_free(notes);
	file_unmap(text);
	return ok ? STATUS_DONE : message_failure(&err);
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

/* Frees the executions. The status is that of loading them. */
static enum status conclude(const struct check *check, struct execution executions[2],
			    enum status status)
{
	struct error err;
	struct text report = {0};
	if (status != STATUS_FAILED && !check_comparable(&executions[0], &executions[1], &err))
		status = message_failure(&err);
	if (status != STATUS_FAILED &&
	    !compare_executions(&executions[0], &executions[1], check->rules, &report))
		status = message_output(&report) == STATUS_DONE ? STATUS_FOUND : STATUS_FAILED;
	execution_free(&executions[0]);
	execution_free(&executions[1]);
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
		struct execution execution = execution_for(check, path), none = {0};
		enum status status = read_recording(check, path, &execution, &none, false);
		if (status == STATUS_DONE && !write_golden(check->golden, &execution, &err))
			status = message_failure(&err);
		execution_free(&execution);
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
	if (!is_stream(check->golden) && access(check->golden, F_OK) && errno == ENOENT) {
		message_say("%s does not exist: add --update to write it", check->golden);
		return STATUS_FAILED;
	}
	struct execution executions[] = {execution_for(check, check->golden),
					 execution_for(check, path)};
	enum status status = read_text(check, check->golden, &executions[0]);
	if (status == STATUS_DONE)
		status = read_recording(check, path, &executions[1], &executions[0], false);
	return conclude(check, executions, status);
}

static enum status run_diff(void *settings, struct operands operands)
{
	const struct check *check = settings;
	struct error err;
	if (operands.count != 2 || check->session.input) {
		message_say("diff takes two operands, OLD and NEW, and no -i: see --help");
		return STATUS_FAILED;
	}
	char *const *paths = operands.items;
	bool recorded[] = {is_recording(paths[0]), is_recording(paths[1])};
	if (!check_itrace(&check->session.itrace, &err))
		return message_failure(&err);
	if (!recorded[0] && !recorded[1] &&
	    (itrace_chooses_samples(&check->session.itrace) ||
	     filter_options_given(&check->session.filter))) {
		message_say("filters and --itrace apply to recordings, and neither input is one");
		return STATUS_FAILED;
	}

	/* Text goes first, since it says which samples to make. */
	struct execution executions[] = {execution_for(check, paths[0]),
					 execution_for(check, paths[1])};
	enum status status = STATUS_DONE;
	for (size_t n = 0, i = recorded[0] && !recorded[1]; n < 2 && status != STATUS_FAILED;
	     n++, i = !i) {
		enum status read = recorded[i] ? read_recording(check, paths[i], &executions[i],
								&executions[!i], true)
					       : read_text(check, paths[i], &executions[i]);
		status = MAX(status, read);
	}
	return conclude(check, executions, status);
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
