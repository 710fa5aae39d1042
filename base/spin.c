#include "base/spin.h"

#include <sched.h>
#include <stdint.h>
#include <time.h>

enum {
	LONG_YIELD = 2000 * 1000,     /* nanoseconds: another process has had a time slice */
	NO_YIELDS = 30 * 1000 * 1000, /* for so long after that */
};

static _Thread_local int64_t no_yield_before;

static int64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* On a busy machine a thread that sleeps gets its core back sooner than one that yields. */
bool spin_yield(void)
{
	int64_t before = now();
	if (before < no_yield_before)
		return false;
	sched_yield();
	int64_t after = now();
	if (after - before > LONG_YIELD)
		no_yield_before = after + NO_YIELDS;
	return true;
}
