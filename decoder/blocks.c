#include "decoder/blocks.h"

#include <pthread.h>

#include "base/arena.h"
#include "base/spin.h"
#include "base/table.h"

enum {
	FIRST_INDEX_BITS = 15,
	/*
	 * A path needs its blocks within 2 GiB of each other, and a host's malloc may give each
	 * thread memory far from the others'. So a slab holds all the blocks of most traces.
	 */
	BLOCKS_PER_SLAB = 1 << 16,
	RESERVED_BLOCKS = 64, /* by a thread at a time, so that it seldom takes the lock */
	CACHE_LINE = 64,
	STRIDE = 1024,
};

/*
 * Read and added to without the lock. A full index is replaced, and stays readable until the end. A
 * slot holds a block's number from 1, under the top half of its hash, so that a probe reads no
 * other block.
 */
struct index {
	unsigned bits;
	struct block **slabs;
	struct index *older;
	_Atomic uint64_t slots[];
};

/* In place of an empty slot, in an index that is being replaced. It has no number. */
#define SLOT_CLOSED (UINT64_C(1) << 32)

struct blocks {
	struct index *_Atomic index;
	char apart[CACHE_LINE]; /* so that adding does not slow down the readers of the above */
	pthread_mutex_t lock;   /* for replacing the index, and for all below */
	uint32_t reserved;
	struct table windows;
	struct arena arena;
};

/* What tells two blocks apart. A size of 0 stands for the block that ends by itself. */
struct key {
	uint64_t offset;
	uint32_t window, size;
	uint8_t isa, kind;
};

static struct key key_of(const struct block *block)
{
	return (struct key){block->offset, block->window, block->shaped ? block->size : 0,
			    block->isa, block->shaped ? block->kind : 0};
}

static uint64_t tag_of(struct key key)
{
	uint64_t mixed = key.offset + ((uint64_t)key.window << 32) + ((uint64_t)key.size << 44);
	return mixed * 0x9e3779b97f4a7c15 & ~(uint64_t)UINT32_MAX;
}

static size_t capacity(const struct index *index)
{
	return (size_t)1 << index->bits;
}

static size_t most_slabs(const struct index *index)
{
	return capacity(index) / BLOCKS_PER_SLAB + 1;
}

static struct block *block_at(const struct index *index, uint32_t number)
{
	return &index->slabs[number / BLOCKS_PER_SLAB][number % BLOCKS_PER_SLAB];
}

/* Without the block, `*end` is the slot at which the search ended: an empty or a closed one. */
static inline struct block *look_up(struct index *index, struct key key, _Atomic uint64_t **end)
{
	uint64_t tag = tag_of(key);
	for (size_t at = tag >> (64 - index->bits);; at++) {
		*end = &index->slots[at % capacity(index)];
		uint64_t slot = **end;
		if (!(uint32_t)slot)
			return NULL;
		if ((slot ^ tag) >> 32)
			continue;
		struct block *block = block_at(index, (uint32_t)slot - 1);
		struct key other = key_of(block);
		if (other.offset == key.offset && other.window == key.window &&
		    other.size == key.size && other.isa == key.isa && other.kind == key.kind)
			return block;
	}
}

static struct block *known_block(const struct blocks *blocks, struct key key)
{
	_Atomic uint64_t *end;
	return look_up(blocks->index, key, &end);
}

void blocks_prefetch(const struct blocks *blocks, const struct window *window, uint64_t offset)
{
	const struct index *index = blocks->index;
	uint64_t tag = tag_of((struct key){.offset = offset, .window = window->id});
	__builtin_prefetch((const void *)&index->slots[tag >> (64 - index->bits)]);
}

static void fill_slot(struct index *index, uint64_t slot)
{
	size_t at = slot >> (64 - index->bits);
	while (atomic_load_explicit(&index->slots[at % capacity(index)], memory_order_relaxed))
		at++;
	atomic_store_explicit(&index->slots[at % capacity(index)], slot, memory_order_relaxed);
}

