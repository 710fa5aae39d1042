/* Worker threads. The thread that makes the pool is one of them: it works while it waits. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include <stdbool.h>

struct pool;

enum task_priority {
	TASK_USUAL,
	TASK_URGENT,

	/* Goes first too, but the pool's own thread runs one only if it asks for such a task. */
	TASK_LONG,
	TASK_PRIORITIES,
};

/* Embed it in the work's own struct. */
struct task {
	/* worker is below pool_size, and is 0 on the pool's own thread. */
	void (*run)(struct task *, unsigned worker);
	enum task_priority priority;

	_Atomic bool done;
	struct task *next;
};

/* 0 threads means one for each core. There may be fewer than asked for. */
struct pool *pool_new(unsigned threads);
void pool_free(struct pool *);
unsigned pool_size(const struct pool *);

/* Only the pool's own thread submits and waits, and it waits for every task that it submits. */
void pool_submit(struct pool *, struct task *);
void pool_wait(struct pool *, struct task *);

/* Runs the task on this thread, unless another has taken it. */
void pool_run_if_queued(struct pool *, struct task *);

/* For a task: between these two, every other thread is in the pool's code, and stays there. */
void pool_pause_others(struct pool *);
void pool_resume_others(struct pool *);

#endif
