/* A store of the blocks that have run. Thread-safe. */
#ifndef DECODER_BLOCKS_H
#define DECODER_BLOCKS_H

#include "decoder/open_sites.h"
#include "decoder/run.h"

enum {
	/* Longer straight code is cut into several blocks, which bounds what a lookup reads. */
	BLOCK_LONGEST = 1 << 16,
	BLOCK_MOST_STRAIGHT = 64, /* no program has more such blocks in a row */
};

/*
 * The part of an image that one region maps. Blocks and their links stay within a window, so they
 * hold for every process and moment that has the window.
 */
struct window {
	struct image *image;
	uint64_t start, end;              /* offsets */
	const open_site_list *open_sites; /* where its code breaks off; or NULL */
	const uint32_t *instruction;      /* all its code, if the window is of one such site */
	bool waits_traced;
	uint32_t id;
};

/* A block whose end the trace gives, not the code. */
struct block_shape {
	uint32_t size, instructions;
	enum waypoint_kind kind;
	bool conditional;
	enum isa isa;
	uint8_t last_size;
};

static inline struct waypoint block_waypoint(const struct block *block)
{
	return (struct waypoint){block->kind, block->conditional, block->displacement, false};
}

struct blocks;

/* One thread's way to the store. Zeroed, but for the first, is new. */
struct block_finder {
	struct blocks *blocks;
	uint32_t next, end; /* the ids that it has reserved for blocks that it adds */
};

struct blocks *blocks_new(void);
void blocks_free(struct blocks *);

const struct window *blocks_window(struct blocks *, struct window);

/* The window's code from the offset on. */
struct bytes window_code(const struct window *, uint64_t offset);

/* The A64 block that runs from the offset to the next waypoint; NULL if there is no code. */
struct block *blocks_find(struct block_finder *, const struct window *, uint64_t offset);

/* What blocks_find reads first. */
void blocks_prefetch(const struct blocks *, const struct window *, uint64_t offset);

/* NULL if the window does not hold that much code. */
struct block *blocks_find_shaped(struct block_finder *, const struct window *, uint64_t offset,
				 struct block_shape);

#endif
