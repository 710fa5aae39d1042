#include "decoder/paths.h"

#include "base/memory.h"
#include "base/spin.h"

enum {
	CACHE_LINE = 64,
	LEAST_RECENT_BITS = 12,
	MOST_RECENT_BITS = 15,
	TRACE_FOR_EACH_RECENT = 256, /* bytes */
	MORE_SLOT_BITS = 2,
	MOST_PROBES = 64,
	PLACE_BITS = 23,
	STORE_SIZE = 1 << PLACE_BITS, /* untouched until used */
	LARGEST_PATH =
	    sizeof(struct path) + (PATH_MOST_RANGES + PATH_COPY_RANGES) * sizeof(struct path_range),
	SIGHTINGS = 3, /* before the one that makes a path */
	SIGHTING_BITS = 3,
};

_Static_assert(1 << (MOST_RECENT_BITS + MORE_SLOT_BITS - 1) <= PATH_NUMBERS, "half the slots fill");

#define PLACE_MASK ((UINT32_C(1) << PLACE_BITS) - 1)

/* The paths follow it. */
struct path_store {
	_Atomic uint32_t *slots; /* a tag over a place in the store; 0 for none */
	_Atomic uint8_t
	    *seen; /* by slot: a tag of the last walk that missed there, and how often */
	uint32_t slot_mask;
	char apart[CACHE_LINE]; /* so that adding does not slow down the readers of the above */
	_Atomic uint32_t holders;
	pthread_mutex_t lock; /* for adding */
	_Atomic uint32_t size, count;
	char apart_too[CACHE_LINE];
};

static struct path_store *store_new(unsigned slot_bits)
{
	uint32_t slots = UINT32_C(1) << slot_bits;
	struct path_store *store = memory_resize(NULL, STORE_SIZE, 1);
	*store = (struct path_store){.slots = memory_cleared(slots, sizeof *store->slots),
				     .seen = memory_cleared(slots, sizeof *store->seen),
				     .slot_mask = slots - 1,
				     .holders = 1,
				     .size = sizeof *store};
	spin_lock_init(&store->lock);
	return store;
}

struct path_store *path_store_hold(struct path_store *store)
{
	store->holders++;
	return store;
}

void path_store_release(struct path_store *store)
{
	if (!store || --store->holders)
		return;
	pthread_mutex_destroy(&store->lock);
	free((void *)store->slots);
	free((void *)store->seen);
	free(store);
}

struct path_source *path_source_new(uint64_t trace_size)
{
	struct path_source *source = memory_zeroed(1, sizeof *source);
	pthread_mutex_init(&source->lock, NULL);
	unsigned bits = LEAST_RECENT_BITS;
	while (bits < MOST_RECENT_BITS && trace_size >> bits > TRACE_FOR_EACH_RECENT)
		bits++;
	source->recent_bits = bits;
	return source;
}

void path_source_free(struct path_source *source)
{
	path_store_release(source->current);
	pthread_mutex_destroy(&source->lock);
	free(source);
}

/* The thread has no store yet, or one that is full. */
static void take_current_store(struct paths *paths)
{
	struct path_source *source = paths->source;
	pthread_mutex_lock(&source->lock);
	if (source->current == paths->store) {
		if (paths->store)
			paths->store->holders--; /* the source's hold, beside the thread's own */
		source->current = store_new(source->recent_bits + MORE_SLOT_BITS);
	}
	path_store_release(paths->store);
	paths->store = path_store_hold(source->current);
	pthread_mutex_unlock(&source->lock);
}

static size_t recent_size(const struct paths *paths)
{
	return paths->recent.mask + sizeof(struct recent_path);
}

void paths_open(struct paths *paths, struct path_source *source)
{
	*paths = (struct paths){.recent.mask = ((UINT32_C(1) << source->recent_bits) - 1) *
					       (uint32_t)sizeof(struct recent_path),
				.source = source};
	paths->recent.entries = memory_aligned(CACHE_LINE, recent_size(paths));
	paths_clear_recent(paths);
	take_current_store(paths);
}

void paths_free(struct paths *paths)
{
	path_store_release(paths->store);
	free(paths->recent.entries);
}

/* With the room that a copy reads, which no other thread may be writing. */
static size_t size_of(const struct path *path)
{
	size_t copies = (path->ref.count + PATH_COPY_RANGES - 1U) / PATH_COPY_RANGES;
	return sizeof *path + copies * PATH_COPY_RANGES * sizeof *path->ranges;
}

/*
 * So that it can be fetched ahead, it depends on no block. Many packets tell paths apart alone, and
 * a few do with the place in the page, which is the same in every process.
 */
static size_t slot_index(const struct path_store *store, uint64_t address, uint64_t packets)
{
	uint64_t place = (packets & ~PATH_ADDRESS_FOLLOWS) >> 32 ? 0 : address % 4096;
	return ((place << 32) + packets) * 0x9e3779b97f4a7c15 >> 47 & store->slot_mask;
}

static uint32_t tag_of(const struct block *first, uint64_t packets)
{
	return (uint32_t)(((uintptr_t)first * 0x10001 + packets) * 0x9e3779b97f4a7c15 >> 32) &
	       ~PLACE_MASK;
}

/* Gives the path's place, or 0. `*vacant` is then the slot for it, unless too many are in the way.
 */
