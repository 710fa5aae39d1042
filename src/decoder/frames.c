/*
 * An even byte holds an ID if its bit 0 is set, else data whose bit 0 is in the frame's last byte.
 * After an ID, that flag says whether the odd byte still belongs to the ID before.
 */
#include "decoder/frames.h"

#define EVEN_BYTE_BIT_0 UINT64_C(0x0001000100010001)

enum {
	FRAME_DATA = FRAME_SIZE - 1,
	FULL_SYNC = 0x7fffffff,
	FULL_SYNC_SIZE = 4,
};

struct frame {
	uint64_t halves[2]; /* with bit 0 of each even byte restored, as if it were data */
	unsigned id_pairs;  /* bit n: byte 2n holds an ID */
};

static uint64_t spread_flags(unsigned four_bits)
{
	return four_bits * UINT64_C(0x0000200040008001) & EVEN_BYTE_BIT_0;
}

static unsigned gather_flags(uint64_t half)
{
	return (unsigned)((half & EVEN_BYTE_BIT_0) * UINT64_C(0x0001000200040008) >> 48);
}

static struct frame frame_at(const uint8_t *at)
{
	uint64_t low, high;
	memcpy(&low, at, sizeof low);
	memcpy(&high, at + sizeof low, sizeof high);
	return (struct frame){{(low & ~EVEN_BYTE_BIT_0) | spread_flags(at[FRAME_DATA] & 15),
			       (high & ~EVEN_BYTE_BIT_0) | spread_flags(at[FRAME_DATA] >> 4)},
			      gather_flags(low) | gather_flags(high) << 4};
}

static bool is_full_sync(const uint8_t *at)
{
	uint32_t word;
	memcpy(&word, at, sizeof word);
	return word == FULL_SYNC;
}

static bool is_barrier(const uint8_t *at)
{
	return is_full_sync(at) && is_full_sync(at + 4) && is_full_sync(at + 8) &&
	       is_full_sync(at + 12);
}

/* The data bytes of a frame that belong to one ID, as a mask, and where the next ID takes over. */
struct share {
	unsigned mask;
	uint8_t id;
};

/* Takes the first ID's share out of `left`, and moves on to the next ID. */
static struct share next_share(const uint8_t *at, unsigned *id_pairs, unsigned *left, uint8_t *id)
{
	struct share share = {*left, *id};
	if (*id_pairs) {
		unsigned pair = (unsigned)__builtin_ctz(*id_pairs);
		unsigned delayed = at[FRAME_DATA] >> pair & 1;
		*id_pairs &= *id_pairs - 1;
		*left &= ~(1U << 2 * pair);
		share.mask = *left & ((2U << (2 * pair + delayed)) - 1);
		*id = at[(size_t)2 * pair] >> 1;
	}
	*left &= ~share.mask;
	return share;
}

static uint8_t *copy_share(const struct frame *frame, unsigned mask, uint8_t *out)
{
	const uint8_t *data = (const uint8_t *)frame->halves;
	for (; mask; mask &= mask - 1)
		*out++ = data[__builtin_ctz(mask)];
	return out;
}

size_t frames_read(struct frame_reader *reader, uint8_t *start, size_t size)
{
	const uint8_t *at = reader->left.data;
	size_t left = reader->left.size;
	uint8_t *out = start, id = reader->current, wanted = reader->wanted;
	while (left >= FRAME_SIZE && out < start + size) {
		size_t step = FRAME_SIZE;
		struct frame frame = frame_at(at);
		if (!frame.id_pairs) {
			memcpy(out, frame.halves, FRAME_SIZE);
			out += id == wanted ? FRAME_DATA : 0;
		} else if (is_full_sync(at)) {
			step = FULL_SYNC_SIZE;
		} else {
			unsigned mine = 0;
			for (unsigned bytes = (1U << FRAME_DATA) - 1; bytes || frame.id_pairs;) {
				struct share share = next_share(at, &frame.id_pairs, &bytes, &id);
				mine |= share.id == wanted ? share.mask : 0;
			}
			out = copy_share(&frame, mine, out);
		}
		at += step;
		left -= step;
	}
	reader->left = (struct bytes){at, left};
	reader->current = id;
	return (size_t)(out - start);
}

static void count(struct frame_census *census, uint8_t id, unsigned bytes)
{
	if (!census->bytes[id] && bytes)
		census->ids[census->id_count++] = id;
	census->bytes[id] += bytes;
}

void frames_census(struct bytes frames, struct frame_census *census)
{
	*census = (struct frame_census){0};
	size_t at = 0;
	while (frames.size - at >= FRAME_SIZE && is_barrier(frames.data + at))
		at += FRAME_SIZE;
	census->start = at;

	uint8_t id = FRAME_NO_ID;
	while (frames.size - at >= FRAME_SIZE) {
		const uint8_t *bytes = frames.data + at;
		unsigned id_pairs = frame_at(bytes).id_pairs;
		if (!id_pairs) {
			count(census, id, FRAME_DATA);
		} else if (is_barrier(bytes)) {
			break;
		} else if (is_full_sync(bytes)) {
			at += FULL_SYNC_SIZE;
			continue;
		} else {
			for (unsigned left = (1U << FRAME_DATA) - 1; left || id_pairs;) {
				struct share share = next_share(bytes, &id_pairs, &left, &id);
				count(census, share.id, (unsigned)__builtin_popcount(share.mask));
			}
		}
		at += FRAME_SIZE;
	}
	census->size = at;
}
