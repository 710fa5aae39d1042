#include "decoder/blocks.h"

#include <pthread.h>

#include "base/arena.h"
#include "base/table.h"

enum {
	FIRST_INDEX_BITS = 13,
	BLOCKS_PER_SLAB = 256,
	CACHE_LINE = 64,
};

/* Read without the lock. A full index is replaced, and stays readable until the end. */
struct index {
	unsigned bits;
	struct block *_Atomic slots[];
};

struct blocks {
	struct index *_Atomic index;
	pthread_mutex_t lock; /* for adding, and for all below */
	uint32_t count;
	struct block *slab;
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

static struct block *_Atomic *slot_for(struct index *index, struct key key, struct block **found)
{
	uint64_t hash = (key.offset + ((uint64_t)key.window << 32) + ((uint64_t)key.size << 44)) *
			0x9e3779b97f4a7c15;
	for (size_t at = hash >> (64 - index->bits);; at++) {
		struct block *_Atomic *slot = &index->slots[at & (((size_t)1 << index->bits) - 1)];
		*found = *slot;
		if (!*found)
			return slot;
		struct key other = key_of(*found);
		if (other.offset == key.offset && other.window == key.window &&
		    other.size == key.size && other.isa == key.isa && other.kind == key.kind)
			return slot;
	}
}

static void replace_index(struct blocks *blocks, unsigned bits)
{
	struct index *old = blocks->index;
	struct index *index =
	    arena_alloc(&blocks->arena, sizeof *index + (sizeof index->slots[0] << bits));
	index->bits = bits;
	for (size_t i = 0; old && i < (size_t)1 << old->bits; i++) {
		struct block *block = old->slots[i], *found;
		if (block)
			atomic_store_explicit(slot_for(index, key_of(block), &found), block,
					      memory_order_relaxed);
	}
	blocks->index = index;
}

/* Blocks are a cache line each, and are aligned to one. */
static struct block *allocate(struct blocks *blocks)
{
	if (blocks->count % BLOCKS_PER_SLAB == 0) {
		char *slab =
		    arena_alloc(&blocks->arena, (BLOCKS_PER_SLAB + 1) * sizeof(struct block));
		blocks->slab = (void *)(slab + (-(uintptr_t)slab & (CACHE_LINE - 1)));
	}
	return &blocks->slab[blocks->count % BLOCKS_PER_SLAB];
}

static struct block *add(struct blocks *blocks, const struct block *model)
{
	struct block *block;
	pthread_mutex_lock(&blocks->lock);
	struct index *index = blocks->index;
	struct block *_Atomic *slot = slot_for(index, key_of(model), &block);
	if (!block) {
		block = memcpy(allocate(blocks), model, sizeof *model);
		block->id = blocks->count++;
		atomic_store_explicit(slot, block, memory_order_release);
		if (blocks->count > (size_t)1 << (index->bits - 1))
			replace_index(blocks, index->bits + 2);
	}
	pthread_mutex_unlock(&blocks->lock);
	return block;
}

struct bytes window_code(const struct window *window, uint64_t offset)
{
	struct bytes code = image_code(window->image, offset);
	code.size = MIN(code.size, window->end - offset);
	return code;
}

struct block *blocks_find(struct blocks *blocks, const struct window *window, uint64_t offset)
{
	struct block *found;
	slot_for(blocks->index, (struct key){.offset = offset, .window = window->id}, &found);
	if (found)
		return found;

	struct bytes code = window_code(window, offset);
	struct waypoint waypoint = {.kind = WAYPOINT_NONE};
	uint32_t size = 0;
	for (; waypoint.kind == WAYPOINT_NONE && size + 4 <= MIN(code.size, BLOCK_LONGEST);
	     size += 4) {
		uint32_t instruction;
		memcpy(&instruction, code.data + size, sizeof instruction);
		waypoint = waypoint_classify(instruction, window->waits_traced);
	}
	if (!size)
		return NULL;
	return add(blocks, &(struct block){.offset = offset,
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

struct block *blocks_find_shaped(struct blocks *blocks, const struct window *window,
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
	struct block *found;
	slot_for(blocks->index, key_of(&model), &found);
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
	return add(blocks, &model);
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
		    window->end == wanted.end && window->waits_traced == wanted.waits_traced)
			break;
	}
	pthread_mutex_unlock(&blocks->lock);
	return window;
}

struct blocks *blocks_new(void)
{
	struct blocks *blocks = memory_zeroed(1, sizeof *blocks);
	pthread_mutex_init(&blocks->lock, NULL);
	replace_index(blocks, FIRST_INDEX_BITS);
	return blocks;
}

void blocks_free(struct blocks *blocks)
{
	table_free(&blocks->windows);
	arena_free(&blocks->arena);
	pthread_mutex_destroy(&blocks->lock);
	free(blocks);
}
