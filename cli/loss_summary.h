/* The few lines that say what a run could not decode, why, and what to do about it. */
#ifndef CLI_LOSS_SUMMARY_H
#define CLI_LOSS_SUMMARY_H

#include "session/session.h"

struct share {
	char text[sizeof ">99.9%"];
};

/* A percentage. It never rounds a part to nothing or to the whole. */
struct share loss_summary_share(uint64_t part, uint64_t whole);

/* Whether --strict would object. */
bool loss_summary_any(const struct ledger *);

/* Says it on standard error, if there is anything to say. The subject is "the trace". */
void loss_summary_say(const struct session *, const struct ledger *, const char *subject);

#endif
