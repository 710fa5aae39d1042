#include "base/pool.h"
#include "base/interrupt.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include "base/host.h"
#include "base/memory.h"
#include "base/spin.h"

enum {
	MOST_THREADS = 256,
	STACK_SIZE = 2 << 20,        /* demanglers recurse; the default of 8 MiB trips ulimit -v */
	SPACE_PER_THREAD = 32 << 20, /* under ulimit -v; its stack and caches take a third of it */
};

struct queue {
	struct task *head, **tail;
};

struct worker {
	struct pool *pool;
	pthread_t thread;
};

struct pool {
	const struct host *host;
	pthread_mutex_t lock;
	pthread_cond_t work_came, work_done, all_paused;
	struct queue queues[TASK_PRIORITIES];
	_Atomic unsigned queued;
	unsigned asleep;
	unsigned busy; /* threads that run code other than the pool's */
	bool owner_asleep, closing;
	unsigned size, started; /* workers start when there is work for them; 0 is the owner */
	struct worker workers[];
};

static struct task *unlink_locked(struct pool *pool, struct task **link)
{
	struct task *task = *link;
	if (!task)
		return NULL;
	*link = task->next;
	if (!*link)
		pool->queues[task->priority].tail = link;
	pool->queued--;
	return task;
}

static struct task *take_locked(struct pool *pool, enum task_priority highest)
{
	struct queue *queue = &pool->queues[highest];
	while (queue > pool->queues && !queue->head)
		queue--;
	return unlink_locked(pool, &queue->head);
}

static void rest_locked(struct pool *pool)
{
	if (!--pool->busy)
		pthread_cond_signal(&pool->all_paused);
}

static void run_locked(struct pool *pool, struct task *task, unsigned worker)
{
	pool->busy++;
	pthread_mutex_unlock(&pool->lock);
	task->run(task, worker);
	pthread_mutex_lock(&pool->lock);
	rest_locked(pool);
	task->done = true;
	if (pool->owner_asleep)
		pthread_cond_signal(&pool->work_done);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct pool *pool = worker->pool;
	host_enter(pool->host);
	pthread_mutex_lock(&pool->lock);
	rest_locked(pool);
	while (!pool->closing) {
		struct task *task = take_locked(pool, TASK_LONG);
		if (task) {
			run_locked(pool, task, (unsigned)(worker - pool->workers));
			continue;
		}
		pthread_mutex_unlock(&pool->lock);
		SPIN_UNTIL(pool->queued);
		pthread_mutex_lock(&pool->lock);
		if (!pool->queued && !pool->closing) {
			pool->asleep++;
			pthread_cond_wait(&pool->work_came, &pool->lock);
			pool->asleep--;
		}
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

/*
 * Linux often queues a new thread behind the one that made it, and takes milliseconds to move it to
 * an idle core. Leaving this core out for a moment moves it at once.
 */
static void move_off_this_core(pthread_t thread)
{
	cpu_set_t cores;
	int own = sched_getcpu();
	if (own < 0 || pthread_getaffinity_np(thread, sizeof cores, &cores))
		return;
	cpu_set_t others = cores;
	CPU_CLR((size_t)own, &others);
	if (!pthread_setaffinity_np(thread, sizeof others, &others))
		pthread_setaffinity_np(thread, sizeof cores, &cores);
}

static void start_worker(struct pool *pool)
{
	struct worker *worker = &pool->workers[pool->started];
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	worker->pool = pool;
	struct interrupt_hold hold =
	    interrupt_hold(); /* so that the main thread's hold is enough */
	pthread_mutex_lock(&pool->lock);
	if (!pthread_create(&worker->thread, &attributes, work, worker)) {
		move_off_this_core(worker->thread);
		pool->started++;
		pool->busy++;
	}
	pthread_mutex_unlock(&pool->lock);
	interrupt_release(&hold);
	pthread_attr_destroy(&attributes);
}

static unsigned usable_cores(void)
{
	cpu_set_t cores;
	return sched_getaffinity(0, sizeof cores, &cores) ? 1 : (unsigned)CPU_COUNT(&cores);
}

/* Threads that start until one fails would leave no room for the work itself. */
static unsigned most_threads(void)
{
	struct rlimit space;
	if (getrlimit(RLIMIT_AS, &space))
		return MOST_THREADS;
	return (unsigned)MIN(MAX(space.rlim_cur / SPACE_PER_THREAD, 1), MOST_THREADS);
}

struct pool *pool_new(unsigned threads)
{
	threads = MIN(threads ? threads : usable_cores(), most_threads());
	struct pool *pool = memory_zeroed(1, sizeof *pool + threads * sizeof(struct worker));
	spin_lock_init(&pool->lock);
	pthread_cond_init(&pool->work_came, NULL);
	pthread_cond_init(&pool->work_done, NULL);
	pthread_cond_init(&pool->all_paused, NULL);
	for (size_t i = 0; i < COUNT_OF(pool->queues); i++)
		pool->queues[i].tail = &pool->queues[i].head;
	pool->host = host_current();
	pool->size = threads;
	pool->started = pool->busy = 1;
	return pool;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->work_came);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned i = 1; i < pool->started; i++)
		pthread_join(pool->workers[i].thread, NULL);
	pthread_cond_destroy(&pool->work_came);
	pthread_cond_destroy(&pool->work_done);
	pthread_cond_destroy(&pool->all_paused);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

unsigned pool_size(const struct pool *pool)
{
	return pool->size;
}

void pool_submit(struct pool *pool, struct task *task)
{
	task->done = false;
	task->next = NULL;
	pthread_mutex_lock(&pool->lock);
	struct queue *queue = &pool->queues[task->priority];
	*queue->tail = task;
	queue->tail = &task->next;
	bool backlog = ++pool->queued > 1 || task->priority == TASK_LONG;
	bool wake = pool->asleep > 0;
	pthread_mutex_unlock(&pool->lock);
	if (wake)
		pthread_cond_signal(&pool->work_came);
	else if (backlog && pool->started < pool->size)
		start_worker(pool);
}

void pool_wait(struct pool *pool, struct task *task)
{
	while (!task->done) {
		SPIN_UNTIL(task->done || pool->queued);
		pthread_mutex_lock(&pool->lock);
		rest_locked(pool);
		struct task *other =
		    task->done ? NULL : take_locked(pool, MAX(task->priority, TASK_URGENT));
		if (other) {
			run_locked(pool, other, 0);
		} else if (!task->done) {
			pool->owner_asleep = true;
			pthread_cond_wait(&pool->work_done, &pool->lock);
			pool->owner_asleep = false;
		}
		pool->busy++;
		pthread_mutex_unlock(&pool->lock);
	}
}

void pool_run_if_queued(struct pool *pool, struct task *task)
{
	pthread_mutex_lock(&pool->lock);
	struct task **link = &pool->queues[task->priority].head;
	while (*link && *link != task)
		link = &(*link)->next;
	if (unlink_locked(pool, link)) {
		rest_locked(pool);
		run_locked(pool, task, 0);
		pool->busy++;
	}
	pthread_mutex_unlock(&pool->lock);
}

void pool_pause_others(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	for (pool->busy--; pool->busy;)
		pthread_cond_wait(&pool->all_paused, &pool->lock);
}

void pool_resume_others(struct pool *pool)
{
	pool->busy++;
	pthread_mutex_unlock(&pool->lock);
}
