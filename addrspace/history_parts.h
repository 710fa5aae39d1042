/* What a history is made of: history_build.c fills it in, and history.c answers from it. */
#ifndef ADDRSPACE_HISTORY_PARTS_H
#define ADDRSPACE_HISTORY_PARTS_H

#include <pthread.h>

#include "addrspace/history.h"
#include "addrspace/space_set.h"
#include "base/table.h"

/* The thread states of tids that only the trace mentions, made as they are asked for. */
struct unrecorded {
	pthread_mutex_t lock;
	struct table thread_states; /* by tid */
	struct arena arena;
	uint32_t next_thread;
	struct notes *notes;
};

struct history {
	struct space_set user;
	struct space_set other; /* the two below */
	struct space *kernel, *empty;
	struct thread_state *thread_states; /* by tid, then oldest first */
	size_t thread_state_count;
	struct turns turns;
	struct unrecorded *unrecorded;
};

#endif
