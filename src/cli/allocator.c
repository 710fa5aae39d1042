/* A run is so short that page faults and TLB misses were a third of it. */
#include "cli/allocator.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
	HUGE_PAGE = 2 << 20,
	HUGE_HEAP = 8 * HUGE_PAGE,
};

void allocator_set_up(void)
{
#ifdef __GLIBC__
	/* One arena also spares each thread a reservation of 64 MiB, which trips ulimit -v. */
	if (!mallopt(M_ARENA_MAX, 1))
		return;
	mallopt(M_MMAP_THRESHOLD, HUGE_HEAP + HUGE_PAGE);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP);

	char *heap = malloc(HUGE_HEAP);
	if (!heap)
		return;
	size_t unaligned = -(uintptr_t)heap % HUGE_PAGE;
	madvise(heap + unaligned, HUGE_HEAP - HUGE_PAGE, MADV_HUGEPAGE);

	/* What lies before the first huge page stays allocated, and so untouched. */
	static void *volatile skipped;
	skipped = realloc(heap, unaligned + 1);
	(void)skipped;
	mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
#endif
}
