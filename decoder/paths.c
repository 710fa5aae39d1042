#include "decoder/paths.h"

#include "base/memory.h"

enum {
	CACHE_LINE = 64,
	LEAST_RECENT_BITS = 14,
	MOST_RECENT_BITS = 16,
	TRACE_FOR_EACH_RECENT = 256, /* bytes */
	SLOT_BITS = 17,
	SLOTS = 1 << SLOT_BITS,
	MOST_PROBES = 64,
	PLACE_BITS = 23,
	STORE_SIZE = 6 << 20,     /* untouched until used */
	FIRST_PLACE = CACHE_LINE, /* past the holders */
	LARGEST_PATH =
	    sizeof(struct path) + (PATH_MOST_RANGES + PATH_COPY_RANGES) * sizeof(struct path_range),
	SIGHTINGS = 3, /* before the one that makes a path */
	SIGHTING_BITS = 3,
};

#define PLACE_MASK ((UINT32_C(1) << PLACE_BITS) - 1)

static size_t recent_size(const struct paths *paths)
{
	return paths->recent.mask + sizeof(struct recent_path);
}

void paths_open(struct paths *paths, uint64_t trace_size)
{
	unsigned bits = LEAST_RECENT_BITS;
	while (bits < MOST_RECENT_BITS && trace_size >> bits > TRACE_FOR_EACH_RECENT)
		bits++;
	*paths = (struct paths){.recent.mask = ((UINT32_C(1) << bits) - 1) *
					       (uint32_t)sizeof(struct recent_path)};
	char *tables = paths->tables =
	    memory_zeroed(1, CACHE_LINE + recent_size(paths) +
				 SLOTS * (sizeof *paths->slots + sizeof *paths->seen));
	tables += -(uintptr_t)tables % CACHE_LINE;
	paths->recent.entries = (void *)tables;
	paths->slots = (void *)(tables + recent_size(paths));
	paths->seen = (void *)(paths->slots + SLOTS);
}

void paths_free(struct paths *paths)
{
	path_store_release(paths->store);
	free(paths->tables);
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
	return sizeof *path + path->ref.count * sizeof *path->ranges;
}

/*
 * So that it can be fetched ahead, it depends on no block. Many packets tell paths apart alone, and
 * a few do with the place in the page, which is the same in every process.
 */
static size_t slot_index(uint64_t address, uint64_t packets)
{
	uint64_t place = (packets & ~PATH_ADDRESS_FOLLOWS) >> 32 ? 0 : address % 4096;
	return ((place << 32) + packets) * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS);
}

static uint32_t tag_of(const struct block *first, uint64_t packets)
{
	return (uint32_t)(((uintptr_t)first * 0x10001 + packets) * 0x9e3779b97f4a7c15 >> 32) &
	       ~PLACE_MASK;
}

/* The slot that has the path, or the empty one where it belongs; NULL if too many are in the way.
 */
static uint32_t *slot_for(struct paths *paths, const struct block *first, uint64_t address,
			  uint64_t packets)
{
	for (size_t at = slot_index(address, packets), end = at + MOST_PROBES; at < end; at++) {
		uint32_t *slot = &paths->slots[at % SLOTS], place = *slot ^ tag_of(first, packets);
		if (!*slot ||
		    (place <= PLACE_MASK && path_at(paths->store, place)->packets == packets &&
		     path_at(paths->store, place)->first == first))
			return slot;
	}
	return NULL;
}

/* Its place is in the cache line of the slot's index. */
static uint8_t *seen_for(struct paths *paths, size_t index, uint32_t tag)
{
	return &paths->seen[index ^ (tag >> PLACE_BITS) % 16];
}

static struct recent_path *neighbour_of(const struct paths *paths, const struct recent_path *entry)
{
	return &paths->recent.entries[(entry - paths->recent.entries) ^ 1];
}

bool paths_recall(struct paths *paths, struct path_key key)
{
	struct recent_path *own = recent_path_at(paths->recent, key.recent_place);
	struct recent_path *neighbour = neighbour_of(paths, own);
	if (recent_path_is(own, key.address, key.packets, key.view_id))
		return true;
	if (!recent_path_is(neighbour, key.address, key.packets, key.view_id))
		return false;
	struct recent_path found = *neighbour;
	*neighbour = *own;
	*own = found;
	return true;
}

