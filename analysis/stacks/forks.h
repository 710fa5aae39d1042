/* The stacks from which processes fork, for their children to start with. Zeroed is empty. */
#ifndef ANALYSIS_STACKS_FORKS_H
#define ANALYSIS_STACKS_FORKS_H

#include "analysis/stacks/thread_stack.h"

struct forks {
	struct table by_site;
};

/* Call when a thread has taken an exception. Keeps its stack if that is a clone system call. */
void forks_record(struct forks *, const struct thread_stack *);

/* Gives a thread that has no frames its parent's, if it starts where that forked. */
void forks_inherit(struct forks *, struct thread_stack *, uint64_t address);

void forks_free(struct forks *);

#endif
