#include "cli/report_baseline.h"

#include "analysis/counts/breakdown_count.h"
#include "cli/weight.h"
#include "output/report/baseline_print.h"
#include "output/report/breakdown_read.h"

struct comparison {
	const struct baseline_options *options;
	const struct breakdown_view *view;
	struct filter *names; /* of --symbols and --dsos, which choose among the rows */
	struct breakdown old, new, *counting;
	struct error doubt; /* why the gate cannot be trusted; may be empty */
};

static bool is_of_a_binary(const struct loss *loss)
{
	return loss->cause == LOSS_BINARY_NOT_FOUND || loss->cause == LOSS_BUILD_ID_MISMATCH;
}

static bool lacks_binaries(const struct session *session)
{
	const struct ledger *ledger = decoder_ledger(session->decoder);
	for (size_t i = 0; i < ledger->loss_count; i++)
		if (is_of_a_binary(&ledger->losses[i]))
			return true;
	return false;
}

/* With a choice of code, a binary that was not found is one that was not chosen, or an error. */
static bool concerns_gate(const struct comparison *comparison, const struct loss *loss)
{
	return !filter_selects_code(comparison->names) || !is_of_a_binary(loss);
}

/* Trace that was not decoded could hide a growth, or be taken for one. */
static void check_loss(struct comparison *comparison, const struct session *session)
{
	const struct ledger *ledger = decoder_ledger(session->decoder);
	uint64_t lost = ledger->unsaved;
	bool unmeasured = false;
	for (const struct loss *loss = ledger->losses; loss < ledger->losses + ledger->loss_count;
	     loss++) {
		lost += concerns_gate(comparison, loss) ? loss->bytes : 0;
		unmeasured |= loss->cause == LOSS_OVERFLOW || loss->cause == LOSS_TRUNCATED;
	}
	double percent = lost ? 100 * (double)lost / (double)(lost + ledger->decoded) : 0;
	if (unmeasured)
		error_set(&comparison->doubt, "an unknown amount of trace never reached %s",
			  session->name);
	else if (percent > comparison->options->limit)
		error_set(&comparison->doubt,
			  "%.2g%% of the trace in %s was not decoded, which is more than the limit",
			  percent, session->name);
}

static bool count(void *context, const struct session *session, struct error *err)
{
	struct comparison *comparison = context;
	if (!weight_check(comparison->view->measure.cycles, session, err))
		return false;
	breakdown_count(comparison->counting, session);
	if (decoder_outcome(session->decoder, err) != DECODER_OK)
		return true;
	check_loss(comparison, session);
	if (comparison->counting == &comparison->old && lacks_binaries(session))
		notes_add(session->notes,
			  "for the baseline's binaries, the option is --baseline-symfs DIR");
	return true;
}

static bool read_stored(struct comparison *comparison, struct error *err)
{
	const char *path = comparison->options->path;
	struct breakdown_measure measure = comparison->view->measure;
	struct breakdown *old = &comparison->old;
	if (comparison->options->symfs)
		return fail(err, "%s is a stored report, which needs no --baseline-symfs", path);
	if (!breakdown_read(old, path, filter_selects_code(comparison->names), err))
		return false;
	if (measure.cycles && !old->has_cycles)
		return fail(err, "%s has no cycle counts to go by: record with -e cs_etm/cycacc/",
			    path);
	return !measure.inclusive || !old->self_only ||
	       fail(err, "%s has no inclusive counts: store it without --no-children", path);
}

/* As inputs_read. */
static bool count_both(struct comparison *comparison, struct inputs inputs, enum status *status)
{
	const struct baseline_options *baseline = comparison->options;
	struct session_options options = *inputs.options, old_options;
	options.filter.symbols = options.filter.dsos = NULL;
	old_options = options;
	old_options.images.symfs = baseline->symfs ? baseline->symfs : options.images.symfs;
	inputs = (struct inputs){&options,         inputs.paths,          inputs.count,
				 .consume = count, .context = comparison, .among_others = true};
	struct inputs old = inputs;
	old.options = &old_options;
	old.paths = &baseline->path;
	old.count = 1;

	struct error err;
	enum status old_status = STATUS_DONE;
	comparison->counting = &comparison->old;
	if (!breakdown_is_stored(baseline->path)) {
		if (!inputs_read(&old, status))
			return false;
		old_status = *status;
	} else if (!read_stored(comparison, &err)) {
		*status = message_failure(&err);
		return false;
	}
	comparison->counting = &comparison->new;
	bool whole = inputs_read(&inputs, status);
	*status = MAX(*status, old_status);
	return whole;
}

