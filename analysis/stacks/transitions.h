/* What a step from one range to the next does to a thread's frames. */
#ifndef ANALYSIS_STACKS_TRANSITIONS_H
#define ANALYSIS_STACKS_TRANSITIONS_H

#include "analysis/stacks/frames.h"

/* The thread has come here from its departure. `losses` counts the recording's so far. */
void transition_arrive(struct frames *, const struct arrival *, uint32_t losses);

/* The thread took an exception that returns to this site. */
void transition_interrupt(struct frames *, struct fault_site);

/* Tracing of the thread stopped. `unseen`: because its code could not be read. */
void transition_pause(struct frames *, bool unseen);

/* The thread will not be seen again. */
void transition_end(struct frames *);

#endif
