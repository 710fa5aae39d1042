/* A frame is one SSE2 or NEON register. Neither loop has a branch on whether the ID is restated. */
#include "decoder/protocol/steady_frames.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef uint16_t pairs __attribute__((vector_size(16)));
typedef int8_t octets __attribute__((vector_size(16)));

enum {
	AHEAD = 2048 /* the processor's own prefetch stops at the end of each page */
};

/* Of a comparison: bit (PAIR_BITS * n) says whether it holds for pair n. */
#if defined(__SSE2__)
#define PAIR_BITS 2
static inline uint64_t bits_of(pairs test)
{
	return (unsigned)_mm_movemask_epi8((__m128i)test) & 0x5555;
}

static inline octets without_first(octets frame)
{
	return (octets)_mm_srli_si128((__m128i)frame, 1);
}
#elif defined(__aarch64__)
#define PAIR_BITS 4
static inline uint64_t bits_of(pairs test)
{
	uint16x8_t places = {1, 1 << 4, 1 << 8, 1 << 12, 1, 1 << 4, 1 << 8, 1 << 12};
	uint16x8_t bits = vandq_u16(test, places);
	return vaddv_u16(vget_low_u16(bits)) | (uint64_t)vaddv_u16(vget_high_u16(bits)) << 16;
}

static inline octets without_first(octets frame)
{
	return vextq_s8(frame, frame, 1);
}
#else
#define PAIR_BITS 1
static inline uint64_t bits_of(pairs test)
{
	uint64_t bits = 0;
	for (int i = 0; i < 8; i++)
		bits |= (uint64_t)(test[i] & 1) << i;
	return bits;
}

static inline octets without_first(octets frame)
{
	octets rest = {0};
	memcpy(&rest, (const char *)&frame + 1, sizeof rest - 1);
	return rest;
}
#endif

/* Sets which pair restates the ID, as bits_of gives it. */
static inline bool read_steady(const uint8_t *at, uint8_t id, pairs *frame, uint64_t *ids)
{
	__builtin_prefetch(at + AHEAD);
	memcpy(frame, at, sizeof *frame);
	*ids = bits_of((pairs)((*frame & 1) == 1));
	uint64_t same = bits_of((pairs)((*frame & 0xff) == (uint16_t)(id * 2 + 1)));
	return !((*ids ^ same) | (*ids & (*ids - 1)));
}

size_t steady_frames_count(struct bytes frames, uint8_t id, uint64_t *restated)
{
	size_t at = 0;
	uint64_t count = 0, ids;
	for (pairs frame;
	     frames.size - at >= sizeof frame && read_steady(frames.data + at, id, &frame, &ids);
	     at += sizeof frame)
		count += ids != 0;
	*restated = count;
	return at;
}

const uint8_t *steady_frames_skip(const uint8_t *at, const uint8_t *end, uint8_t id)
{
	for (pairs frame; (size_t)(end - at) >= sizeof frame; at += sizeof frame) {
		__builtin_prefetch(at + AHEAD);
		memcpy(&frame, at, sizeof frame);
		if (bits_of(
			(pairs)(((frame & 0xff) == (uint16_t)(id * 2 + 1)) | (frame == 0xffff))))
			break;
	}
	return at;
}

static inline __attribute__((always_inline)) const uint8_t *
copy(const uint8_t *at, const uint8_t *end, uint8_t id, uint8_t **out, const uint8_t *full)
{
	const pairs flags = {1, 2, 4, 8, 16, 32, 64, 128};
	const octets places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
	uint8_t *to = *out;
	uint64_t ids;
	for (pairs frame;
	     (size_t)(end - at) >= sizeof frame && to < full && read_steady(at, id, &frame, &ids);
	     at += sizeof frame) {
		octets data =
		    (octets)(frame | ((pairs)((flags & at[sizeof frame - 1]) == flags) & 1));
		int8_t id_place =
		    (int8_t)(__builtin_ctzll(ids | UINT64_C(1) << 8 * PAIR_BITS) / PAIR_BITS * 2);
		octets before = places < id_place;
		data = (data & before) | (without_first(data) & ~before);
		memcpy(to, &data, sizeof data);
		to += sizeof frame - 1 - (ids != 0);
	}
	*out = to;
	return at;
}

#ifdef __x86_64__
static __attribute__((target("avx2,bmi,bmi2"))) const uint8_t *
copy_avx2(const uint8_t *at, const uint8_t *end, uint8_t id, uint8_t **out, const uint8_t *full)
{
	return copy(at, end, id, out, full);
}
#endif

const uint8_t *steady_frames_copy(const uint8_t *at, const uint8_t *end, uint8_t id, uint8_t **out,
				  const uint8_t *full)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
		return copy_avx2(at, end, id, out, full);
#endif
	return copy(at, end, id, out, full);
}
