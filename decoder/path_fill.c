/* The hot loop of outputs that read every range. It is vector code, in AVX2 where there is that. */
#include "decoder/paths.h"

#define INLINE static inline __attribute__((always_inline))

/* A copy of the exact length would cost a mispredicted branch. */
INLINE void copy_ranges(const struct path *path, uint32_t count, uint64_t address,
			struct range *out)
{
	typedef uint64_t two_ranges __attribute__((vector_size(32), aligned(8), may_alias));
	const struct path_range *from = path->ranges;
	two_ranges first = {(uintptr_t)path->first, address, (uintptr_t)path->first, address};
	two_ranges *to = (void *)out, *end = (void *)(out + count);
	do {
#pragma GCC unroll 8
		for (int i = 0; i < PATH_COPY_RANGES / 2; i++, from += 2)
			*to++ = first + (two_ranges){(uint64_t)from[0].block,
						     (uint64_t)from[0].start_and_taken,
						     (uint64_t)from[1].block,
						     (uint64_t)from[1].start_and_taken};
	} while (to < end);
}

INLINE void fill_as(struct path_store *store, const struct path_use *use,
		    const struct path_use *end, struct range *ranges)
{
	for (const struct path_use *ahead = use; ahead < end; ahead++)
		__builtin_prefetch(path_at(store, ahead->path.place));
	for (; use < end; use++)
		copy_ranges(path_at(store, use->path.place), use->path.count, use->address,
			    ranges + use->start);
}

#ifdef __x86_64__
static __attribute__((target("avx2"))) void fill_avx2(struct path_store *store,
						      const struct path_use *use,
						      const struct path_use *end,
						      struct range *ranges)
{
	fill_as(store, use, end, ranges);
}
#endif

void path_uses_fill(struct path_store *store, const struct path_use *use,
		    const struct path_use *end, struct range *ranges)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2")) {
		fill_avx2(store, use, end, ranges);
		return;
	}
#endif
	fill_as(store, use, end, ranges);
}
