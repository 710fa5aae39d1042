/* A run is so short that page faults and TLB misses were a third of it. */
#include "cli/allocator.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/memory.h"

enum {
	HUGE_PAGE = 2 << 20,
	HUGE_HEAP = 27 * HUGE_PAGE,
	LIMITED_HUGE_HEAP = 8 * HUGE_PAGE, /* under ulimit, where untouched pages count too */
	USUAL_MMAP_MAX = 65536,            /* glibc's */
	STACK_RESERVE = 1 << 20,           /* libdw reads a line table into some 200 KiB of it */
};

static __attribute__((noinline)) void touch_stack(void)
{
	volatile char reserve[STACK_RESERVE];
	reserve[0] = 0;
	(void)reserve[0];
}

static bool space_is_limited(void)
{
	struct rlimit space;
	return !getrlimit(RLIMIT_AS, &space) && space.rlim_cur != RLIM_INFINITY;
}

static bool data_is_limited(void)
{
	struct rlimit data;
	return !getrlimit(RLIMIT_DATA, &data) && data.rlim_cur != RLIM_INFINITY;
}

/* Under ulimit -v, a stack that cannot grow is a crash, where a heap that cannot is an error. */
static void reserve_stack(void)
{
	struct rlimit stack;
	if (!space_is_limited() || getrlimit(RLIMIT_STACK, &stack) ||
	    stack.rlim_cur / 2 < STACK_RESERVE)
		return;
	void *room = mmap(NULL, STACK_RESERVE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED)
		memory_exhausted();
	munmap(room, STACK_RESERVE);
	touch_stack();
}

void allocator_set_up(void)
{
	reserve_stack();
#ifdef __GLIBC__
	/* One arena also spares each thread a reservation of 64 MiB, which trips ulimit -v. */
	if (!mallopt(M_ARENA_MAX, 1))
		return;
	size_t size = space_is_limited() || data_is_limited() ? LIMITED_HUGE_HEAP : HUGE_HEAP;
	mallopt(M_MMAP_MAX, 0); /* so that the heap itself grows */
	mallopt(M_TRIM_THRESHOLD, 2 * (int)size);
	char *heap = malloc(size);
	mallopt(M_MMAP_MAX, USUAL_MMAP_MAX);
	if (!heap)
		return;
	size_t unaligned = -(uintptr_t)heap % HUGE_PAGE;
	madvise(heap + unaligned, size - HUGE_PAGE, MADV_HUGEPAGE);

	/* What lies before the first huge page stays allocated, and so untouched. */
	static void *volatile skipped;
	skipped = realloc(heap, unaligned + 1);
	(void)skipped;
	mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
#endif
}
