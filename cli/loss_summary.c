#include "cli/loss_summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "cli/message.h"
#include "session/remedy.h"

enum {
	MOST_LINES = 6
};

struct share loss_summary_share(uint64_t part, uint64_t whole)
{
	if (!part)
		return (struct share){"-"};
	if (part >= whole)
		return (struct share){"100%"};
	double percent = 100.0 * (double)part / (double)whole;
	if (percent < 0.1)
		return (struct share){"<0.1%"};
	if (percent > 99.9)
		return (struct share){">99.9%"};
	struct share share;
	snprintf(share.text, sizeof share.text, "%.1f%%", percent);
	return share;
}

static uint64_t bytes_from(const struct ledger *ledger, size_t first)
{
	uint64_t bytes = 0;
	for (size_t i = first; i < ledger->loss_count; i++)
		bytes += ledger->losses[i].bytes;
	return bytes;
}

bool loss_summary_any(const struct ledger *ledger)
{
	return ledger->loss_count || ledger->unsaved;
}

static void say_loss(const struct session *session, const struct loss *loss, uint64_t total)
{
	struct text words = {0};
	remedy_explain_loss(session, loss, &words);
	if (loss->count == 1)
		text_string(&words, " (once)");
	else if (loss->count)
		text_printf(&words, " (%" PRIu64 " times)", loss->count);
	message_detail("%6s  %s", loss_summary_share(loss->bytes, total).text,
		       text_terminated(&words));
	text_free(&words);
}

static void say_losses(const struct session *session, const struct ledger *ledger)
{
	size_t shown = ledger->loss_count > MOST_LINES ? MOST_LINES - 1 : ledger->loss_count;
	for (size_t i = 0; i < shown; i++)
		say_loss(session, &ledger->losses[i], ledger->total);
	if (shown < ledger->loss_count)
		message_detail("%6s  %zu more causes and binaries: " PROGRAM_NAME
			       " info lists them",
			       loss_summary_share(bytes_from(ledger, shown), ledger->total).text,
			       ledger->loss_count - shown);
	/* It may cost no bytes, and so come last, but it must be seen. */
	for (size_t i = shown; i < ledger->loss_count; i++)
		if (ledger->losses[i].cause == LOSS_CODE_DISAGREES &&
		    session_follows_mismatch(session)) {
			say_loss(session, &ledger->losses[i], ledger->total);
			break;
		}
	if (ledger->unsaved)
		message_detail("%6s  %" PRIu64 " more bytes were traced but not saved: %s", "-",
			       ledger->unsaved,
			       remedy_for(session->recording, CAUSE_UNSAVED_TRACE));
}

void loss_summary_say(const struct session *session, const struct ledger *ledger,
		      const char *subject)
{
	uint64_t lost = bytes_from(ledger, 0);
	if (ledger->unmeasured)
		message_say("%s has gaps: an unknown amount is gone, in %" PRIu64
			    " place%s, and the shares below are only of what was saved",
			    subject, ledger->unmeasured, ledger->unmeasured == 1 ? "" : "s");
	if (lost)
		message_say("%s of %s was not decoded",
			    loss_summary_share(lost, ledger->total).text, subject);
	else if (loss_summary_any(ledger) && !ledger->unmeasured)
		message_say("%s has gaps", subject);
	say_losses(session, ledger);
	if (ledger->unattributed)
		message_say("the thread of %" PRIu64 " instructions in %s is not certain: %s",
			    ledger->unattributed, subject, remedy_for_uncertain_thread(session));
}