static uint32_t look_up(struct path_store *store, const struct block *first, uint64_t address,
			uint64_t packets, _Atomic uint32_t **vacant)
{
	*vacant = NULL;
	for (size_t at = slot_index(store, address, packets), end = at + MOST_PROBES; at < end;
	     at++) {
		uint32_t slot = store->slots[at & store->slot_mask],
			 place = slot ^ tag_of(first, packets);
		if (!slot) {
			*vacant = &store->slots[at & store->slot_mask];
			break;
		}
		if (place <= PLACE_MASK && path_at(store, place)->packets == packets &&
		    path_at(store, place)->first == first)
			return place;
	}
	return 0;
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
	size_t index = slot_index(paths->store, address, packets);
	__builtin_prefetch((const void *)&paths->store->slots[index]);
	__builtin_prefetch((const void *)&paths->store->seen[index]);
}

void paths_prefetch_path(const struct paths *paths, uint64_t address, uint64_t packets)
{
	uint32_t place =
	    paths->store->slots[slot_index(paths->store, address, packets)] & PLACE_MASK;
	__builtin_prefetch(path_at(paths->store, place));
}

bool paths_find(struct paths *paths, const struct block *first, struct path_key key)
{
	_Atomic uint32_t *vacant;
	uint32_t place = look_up(paths->store, first, key.address, key.packets, &vacant);
	if (!place)
		return false;
	const struct path *path = path_at(paths->store, place);
	struct recent_path *own = recent_path_at(paths->recent, key.recent_place);
	if (own->view_id)
		*neighbour_of(paths, own) = *own;
	*own = (struct recent_path){key.address, key.packets, key.view_id, path->step, path->ref};
	return true;
}

size_t paths_count(const struct paths *paths)
{
	return paths->store->count;
}

bool paths_are_full(const struct paths *paths)
{
	return paths->store->count > paths->store->slot_mask / 2 ||
	       paths->store->size + LARGEST_PATH > STORE_SIZE;
}

/* Most walks that miss never come again, and storing one costs more than a few walks. */
static bool has_repeated(struct path_store *store, const struct range *first, uint64_t packets)
{
	uint32_t whole_tag = tag_of(first->block, packets);
	/* Walks with one slot index spread out within its cache line. */
	_Atomic uint8_t *seen = &store->seen[slot_index(store, range_start(first), packets) ^
					     (whole_tag >> PLACE_BITS) % 16];
	uint8_t tag = (uint8_t)(whole_tag >> (24 + SIGHTING_BITS) << SIGHTING_BITS);
	unsigned before = atomic_load_explicit(seen, memory_order_relaxed) ^ tag;
	before = before >> SIGHTING_BITS ? 0 : before;
	atomic_store_explicit(seen, (uint8_t)(tag | (before < SIGHTINGS ? before + 1 : 0)),
			      memory_order_relaxed);
	return before == SIGHTINGS;
}

/* Under the lock. It adds nothing if a distance or the instructions do not fit their fields. */
static void add(struct path_store *store, uint64_t packets, const struct range *ranges,
		uint32_t count, int64_t step)
{
	_Atomic uint32_t *vacant;
	if (look_up(store, ranges->block, range_start(ranges), packets, &vacant) || !vacant)
		return;
	uint32_t place = store->size, number = store->count, instructions = 0;
	struct path *path = path_at(store, place);
	bool fits = step == (int32_t)step;
	for (uint32_t i = 0; i < count; i++) {
		int64_t block = (intptr_t)ranges[i].block - (intptr_t)ranges->block;
		int64_t start = (int64_t)(ranges[i].start_and_taken - range_start(ranges));
		fits = fits && block == (int32_t)block && start == (int32_t)start;
		path->ranges[i] = (struct path_range){(int32_t)block, (int32_t)start};
		instructions += ranges[i].block->instructions;
	}
	if (!fits || instructions > UINT16_MAX)
		return;
	struct path_ref ref = {(uint8_t)count, place & PLACE_MASK, (uint16_t)instructions,
			       (uint16_t)number};
	*path = (struct path){ranges->block, packets, ref, (int32_t)step};
	atomic_store_explicit(&store->size, place + (uint32_t)size_of(path), memory_order_release);
	atomic_store_explicit(&store->count, number + 1, memory_order_release);
	atomic_store_explicit(vacant, tag_of(ranges->block, packets) | place, memory_order_release);
}

void paths_offer(struct paths *paths, uint64_t packets, const struct range *ranges, uint32_t count,
		 int64_t step)
{
	if (!has_repeated(paths->store, ranges, packets))
		return;
	pthread_mutex_lock(&paths->store->lock);
	if (!paths_are_full(paths))
		add(paths->store, packets, ranges, count, step);
	pthread_mutex_unlock(&paths->store->lock);
}

void path_expand(const struct path *path, uint64_t address, struct range *out)
{
	for (unsigned i = 0; i < path->ref.count; i++)
		out[i] = path_range_from((struct range){path->first, address}, path->ranges[i]);
}

const struct path_use *path_uses_from(const struct path_use *first, const struct path_use *end,
				      size_t start)
{
	enum {
		NEAR = 256 /* ranges; the caller mostly reads the uses between anyway */
	};
	while (first < end && first->start < start && start - first->start <= NEAR)
		first++;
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
	size_t next = path ? path->ref.place + size_of(path) : sizeof(struct path_store);
	return next < paths->store->size ? path_at(paths->store, (uint32_t)next) : NULL;
}

void paths_clear_recent(struct paths *paths)
{
	memset(paths->recent.entries, 0, recent_size(paths));
}

void paths_renew(struct paths *paths)
{
	paths_clear_recent(paths);
	take_current_store(paths);
}
