/*
 * Each thread adds to a chunk of its own, since they waited long for a lock on the store.
 * Entries go downward, so what a copy reads past one is older, and no thread writes it.
 */
#include "output/script/line_store.h"

#include <sys/mman.h>

#include "base/memory.h"

enum {
	CACHE_LINE = 64,
	USUAL_ENTRY = 4 * CACHE_LINE,
	HUGE_PAGE = 2 << 20,
	USUAL_SIZE = 9 * HUGE_PAGE, /* untouched until used */
	CHUNK_SIZE = 16 << 10, /* so small that the chunks of all threads cannot fill the slots */
};

static struct line_store *store_new(size_t size)
{
	if (size > UINT32_MAX)
		memory_exhausted();
	struct line_store *store = memory_aligned(HUGE_PAGE, size);
	madvise(store, size, MADV_HUGEPAGE);
	memset(store, 0, sizeof *store);
	((struct line_entry *)store)->key.from.start_and_taken = 1;
	store->size = size;
	store->taken = sizeof *store;
	store->holders = 1;
	return store;
}

static void let_go(struct line_store *store)
{
	if (!store || --store->holders)
		return;
	/* malloc may keep it, while the next one fills. */
	madvise(store, store->size, MADV_DONTNEED);
	free(store);
}

struct line_store *line_store_next(struct line_source *source, struct line_store *store,
				   bool larger)
{
	pthread_mutex_lock(&source->lock);
	if (source->current == store) {
		if (store)
			store->holders--; /* the source's hold, beside the thread's own */
		source->current = store_new(store && larger ? 2 * store->size : USUAL_SIZE);
	}
	struct line_store *next = source->current;
	next->holders++;
	let_go(store);
	pthread_mutex_unlock(&source->lock);
	return next;
}

void line_store_release(struct line_source *source, struct line_store *store)
{
	pthread_mutex_lock(&source->lock);
	let_go(store);
	pthread_mutex_unlock(&source->lock);
}

void line_source_close(struct line_source *source)
{
	let_go(source->current);
	pthread_mutex_destroy(&source->lock);
}

static bool take_chunk(struct line_store *store, struct line_chunk *chunk, size_t room)
{
	size_t size = MAX(room + LINE_COPY_OVERSHOOT, CHUNK_SIZE);
	size_t end = atomic_fetch_add(&store->taken, size) + size;
	size_t count = atomic_fetch_add(&store->count, chunk->added) + chunk->added;
	bool fits = count < LINE_SLOTS / 2 && end <= store->size;
	*chunk = fits ? (struct line_chunk){end - size, end - LINE_COPY_OVERSHOOT, 0}
		      : (struct line_chunk){0};
	return fits;
}

uint32_t line_store_add(struct line_store *store, struct line_chunk *chunk,
			const struct line_entry *entry, size_t size, bool has_text)
{
	size_t room = size + -size % LINE_TAGS, slot;
	if (room > chunk->lowest - chunk->start && !take_chunk(store, chunk, room))
		return 0;
	uint32_t offset = (uint32_t)(chunk->lowest - room), known;
	struct line_entry *copy = memcpy((char *)store + offset, entry, size);
	for (uint32_t i = 0; has_text && i < copy->lines; i++)
		copy->bodies[i].offset += offset;
	do
		if ((known = line_store_find(store, entry->key, &slot)))
			return known;
	while (!atomic_compare_exchange_strong(&store->slots[slot], &known,
					       offset | line_key_hash(&entry->key) % LINE_TAGS));
	chunk->lowest = offset;
	chunk->added++;
	for (size_t below = CACHE_LINE; below <= USUAL_ENTRY; below += CACHE_LINE)
		__builtin_prefetch((char *)copy - below, 1);
	return offset;
}
