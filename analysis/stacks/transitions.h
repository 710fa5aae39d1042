/* What a step from one range to the next does to a thread's frames. */
#ifndef ANALYSIS_STACKS_TRANSITIONS_H
#define ANALYSIS_STACKS_TRANSITIONS_H

#include "analysis/stacks/frames.h"

/* The thread has come here from its departure. `losses` counts the recording's so far. */
void flow_arrive(struct frames *, const struct arrival *, uint32_t losses);

/* The thread took an exception that returns to this site. */
void flow_interrupt(struct frames *, struct fault_site);

/* Tracing of the thread stopped. `unseen`: because its code could not be read. */
void flow_pause(struct frames *, bool unseen);

/* The thread will not be seen again. */
void flow_end(struct frames *);

#endif
