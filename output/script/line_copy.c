/*
 * The printer's hot loop. A copy of the exact length costs a mispredicted branch, which is more
 * than the copy, so these have fixed lengths. The compiler's vectors are SSE2 or NEON registers,
 * or AVX2 ones where the processor has them.
 */
#include "output/script/line_copy.h"

typedef char chunk __attribute__((vector_size(32), aligned(1), may_alias));

static inline __attribute__((always_inline)) char *copy(char *out, const char *from, size_t size,
							size_t usual)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < usual; i++)
		((chunk *)out)[i] = ((const chunk *)from)[i];
	for (size_t i = usual; i * sizeof(chunk) < size; i += 2) {
		((chunk *)out)[i] = ((const chunk *)from)[i];
		((chunk *)out)[i + 1] = ((const chunk *)from)[i + 1];
	}
	return out + size;
}

static inline __attribute__((always_inline)) void
copy_lines(char *out, struct text head, const char *store, const struct body *body, size_t count)
{
	for (const struct body *end = body + count; body < end; body++) {
		struct body next = *body;
		out = head.size <= 2 * sizeof(chunk) ? copy(out, head.data, head.size, 2)
						     : copy(out, head.data, head.size, 3);
		out = copy(out, store + next.offset, next.size, 4);
	}
}

#ifdef __x86_64__
static __attribute__((target("avx2"))) void copy_lines_avx2(char *out, struct text head,
							    const char *store,
							    const struct body *bodies, size_t count)
{
	copy_lines(out, head, store, bodies, count);
}
#endif

void line_copy(char *out, const struct text *head, const char *store, const struct body *bodies,
	       size_t count)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2")) {
		copy_lines_avx2(out, *head, store, bodies, count);
		return;
	}
#endif
	copy_lines(out, *head, store, bodies, count);
}
