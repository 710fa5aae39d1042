/* The stacks from which processes fork, for their children to start with. Zeroed is empty. */
#ifndef ANALYSIS_STACKS_FORKS_H
#define ANALYSIS_STACKS_FORKS_H

#include "analysis/stacks/frames.h"

struct forks {
	struct table by_site;
};

/* Call when a thread has taken an exception. */
void forks_notice(struct forks *, const struct frames *);

/* Gives a thread that has no frames its parent's, if it starts where that forked. */
void forks_inherit(struct forks *, struct frames *, uint64_t address);

void forks_free(struct forks *);

#endif
