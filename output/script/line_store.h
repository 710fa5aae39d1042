/* Formatted lines, by the branch, block or path that they stand for. All threads share a store. */
#ifndef OUTPUT_SCRIPT_LINE_STORE_H
#define OUTPUT_SCRIPT_LINE_STORE_H

#include "decoder/paths.h"
#include "output/script/line_copy.h"

enum {
	LINE_SLOT_BITS = 18,
	LINE_SLOTS = 1 << LINE_SLOT_BITS,
	LINE_TAGS = 8, /* entries are aligned to it, so a slot has room for that much of the hash */
};

/* A branch; a block, with a zero `to`; or a path, whose `to` has no block and holds its packets. */
struct line_key {
	struct range from, to;
};

/* LINE_COPY_OVERSHOOT bytes past it, and past each body's text, may be read. */
struct line_entry {
	struct line_key key;
	uint32_t lines, size;   /* of all bodies */
	struct path_range last; /* of a path */
	struct body bodies[];
};

/* Entries and text are named by their offsets from its start, and stay as they are. */
struct line_store {
	/* Offset 0 stands for no entry, and reads as one with no lines, at an odd address. */
	uint64_t none[LINE_COPY_OVERSHOOT / sizeof(uint64_t) * 2];
	_Atomic uint32_t slots[LINE_SLOTS];

	size_t size;
	_Atomic size_t taken; /* bytes that chunks have */
	_Atomic size_t count; /* of the entries in chunks that are full */
	unsigned holders;     /* under the source's lock */
};

/* Where one thread adds entries. Zero it for each store. */
struct line_chunk {
	size_t start, lowest, added;
};

/* Gives all threads one store, and a new one when that is full. Set up only the lock. */
struct line_source {
	pthread_mutex_t lock;
	struct line_store *current;
};

/* Lets go of a store that is full, or NULL, and holds the current one. `larger`: it was too small.
 */
struct line_store *line_store_next(struct line_source *, struct line_store *, bool larger);

/* Takes NULL. */
void line_store_release(struct line_source *, struct line_store *);
void line_source_close(struct line_source *);

/*
 * Copies that many bytes. If there is text among them, the bodies' offsets are from the entry's
 * start. Gives its offset, or 0 if the store is full.
 */
uint32_t line_store_add(struct line_store *, struct line_chunk *, const struct line_entry *,
			size_t size, bool has_text);

static inline const struct line_entry *line_store_at(const struct line_store *store, size_t offset)
{
	return (const void *)((const char *)store + offset);
}

static inline uint32_t line_key_hash(const struct line_key *key)
{
	uint64_t to = key->to.start_and_taken;
	uint64_t mixed = key->from.start_and_taken + (to << 20 | to >> 44);
	return (uint32_t)(mixed * 0x9e3779b97f4a7c15 >> 32);
}

static inline size_t line_store_first_slot(const struct line_key *key)
{
	return line_key_hash(key) >> (32 - LINE_SLOT_BITS);
}

/* Its offset, or 0. `*slot` is where the search ended. */
static inline uint32_t line_store_find(const struct line_store *store, struct line_key key,
				       size_t *slot)
{
	for (*slot = line_store_first_slot(&key);; *slot = (*slot + 1) % LINE_SLOTS) {
		uint32_t tagged = store->slots[*slot],
			 offset = tagged ^ line_key_hash(&key) % LINE_TAGS;
		if (!tagged)
			return 0;
		if (offset % LINE_TAGS)
			continue;
		const struct line_key *known = &line_store_at(store, offset)->key;
		if (known->from.start_and_taken == key.from.start_and_taken &&
		    known->from.block == key.from.block &&
		    known->to.start_and_taken == key.to.start_and_taken &&
		    known->to.block == key.to.block)
			return offset;
	}
}

#endif
