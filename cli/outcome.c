#include "cli/outcome.h"

#include <unistd.h>

#include "base/sanitizer.h"
#include "cli/loss_summary.h"
#include "cli/progress.h"
#include "perfio/archive.h"
#include "session/remedy.h"

static void say_about(const struct session *session, const char *words)
{
	if (session->one_of_several && !strstr(words, session->name))
		message_say("%s: %s", session->name, words);
	else
		message_say("%s", words);
}

static void say_archive(const struct session *session, const struct ledger *ledger)
{
	bool lacks_binary = false;
	for (size_t i = 0; i < ledger->loss_count; i++)
		lacks_binary |= ledger->losses[i].cause == LOSS_BINARY_NOT_FOUND ||
				ledger->losses[i].cause == LOSS_BUILD_ID_MISMATCH;
	if (!lacks_binary || session->options->images.buildid_dir)
		return;
	struct text path = {0};
	text_printf(&path, "%s" ARCHIVE_SUFFIX, session->name);
	if (!access(text_terminated(&path), F_OK))
		message_say("perf archive may have put the binaries in %s: " ARCHIVE_REMEDY,
			    path.data);
	text_free(&path);
}

static void say_loss(const struct session *session, const struct ledger *ledger)
{
	struct text words = {0};
	if (!ledger->instructions) {
		text_printf(&words, "no instruction was decoded: %s",
			    remedy_why_no_instructions(session));
		say_about(session, text_terminated(&words));
		words.size = 0;
	}
	text_string(&words, "the trace");
	if (session->one_of_several)
		text_printf(&words, " in %s", session->name);
	/* A note has said that the file is cut, and a larger buffer is no remedy for that. */
	struct ledger shown = *ledger;
	if (session->recording->cut_short)
		shown.unsaved = 0;
	loss_summary_say(session, &shown, text_terminated(&words));
	say_archive(session, ledger);
	text_free(&words);
}

static enum status report_decoding(const struct session *session)
{
	struct error err;
	enum decoder_outcome outcome = decoder_outcome(session->decoder, &err);
	if (outcome != DECODER_OK) {
		say_about(session, err.message);
		return outcome == DECODER_ENGINES_DIFFER ? STATUS_FOUND : STATUS_FAILED;
	}
	const struct ledger *ledger = decoder_ledger(session->decoder);
	if (session->recording->trace_evsel && !session->hides_loss)
		say_loss(session, ledger);
	return session->options->strict && loss_summary_any(ledger) ? STATUS_FOUND : STATUS_DONE;
}

enum status outcome_report(const struct session *session, const struct error *failure)
{
	progress_end();
	size_t count;
	const char *const *notes = notes_list(session->notes, &count);
	struct text note = {0};
	for (size_t i = 0; i < count; i++)
		say_about(session, remedy_explain_note(session, notes[i], &note));
	text_free(&note);
	if (failure)
		return message_failure(failure);
	enum status status = session->decoder ? report_decoding(session) : STATUS_DONE;
	return session->recording->cut_short ? STATUS_FAILED : status;
}

enum status outcome_finish(struct session *session, const struct error *failure)
{
	/* Workers that are still decoding would add notes, and race with the libraries' exit. */
	if (failure)
		session_stop(session);
	enum status status = outcome_report(session, failure);
	/* Freeing takes a good part of a short run, so it is left to exit unless leaks are sought.
	 */
	if (SANITIZED || status != STATUS_DONE)
		session_free(session);
	return status;
}
