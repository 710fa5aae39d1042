#include "decoder/paths.h"

#include "base/memory.h"

enum {
	SLOTS = 1 << PATH_SLOT_BITS,
	MOST_PATHS = SLOTS / 2,
	PLACE_BITS = 23,
	STORE_SIZE = 6 << 20, /* untouched until used */
	FIRST_PLACE = 64,     /* past the holders, and their cache line */
	LARGEST_PATH =
	    sizeof(struct path) + (PATH_MOST_RANGES + PATH_COPY_RANGES) * sizeof(struct path_range),
	SIGHTINGS = 5, /* before the one that makes a path */
	SIGHTING_BITS = 3,
};

#define PLACE_MASK ((UINT32_C(1) << PLACE_BITS) - 1)

void paths_free(struct paths *paths)
{
	path_store_release(paths->store);
}

struct path_store *path_store_hold(struct path_store *store)
{
	if (store)
		store->holders++;
	return store;
}

void path_store_release(struct path_store *store)
{
	if (store && !--store->holders)
		free(store);
}

static size_t size_of(const struct path *path)
{
	return sizeof *path + path->count * sizeof *path->ranges;
}

static uint64_t hash_of(const struct block *first, uint64_t packets)
{
	return ((uintptr_t)first * 0x10001 + packets) * 0x9e3779b97f4a7c15;
}

static uint32_t tag_of(uint64_t hash)
{
	return (uint32_t)(hash >> PATH_SLOT_BITS) & ~PLACE_MASK;
}

/* The slot that has the path, or the empty one where it belongs. */
static uint32_t *slot_for(struct paths *paths, const struct block *first, uint64_t packets)
{
	uint64_t hash = hash_of(first, packets);
	for (size_t at = hash >> (64 - PATH_SLOT_BITS);; at++) {
		uint32_t *slot = &paths->slots[at % SLOTS], place = *slot ^ tag_of(hash);
		if (!*slot ||
		    (place <= PLACE_MASK && path_at(paths->store, place)->packets == packets &&
		     path_at(paths->store, place)->first == first))
			return slot;
	}
}

uint32_t paths_find(struct paths *paths, const struct block *first, uint64_t packets)
{
	__builtin_prefetch(&paths->seen[hash_of(first, packets) >> (64 - PATH_SLOT_BITS)]);
	return *slot_for(paths, first, packets) & PLACE_MASK;
}

bool paths_are_full(const struct paths *paths)
{
	return paths->count == MOST_PATHS || FIRST_PLACE + paths->size + LARGEST_PATH > STORE_SIZE;
}

/* Most walks that miss never come again, and storing one costs more than a few walks. */
static bool has_repeated(struct paths *paths, uint64_t hash)
{
	uint8_t *seen = &paths->seen[hash >> (64 - PATH_SLOT_BITS)];
	uint8_t tag = (uint8_t)(tag_of(hash) >> PLACE_BITS << SIGHTING_BITS);
	unsigned before = (*seen ^ tag) >> SIGHTING_BITS ? 0 : *seen ^ tag;
	*seen = (uint8_t)(tag | MIN(before + 1, SIGHTINGS));
	return before == SIGHTINGS;
}

void paths_offer(struct paths *paths, uint64_t packets, const struct range *ranges, uint32_t count,
		 int64_t step)
{
	uint64_t hash = hash_of(ranges->block, packets);
	if (!has_repeated(paths, hash) || paths_are_full(paths))
		return;
	if (!paths->store) {
		paths->store = memory_resize(NULL, STORE_SIZE, 1);
		atomic_init(&paths->store->holders, 1);
	}
	uint32_t place = (uint32_t)(FIRST_PLACE + paths->size), instructions = 0;
	struct path *path = path_at(paths->store, place);
	bool fits = step == (int32_t)step;
	for (uint32_t i = 0; i < count; i++) {
		int64_t block = (intptr_t)ranges[i].block - (intptr_t)ranges->block;
		int64_t start = (int64_t)(ranges[i].start_and_taken - range_start(ranges));
		fits = fits && block == (int32_t)block && start == (int32_t)start;
		path->ranges[i] = (struct path_range){(int32_t)block, (int32_t)start};
		instructions += ranges[i].block->instructions;
	}
	if (!fits)
		return;
	*path = (struct path){ranges->block, packets, instructions & 0xffffff, (uint8_t)count,
			      (int32_t)step};
	*slot_for(paths, ranges->block, packets) = tag_of(hash) | place;
	paths->size += size_of(path);
	paths->count++;
}

void path_expand(const struct path *path, uint64_t address, struct range *out)
{
	for (unsigned i = 0; i < path->count; i++)
		out[i] = (struct range){path_block(path, i),
					address + (uint64_t)path->ranges[i].start_and_taken};
}

uint32_t paths_next(const struct paths *paths, uint32_t place)
{
	size_t next = place ? place + size_of(path_at(paths->store, place)) : FIRST_PLACE;
	return next < FIRST_PLACE + paths->size ? (uint32_t)next : 0;
}

void paths_clear(struct paths *paths)
{
	memset(paths->recent, 0, sizeof paths->recent);
	memset(paths->slots, 0, sizeof paths->slots);
	path_store_release(paths->store);
	paths->store = NULL;
	paths->size = paths->count = 0;
}
