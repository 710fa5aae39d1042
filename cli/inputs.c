#include "cli/inputs.h"

#include "cli/outcome.h"
#include "cli/overwrite_guard.h"
#include "cli/progress.h"

static bool consume(const struct inputs *inputs, struct session *session, struct error *err)
{
	session->one_of_several = inputs->count > 1 || inputs->among_others;
	if (!session_need_trace(session, err) || !progress_decode(session, OUTPUT_AT_END, err))
		return false;
	return inputs->consume(inputs->context, session, err) &&
	       overwrite_guard_found(session, inputs->output, err);
}

bool inputs_read(const struct inputs *inputs, enum status *status)
{
	*status = STATUS_DONE;
	for (size_t i = 0; i < inputs->count; i++) {
		struct session session;
		struct error err;
		bool ok = session_open(&session, inputs->options, inputs->paths[i], &err) &&
			  consume(inputs, &session, &err);
		bool whole = ok && decoder_outcome(session.decoder, &err) == DECODER_OK;
		enum status own;
		if (whole && (i + 1 < inputs->count || inputs->among_others)) {
			own = outcome_report(&session, NULL);
			session_free(&session);
		} else {
			own = outcome_finish(&session, ok ? NULL : &err);
		}
		*status = MAX(*status, own);
		if (!whole)
			return false;
	}
	return true;
}

void inputs_say_notes(struct notes *notes)
{
	size_t count;
	const char *const *list = notes_list(notes, &count);
	for (size_t i = 0; i < count; i++)
		message_say("%s", list[i]);
	notes_free(notes);
}

bool inputs_named(const struct session_options *options, struct operands operands,
		  const char *const **paths, size_t *count, struct error *err)
{
	static const char *const usual = "perf.data";
	if (operands.count && options->input)
		return fail(err, "'%s' is neither a command nor an option, and -i names the input",
			    operands.items[0]);
	*count = MAX(operands.count, 1);
	if (operands.count)
		*paths = (const char *const *)operands.items;
	else
		*paths = options->input ? &options->input : &usual;
	return true;
}

bool inputs_one(const struct session_options *options, struct operands operands, const char **path,
		struct error *err)
{
	const char *const *paths = NULL;
	size_t count = 0;
	if (!inputs_named(options, operands, &paths, &count, err))
		return false;
	*path = paths[0];
	return count == 1 || fail(err, "expected one recording, but got '%s' and '%s': see --help",
				  paths[0], paths[1]);
}
