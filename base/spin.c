#include "base/spin.h"

#include <sched.h>

#include "base/monotonic.h"

enum {
	LONG_YIELD = 2000 * 1000,     /* nanoseconds: another process has had a time slice */
	NO_YIELDS = 30 * 1000 * 1000, /* for so long after that */
};

static _Thread_local uint64_t no_yield_before;

/* On a busy machine a thread that sleeps gets its core back sooner than one that yields. */
bool spin_yield(void)
{
	uint64_t before = monotonic_nanoseconds();
	if (before < no_yield_before)
		return false;
	sched_yield();
	uint64_t after = monotonic_nanoseconds();
	if (after - before > LONG_YIELD)
		no_yield_before = after + NO_YIELDS;
	return true;
}