static void replace_index(struct blocks *blocks, unsigned bits)
{
	struct index *old = blocks->index;
	struct index *index = memory_cleared(1, sizeof *index + (sizeof index->slots[0] << bits));
	index->older = old;
	index->bits = bits;
	index->slabs = arena_alloc(&blocks->arena, most_slabs(index) * sizeof(struct block *));
	for (size_t i = 0; old && i < capacity(old); i++) {
		uint64_t slot = old->slots[i];
		if (slot || !atomic_compare_exchange_strong(&old->slots[i], &slot, SLOT_CLOSED))
			fill_slot(index, slot);
	}
	if (old)
		memcpy(index->slabs, old->slabs, most_slabs(old) * sizeof(struct block *));
	blocks->index = index;
}

/* Blocks are a cache line each, and are aligned to one. It is untouched until used. */
static struct block *new_slab(void)
{
	return memory_aligned(CACHE_LINE, BLOCKS_PER_SLAB * sizeof(struct block));
}

static void reserve(struct block_finder *finder)
{
	struct blocks *blocks = finder->blocks;
	pthread_mutex_lock(&blocks->lock);
	struct index *index = blocks->index;
	finder->next = blocks->reserved;
	finder->end = blocks->reserved += RESERVED_BLOCKS;
	if (finder->next % BLOCKS_PER_SLAB == 0)
		index->slabs[finder->next / BLOCKS_PER_SLAB] = new_slab();
	if (blocks->reserved > capacity(index) / 8 * 5)
		replace_index(blocks, index->bits + 1);
	pthread_mutex_unlock(&blocks->lock);
}

/* Gives another thread's block, if that came first. */
static struct block *add(struct block_finder *finder, const struct block *model)
{
	struct blocks *blocks = finder->blocks;
	if (finder->next == finder->end)
		reserve(finder);
	struct block *own = memcpy(block_at(blocks->index, finder->next), model, sizeof *model);
	own->id = finder->next;
	for (struct key key = key_of(model);;) {
		_Atomic uint64_t *end;
		struct block *found = look_up(blocks->index, key, &end);
		if (found)
			return found;
		uint64_t slot = 0;
		if (atomic_compare_exchange_strong(end, &slot, tag_of(key) | (own->id + 1)))
			break;
		if (slot == SLOT_CLOSED) { /* the new index is there once the lock is free */
			pthread_mutex_lock(&blocks->lock);
			pthread_mutex_unlock(&blocks->lock);
		}
	}
	finder->next++;
	return own;
}

struct bytes window_code(const struct window *window, uint64_t offset)
{
	if (window->instruction)
		return (struct bytes){(const uint8_t *)window->instruction, sizeof(uint32_t)};
	const struct open_site *site =
	    window->open_sites ? open_sites_next(window->open_sites, offset) : NULL;
	struct bytes code = image_code(window->image, offset);
	code.size = MIN(code.size, MIN(window->end, site ? site->offset : UINT64_MAX) - offset);
	return code;
}

/* Reads on from that size, up to a waypoint or to `most`. */
static struct waypoint scan(const struct window *window, const uint8_t *code, size_t most,
			    uint32_t *size)
{
	struct waypoint waypoint = {.kind = WAYPOINT_NONE};
	for (; waypoint.kind == WAYPOINT_NONE && *size + 4 <= most; *size += 4) {
		uint32_t instruction;
		memcpy(&instruction, code + *size, sizeof instruction);
		waypoint = waypoint_classify(instruction, window->waits_traced);
	}
	return waypoint;
}

/* NOLINTNEXTLINE(misc-no-recursion): a block at a stride asks for no other */
struct block *blocks_find(struct block_finder *finder, const struct window *window, uint64_t offset)
{
	struct block *found =
	    known_block(finder->blocks, (struct key){.offset = offset, .window = window->id});
	if (found)
		return found;

