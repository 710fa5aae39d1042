#include "cli/sources.h"

#include "cli/overwrite_guard.h"

struct source sources_of_session(const struct session *session)
{
	return (struct source){
	    .name = session->name,
	    .recording = session->recording,
	    .history = session->history,
	    .images = session->images,
	    .filter = session->filter,
	    .decoder = session->decoder,
	    .notes = session->notes,
	};
}

static bool consume(const struct sources *sources, struct session *session, struct error *err)
{
	session->one_of_several = sources->count > 1;
	if (!session_need_trace(session, err) || !session_decode(session, err))
		return false;
	struct source source = sources_of_session(session);
	return sources->consume(sources->context, &source, err) &&
	       overwrite_guard_found(session, sources->output, err);
}

bool sources_read(const struct sources *sources, enum status *status)
{
	*status = STATUS_DONE;
	for (size_t i = 0; i < sources->count; i++) {
		struct session session;
		struct error err;
		bool ok = session_open(&session, sources->options, sources->paths[i], &err) &&
			  consume(sources, &session, &err);
		bool whole = ok && decoder_outcome(session.decoder, &err) == DECODER_OK;
		enum status own;
		if (whole && i + 1 < sources->count) {
			own = session_report(&session, NULL);
			session_free(&session);
		} else {
			own = session_end(&session, ok ? NULL : &err);
		}
		*status = MAX(*status, own);
		if (!whole)
			return false;
	}
	return true;
}

void sources_say_notes(struct notes *notes)
{
	size_t count;
	const char *const *list = notes_list(notes, &count);
	for (size_t i = 0; i < count; i++)
		message_say("%s", list[i]);
	notes_free(notes);
}