/* A mistyped name would make a gate that cannot fail. */
static bool check_symbols(const struct comparison *comparison, const struct changes *changes,
			  struct error *err)
{
	vec_each (word, &filter_symbols(comparison->names)->words) {
		struct name_set one = {0};
		bool found = false;
		name_set_add(&one, *word);
		vec_each (change, &changes->list)
			found |= change->names.function.shown &&
				 (change->names.inlined
				      ? name_set_matches_inlined
				      : name_set_matches)(&one, &change->names.function);
		name_set_free(&one);
		if (!found)
			return fail(err,
				    "no function named '%s' ran in either build: if it is inlined, "
				    "add --inline",
				    *word);
	}
	return true;
}

static bool check_counts(const struct comparison *comparison, const struct changes *changes,
			 struct error *err)
{
	if (!comparison->old.total.instructions)
		return fail(err, "no instruction of the baseline was counted: pass the root that "
				 "has its binaries as --baseline-symfs");
	if (!comparison->new.total.instructions)
		return fail(
		    err,
		    "no instruction of the new build was counted: check --symfs and the filters");
	return check_symbols(comparison, changes, err) &&
	       (changes->list.count ||
		fail(err, "there is nothing to compare: no binary that --dsos names ran"));
}

static bool say_if_exceeded(const struct comparison *comparison, const struct changes *changes,
			    const struct count_change *change)
{
	if (!change_exceeds(change, comparison->options->limit))
		return false;
	struct text words = {0};
	baseline_describe(changes, change, comparison->view->measure, &words);
	message_say("%s, which is more than %g%%", text_terminated(&words),
		    comparison->options->limit);
	text_free(&words);
	return true;
}

static enum status judge(const struct comparison *comparison, const struct changes *changes)
{
	if (comparison->doubt.message[0]) {
		message_say("--fail-above cannot tell what grew, since %s: mend that loss first",
			    comparison->doubt.message);
		return STATUS_FAILED;
	}
	bool grew = false;
	if (filter_symbols(comparison->names)->words.count) {
		vec_each (change, &changes->list)
			grew |= say_if_exceeded(comparison, changes, change);
	} else {
		grew = say_if_exceeded(comparison, changes, &changes->total);
	}
	return grew ? STATUS_FOUND : STATUS_DONE;
}

static enum status compare(const struct comparison *comparison)
{
	struct changes changes = baseline_compare(&comparison->old, &comparison->new,
						  comparison->names, comparison->view->measure);
	struct error err;
	enum status status;
	if (check_counts(comparison, &changes, &err)) {
		struct text out = {0};
		baseline_print(&changes, comparison->view, &out);
		status = message_output(&out);
	} else {
		status = message_failure(&err);
	}
	if (status == STATUS_DONE && comparison->options->gates)
		status = judge(comparison, &changes);
	changes_free(&changes);
	return status;
}

enum status report_baseline(const struct baseline_options *options, struct inputs inputs,
			    const struct breakdown *settings, const struct breakdown_view *view)
{
	const struct filter_options *given = &inputs.options->filter;
	struct error err;
	struct comparison comparison = {
	    .options = options, .view = view, .old = *settings, .new = *settings};
	comparison.names = filter_new(
	    &(struct filter_options){.dsos = given->dsos, .symbols = given->symbols}, NULL, &err);
	if (!comparison.names)
		return message_failure(&err);
	enum status status;
	enum status compared =
	    count_both(&comparison, inputs, &status) ? compare(&comparison) : STATUS_DONE;
	breakdown_free(&comparison.old);
	breakdown_free(&comparison.new);
	filter_free(comparison.names);
	return MAX(status, compared);
}