	/* Long blocks learn their end from the one at a stride, so that it is sought only once. */
	struct bytes code = window_code(window, offset);
	size_t most = MIN(code.size, BLOCK_LONGEST) & ~(size_t)3;
	size_t near = offset % STRIDE < 4 ? most : 2 * STRIDE - (offset % STRIDE & ~(size_t)3);
	uint32_t size = 0;
	struct waypoint waypoint = scan(window, code.data, MIN(near, most), &size);
	if (waypoint.kind == WAYPOINT_NONE && size < most) {
		const struct block *rest = blocks_find(finder, window, offset + size);
		size = rest ? (uint32_t)MIN(size + rest->size, most) - 4 : size;
		waypoint = scan(window, code.data, most, &size);
	}
	if (!size)
		return NULL;
	return add(finder, &(struct block){.offset = offset,
					   .instructions = size / 4,
					   .kind = (uint8_t)waypoint.kind,
					   .conditional = waypoint.conditional,
					   .isa = ISA_A64,
					   .last_size = 4,
					   .size = size,
					   .image = window->image,
					   .code = code.data,
					   .displacement = waypoint.displacement,
					   .window = window->id});
}

struct block *blocks_find_shaped(struct block_finder *finder, const struct window *window,
				 uint64_t offset, struct block_shape shape)
{
	struct block model = {.offset = offset,
			      .instructions = shape.instructions,
			      .kind = (uint8_t)shape.kind,
			      .conditional = shape.conditional,
			      .shaped = true,
			      .isa = (uint8_t)shape.isa,
			      .last_size = shape.last_size,
			      .size = shape.size,
			      .image = window->image,
			      .window = window->id};
	struct block *found = known_block(finder->blocks, key_of(&model));
	if (found)
		return found;

	struct bytes code = window_code(window, offset);
	if (code.size < shape.size || shape.size < shape.last_size || !shape.last_size)
		return NULL;
	model.code = code.data;
	if (shape.isa == ISA_A64 && shape.last_size == 4) {
		uint32_t last;
		memcpy(&last, code.data + shape.size - 4, sizeof last);
		model.displacement = waypoint_classify(last, false).displacement;
	}
	return add(finder, &model);
}

const struct window *blocks_window(struct blocks *blocks, struct window wanted)
{
	uint64_t fields[] = {image_index(wanted.image), wanted.start, wanted.end,
			     wanted.waits_traced};
	uint64_t hash = table_hash(fields, sizeof fields);
	const struct window *window;
	pthread_mutex_lock(&blocks->lock);
	for (uint64_t twin = 0;; twin++) {
		struct table_entry *entry = table_insert(&blocks->windows, hash, twin);
		if (!entry->pointer) {
			wanted.id = (uint32_t)blocks->windows.count;
			entry->pointer = arena_copy(&blocks->arena, &wanted, sizeof wanted);
		}
		window = entry->pointer;
		if (window->image == wanted.image && window->start == wanted.start &&
		    window->end == wanted.end && window->waits_traced == wanted.waits_traced &&
		    window->open_sites == wanted.open_sites &&
		    window->instruction == wanted.instruction)
			break;
	}
	pthread_mutex_unlock(&blocks->lock);
	return window;
}

struct blocks *blocks_new(void)
{
	struct blocks *blocks = memory_zeroed(1, sizeof *blocks);
	spin_lock_init(&blocks->lock);
	replace_index(blocks, FIRST_INDEX_BITS);
	return blocks;
}

void blocks_free(struct blocks *blocks)
{
	const struct index *newest = blocks->index;
	for (size_t i = 0; i < most_slabs(newest); i++)
		free(newest->slabs[i]);
	for (struct index *index = blocks->index, *older; index; index = older) {
		older = index->older;
		free(index);
	}
	table_free(&blocks->windows);
	arena_free(&blocks->arena);
	pthread_mutex_destroy(&blocks->lock);
	free(blocks);
}
