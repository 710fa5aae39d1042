/* Each thread's stack of calls, as the trace shows it. */
#ifndef REPORT_CALLSTACK_H
#define REPORT_CALLSTACK_H

#include "decoder/run.h"

struct callstacks;

struct callstacks *callstacks_new(void);
void callstacks_free(struct callstacks *);

/* Call for every range, in order, and then for the end of its run. */
void callstacks_enter_range(struct callstacks *, const struct run *, const struct range *);
void callstacks_end_run(struct callstacks *, const struct run *);

/* Where the thread's open calls return to, innermost first. Gives how many. */
uint32_t callstacks_chain(struct callstacks *, const struct phase *, struct location *out,
			  uint32_t most);

#endif
