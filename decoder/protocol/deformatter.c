/*
 * An even byte holds an ID if its bit 0 is set, else data whose bit 0 is in the frame's last byte.
 * After an ID, that flag says whether the odd byte still belongs to the ID before.
 */
#include "decoder/protocol/deformatter.h"

#include "base/memory.h"
#include "decoder/protocol/steady_frames.h"

#define EVEN_BYTE_BIT_0 UINT64_C(0x0001000100010001)

enum {
	FRAME_DATA = FRAME_SIZE - 1,
	FULL_SYNC = 0x7fffffff,
	FULL_SYNC_SIZE = 4,
	ZONES = 256,
	LEAST_ZONE_SHIFT = 8,
};

struct frame {
	uint64_t low, high;
};

static inline struct frame frame_at(const uint8_t *at)
{
	struct frame frame;
	memcpy(&frame, at, sizeof frame);
	return frame;
}

static inline bool is_full_sync(struct frame frame)
{
	return (uint32_t)frame.low == FULL_SYNC;
}

static bool is_barrier(struct frame frame)
{
	return frame.low == frame.high && frame.low == FULL_SYNC * UINT64_C(0x100000001);
}

/* Bit 0 of each pair of bytes, as eight bits. */
static inline unsigned gather(struct frame frame)
{
	uint64_t both = (frame.low & EVEN_BYTE_BIT_0) | (frame.high & EVEN_BYTE_BIT_0) << 4;
	return (unsigned)(both * UINT64_C(0x0001000200040008) >> 48) & 0xff;
}

/* Bit 0 of a pair is set where its even byte is not the one given. */
static inline uint64_t differing(uint64_t half, uint64_t even_bytes)
{
	uint64_t mask = 0xff * EVEN_BYTE_BIT_0;
	return (((half ^ even_bytes) & mask) + mask) >> 8;
}

/* The frame with bit 0 of each even byte restored, as if all were data. */
static inline struct frame restored(struct frame frame)
{
	uint64_t spread = UINT64_C(0x0000200040008001), flags = frame.high >> 56;
	return (struct frame){
	    (frame.low & ~EVEN_BYTE_BIT_0) | ((flags & 15) * spread & EVEN_BYTE_BIT_0),
	    (frame.high & ~EVEN_BYTE_BIT_0) | ((flags >> 4) * spread & EVEN_BYTE_BIT_0)};
}

/* From bit n to bit 2n. */
static inline unsigned interleave(unsigned bits)
{
	bits = (bits | bits << 4) & 0x0f0f;
	bits = (bits | bits << 2) & 0x3333;
	return (bits | bits << 1) & 0x5555;
}

/*
 * Which bytes are the wanted ID's, given the pairs that switch to it. Being selected runs through
 * the pairs as a carry runs through a sum: switching to the ID makes one, and data passes it on.
 */
static inline unsigned select_bytes(struct frame frame, unsigned to_wanted, bool *selected)
{
	unsigned ids = gather(frame), data = ~ids & 0xff,
		 delayed = ids & (unsigned)(frame.high >> 56);
	unsigned before = ((to_wanted | data) + to_wanted + *selected) ^ data, after = before >> 1;
	*selected = before >> 8;
	unsigned odd = ((before & delayed) | (after & ~delayed)) & 0x7f;
	return interleave(before & data) | interleave(odd) << 1;
}

/* May write FRAME_SIZE bytes past what it gives. */
static inline uint8_t *copy_selected(struct frame frame, unsigned mask, uint8_t *out)
{
	struct frame padded[2] = {restored(frame)};
	while (mask) {
		unsigned start = (unsigned)__builtin_ctz(mask), past = mask + (1U << start);
		memcpy(out, (const uint8_t *)padded + start, FRAME_SIZE);
		out += (unsigned)__builtin_ctz(past) - start;
		mask &= past;
	}
	return out;
}

/* Where the next zone that switches to the wanted ID begins, unless `at` is in one. */
static const uint8_t *skip_zones(const struct deformatter *reader, const uint8_t *at,
				 const uint8_t *end)
{
	const struct frame_zones *zones = &reader->zones;
	for (size_t zone = (size_t)(at - reader->start) >> zones->shift; zone < ZONES; zone++)
		if (zones->switches[zone / 64] >> zone % 64 & 1)
			return MAX(at, reader->start + (zone << zones->shift));
	return end;
}

static const uint8_t *skip_others(const struct deformatter *reader, const uint8_t *at,
				  const uint8_t *end)
{
	enum {
		BETWEEN_ZONE_CHECKS = 256 * FRAME_SIZE
	};
	if (reader->zones.shift)
		at = skip_zones(reader, at, end);
	return end - at < FRAME_SIZE
		   ? at
		   : steady_frames_skip(at, at + MIN(end - at, BETWEEN_ZONE_CHECKS),
					reader->wanted);
}

