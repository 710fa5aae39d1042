/* Follows threads and processes through FORK, COMM and EXIT records, and makes their states. */
#ifndef ADDRSPACE_TASKS_H
#define ADDRSPACE_TASKS_H

#include "addrspace/space_set.h"
#include "addrspace/thread_state.h"
#include "base/table.h"
#include "perfio/event.h"

/* A thread state that later records may still complete. */
struct draft {
	struct thread_state state; /* its comm is NULL while unknown, and its next is not set */
	struct space *space;
	size_t parent; /* the parent's draft at the fork, plus 1; or 0 */
	bool forked, exited;
};

/* Set spaces; the rest starts zeroed. */
struct tasks {
	struct space_set *spaces;
	VEC(struct draft) drafts;
	struct table latest;    /* from a tid to its latest draft, plus 1 */
	struct table processes; /* from a pid to its struct process */
	uint32_t thread_count;
};

/* This thread exists. Nothing happens if the tid is -1. */
void tasks_mention(struct tasks *, int pid, int tid, uint64_t moment);

/* Each takes events of its kind, in order. */
void tasks_fork(struct tasks *, const struct event *);
void tasks_comm(struct tasks *, const struct event *);
void tasks_exit(struct tasks *, const struct event *);

/* The space that the process has now. */
struct space *tasks_space(struct tasks *, int pid);

/* The thread states, by tid and then oldest first, for the caller to free. Releases all else. */
struct thread_state *tasks_finish(struct tasks *, size_t *count);

/* The name of a thread that no record names. */
const char *tasks_default_name(struct arena *, int tid);

#endif