void paths_prefetch_slot(const struct paths *paths, uint64_t address, uint64_t packets)
{
	size_t index = slot_index(address, packets);
	__builtin_prefetch(&paths->slots[index]);
	__builtin_prefetch(&paths->seen[index]);
}

void paths_prefetch_path(const struct paths *paths, uint64_t address, uint64_t packets)
{
	uint32_t place = paths->slots[slot_index(address, packets)] & PLACE_MASK;
	if (paths->store)
		__builtin_prefetch(path_at(paths->store, place));
}

bool paths_find(struct paths *paths, const struct block *first, struct path_key key)
{
	const uint32_t *slot = slot_for(paths, first, key.address, key.packets);
	if (!slot || !*slot)
		return false;
	const struct path *path = path_at(paths->store, *slot & PLACE_MASK);
	struct recent_path *own = recent_path_at(paths->recent, key.recent_place);
	if (own->view_id)
		*neighbour_of(paths, own) = *own;
	*own = (struct recent_path){key.address, key.packets, key.view_id, path->step, path->ref};
	return true;
}

bool paths_are_full(const struct paths *paths)
{
	return paths->count == PATH_NUMBERS ||
	       FIRST_PLACE + paths->size + LARGEST_PATH > STORE_SIZE;
}

/* Most walks that miss never come again, and storing one costs more than a few walks. */
static bool has_repeated(struct paths *paths, const struct range *first, uint64_t packets)
{
	uint32_t whole_tag = tag_of(first->block, packets);
	uint8_t *seen = seen_for(paths, slot_index(range_start(first), packets), whole_tag);
	uint8_t tag = (uint8_t)(whole_tag >> (24 + SIGHTING_BITS) << SIGHTING_BITS);
	unsigned before = (*seen ^ tag) >> SIGHTING_BITS ? 0 : *seen ^ tag;
	*seen = (uint8_t)(tag | MIN(before + 1, SIGHTINGS));
	return before == SIGHTINGS;
}

void paths_offer(struct paths *paths, uint64_t packets, const struct range *ranges, uint32_t count,
		 int64_t step)
{
	if (!has_repeated(paths, ranges, packets) || paths_are_full(paths))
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
	uint32_t *slot = slot_for(paths, ranges->block, range_start(ranges), packets);
	if (!slot || !fits || instructions > UINT16_MAX)
		return;
	struct path_ref ref = {(uint8_t)count, place & PLACE_MASK, (uint16_t)instructions,
			       (uint16_t)paths->count};
	*path = (struct path){ranges->block, packets, ref, (int32_t)step};
	*slot = tag_of(ranges->block, packets) | place;
	paths->size += size_of(path);
	paths->count++;
}

void path_expand(const struct path *path, uint64_t address, struct range *out)
{
	for (unsigned i = 0; i < path->ref.count; i++)
		out[i] = path_range_from((struct range){path->first, address}, path->ranges[i]);
}

const struct path_use *path_uses_from(const struct path_use *first, const struct path_use *end,
				      size_t start)
{
	if (first == end || first->start >= start)
		return first;
	if (end[-1].start < start)
		return end;
	for (size_t count = MIN((size_t)(end - first), start - first->start); count > 1;
	     count -= count / 2)
		first += first[count / 2].start < start ? count / 2 : 0;
	return first + 1;
}

const struct path *paths_next(const struct paths *paths, const struct path *path)
{
	size_t next = path ? path->ref.place + size_of(path) : FIRST_PLACE;
	return next < FIRST_PLACE + paths->size ? path_at(paths->store, (uint32_t)next) : NULL;
}

void paths_clear_recent(struct paths *paths)
{
	memset(paths->recent.entries, 0, recent_size(paths));
}

void paths_clear(struct paths *paths)
{
	paths_clear_recent(paths);
	memset(paths->slots, 0, SLOTS * sizeof *paths->slots);
	path_store_release(paths->store);
	paths->store = NULL;
	paths->size = paths->count = 0;
}
