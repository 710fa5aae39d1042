#ifndef ADDRSPACE_THREAD_STATE_H
#define ADDRSPACE_THREAD_STATE_H

#include "addrspace/space.h"

enum thread_state_cause {
	THREAD_STATE_FIRST,  /* the first that is known of this tid */
	THREAD_STATE_FORK,   /* the tid was given to a new thread */
	THREAD_STATE_EXEC,   /* a new address space and name */
	THREAD_STATE_RENAME, /* only the name changed */
};

/* A thread's name and address space, from one moment until the next state. */
struct thread_state {
	uint64_t since; /* MOMENT_FIRST for a tid's first state */
	enum thread_state_cause cause;
	int pid, tid;                    /* -1 if unknown */
	const char *comm;                /* ":TID" only if no record ever names the thread */
	const struct space *space;       /* never NULL; may be empty */
	uint32_t thread;                 /* counts threads from 0; a reused tid gets a new number */
	const struct thread_state *next; /* of this tid, or NULL */
};

#endif
