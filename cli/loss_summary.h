/* The few lines that say what a run could not decode, why, and what to do about it. */
#ifndef CLI_LOSS_SUMMARY_H
#define CLI_LOSS_SUMMARY_H

#include "base/text.h"
#include "decoder/loss.h"

struct share {
	char text[sizeof ">99.9%"];
};

/* A percentage. It never rounds a part to nothing or to the whole. */
struct share loss_summary_share(uint64_t part, uint64_t whole);

/* Whether --strict would object. */
bool loss_summary_any(const struct ledger *);

/* Adds the cause and the remedy, naming the binary if one is at fault. */
void loss_summary_explain(const struct loss *, struct text *);

/* Says it on standard error, if there is anything to say. The subject is "the trace". */
void loss_summary_say(const struct ledger *, const char *subject);

#endif
