/*
 * The words for all that was not decoded: each cause, and the remedy that suits what made the
 * recording. To add one, add it to enum loss_cause (trace that is lost) or to enum cause (an image
 * or a note), and give it a row in remedy.c.
 */
#ifndef SESSION_REMEDY_H
#define SESSION_REMEDY_H

#include "base/cause.h"
#include "base/text.h"
#include "session/session.h"

struct loss_words {
	const char *name; /* for programs: "before_sync" */
	const char *cause, *remedy;
};

struct loss_words remedy_loss_words(const struct session *, enum loss_cause);

const char *remedy_for(const struct recording *, enum cause);

/* For instructions whose thread or name is not certain: what the recording lacks. */
const char *remedy_for_uncertain_thread(const struct session *);

/* Adds "CAUSE: REMEDY" for a loss in the ledger, naming the binary if one is at fault. */
void remedy_explain_loss(const struct session *, const struct loss *, struct text *);

/* The same for an image that is not ready, in place of the text. Else NULL, as for no image. */
const char *remedy_explain_image(const struct recording *, struct image *, struct text *);

/* One of the session's notes with its remedy, in place of the text. */
const char *remedy_explain_note(const struct session *, const char *note, struct text *);

/* Once the whole trace has given no instruction: why. */
const char *remedy_why_no_instructions(const struct session *);

#endif