size_t deformatter_read(struct deformatter *reader, uint8_t *start, size_t size)
{
	const uint8_t *at = reader->left.data, *end = at + reader->left.size;
	uint64_t wanted = (reader->wanted * 2U + 1) * EVEN_BYTE_BIT_0;
	uint8_t *out = start;
	bool selected = reader->selected;
	for (; end - at >= FRAME_SIZE && out < start + size; at += FRAME_SIZE) {
		if (selected)
			at = steady_frames_copy(at, end, reader->wanted, &out, start + size);
		else
			at = skip_others(reader, at, end);
		if (end - at < FRAME_SIZE || out >= start + size)
			break;
		struct frame frame = frame_at(at);
		struct frame others = {differing(frame.low, wanted), differing(frame.high, wanted)};
		if (is_full_sync(frame))
			at -= FRAME_SIZE - FULL_SYNC_SIZE;
		else if (selected || (~(others.low & others.high) & EVEN_BYTE_BIT_0))
			out = copy_selected(
			    frame, select_bytes(frame, ~gather(others) & 0xff, &selected), out);
	}
	reader->left = (struct bytes){at, (size_t)(end - at)};
	reader->selected = selected;
	return (size_t)(out - start);
}

static void count(struct frame_counts *counts, uint8_t id, uint64_t bytes)
{
	if (!counts->bytes[id] && bytes)
		counts->ids[counts->id_count++] = id;
	counts->bytes[id] += bytes;
}

void deformatter_count_begin(struct bytes frames, struct frame_counts *counts)
{
	*counts = (struct frame_counts){.id = FRAME_NO_ID, .zone_shift = LEAST_ZONE_SHIFT};
	size_t at = 0;
	while (frames.size - at >= FRAME_SIZE && is_barrier(frame_at(frames.data + at)))
		at += FRAME_SIZE;
	counts->start = counts->size = at;
	while (frames.size >> counts->zone_shift >= ZONES)
		counts->zone_shift++;
}

void deformatter_count_on(struct bytes frames, struct frame_counts *counts)
{
	/* Slots are the bytes of frames, less the flags. */
	uint64_t slots = 0, id_since = 0;
	uint8_t id = counts->id;
	size_t at = counts->size;
	while (frames.size - at >= FRAME_SIZE) {
		if (frame_id_is_source(id) || !id) {
			uint64_t restated = 0;
			size_t steady = steady_frames_count(
			    (struct bytes){frames.data + at, frames.size - at}, id, &restated);
			slots += steady / FRAME_SIZE * FRAME_DATA;
			id_since += restated;
			at += steady;
			if (frames.size - at < FRAME_SIZE)
				break;
		}
		struct frame frame = frame_at(frames.data + at);
		if (is_full_sync(frame)) {
			if (is_barrier(frame))
				break;
			at += FULL_SYNC_SIZE;
			counts->has_syncs = true;
			continue;
		}
		for (unsigned ids = gather(frame); ids; ids &= ids - 1) {
			size_t pair = (size_t)__builtin_ctz(ids);
			uint64_t delayed = (frame.high >> 56 & 0x7f) >> pair & 1;
			count(counts, id, slots + 2 * pair + delayed - id_since);
			id = frames.data[at + 2 * pair] >> 1;
			id_since = slots + 2 * pair + 1 + delayed;
			size_t zone = (at - counts->start) >> counts->zone_shift;
			counts->zones[id].switches[zone / 64] |= UINT64_C(1) << zone % 64;
		}
		slots += FRAME_DATA;
		at += FRAME_SIZE;
	}
	count(counts, id, slots - id_since);
	counts->size = at;
	counts->id = id;
}

void deformatter_count(struct bytes frames, struct frame_counts *counts)
{
	deformatter_count_begin(frames, counts);
	deformatter_count_on(frames, counts);
}

void deformatter_count_join(struct frame_counts *counts, const struct frame_counts *next)
{
	for (size_t i = 0; i < next->id_count; i++)
		count(counts, next->ids[i] == FRAME_NO_ID ? counts->id : next->ids[i],
		      next->bytes[next->ids[i]]);
	for (size_t id = 0; id < COUNT_OF(counts->zones); id++)
		for (size_t i = 0; i < COUNT_OF(counts->zones->switches); i++)
			counts->zones[id].switches[i] |= next->zones[id].switches[i];
	counts->size = next->size;
	counts->id = next->id == FRAME_NO_ID ? counts->id : next->id;
	counts->has_syncs |= next->has_syncs;
}

struct frame_zones deformatter_zones(const struct frame_counts *counts, uint8_t id)
{
	struct frame_zones zones = counts->zones[id];
	zones.shift = counts->has_syncs ? 0 : counts->zone_shift;
	return zones;
}

void deformatter_split(const uint8_t *at, struct frame_parts *parts)
{
	struct frame frame = frame_at(at), data = restored(frame);
	parts->count = 0;
	parts->size = is_full_sync(frame) ? FULL_SYNC_SIZE : FRAME_SIZE;
	for (uint8_t place = 0, before = parts->id; !is_full_sync(frame) && place < FRAME_DATA;
	     place++) {
		bool even = place % 2 == 0, delayed = at[FRAME_DATA] >> place / 2 & 1;
		if (even)
			before = parts->id;
		if (even && at[place] & 1)
			parts->id = at[place] >> 1;
		else
			parts->bytes[parts->count++] = (struct frame_byte){
			    ((const uint8_t *)&data)[place], delayed ? before : parts->id, place};
	}
}
