/* From an address to the code that was there. One locator serves one thread, and caches. */
#ifndef DECODER_LOCATOR_H
#define DECODER_LOCATOR_H

#include "base/table.h"
#include "decoder/blocks.h"
#include "decoder/paths.h"

/* A thread and a moment: together they say which code was live. */
struct version {
	const struct thread_state *thread_state;
	uint64_t moment;
};

/* The versions that the evidence allows, earliest to latest. Mostly there is one. */
struct view {
	struct version first, last;
	const struct version *between;
	uint32_t between_count;
	bool any_between; /* and not only those listed */
	bool in_guest;    /* none of the host's code applies */
	bool guessed;     /* no record says for sure that it was this thread */
};

/* Why an address has no code. */
struct absence {
	enum loss_cause cause;
	struct image *image; /* or NULL */
};

/* A window, and the addresses at which the view has it. */
struct placement {
	uint64_t start, end;
	const struct window *window;
	uint32_t view_id;
};

struct located {
	uint64_t address;
	struct block *block;
	uint32_t view_id;
};

enum {
	LOCATOR_CACHE_BITS = 13,
	LOCATOR_PLACEMENTS = 16,
};

struct locator {
	/*
	 * For the lower and the upper half of the addresses. Views that give the same code there
	 * share one, so the kernel's code stays cached across processes. Never 0.
	 */
	uint32_t view_ids[2];
	struct view view;
	bool waits_traced;
	uint64_t stable_until; /* no region found since locator_try is replaced before this */

	const struct open_sites *open_sites; /* or NULL */
	struct trace_place place;            /* at which their keys are looked up */
	struct placement open_site;          /* the last one that was; it is never cached */

	struct block_finder finder;
	const struct space *kernel;
	struct table known_ids;
	uint32_t last_view_id;
	unsigned next_placement;
	struct placement placements[LOCATOR_PLACEMENTS];
	struct located cache[1 << LOCATOR_CACHE_BITS];
	struct paths paths;
};

struct locator *locator_new(struct blocks *, struct path_source *, const struct history *);
void locator_free(struct locator *);

void locator_look_through(struct locator *, struct view, bool waits_traced);

/* The same, with nothing remembered, so that stable_until covers every lookup from here on. */
void locator_try(struct locator *, struct version, bool waits_traced);

/* NULL if there is no code at the address. Valid until the next lookup. */
const struct placement *locator_place(struct locator *, uint64_t address, struct absence *);

/* The site at the address, if its instruction depends on the time or is not known; else NULL. */
const struct open_site *locator_open_site(struct locator *, uint64_t address);

/* The A64 block that starts at the address, or NULL. */
struct block *locator_block(struct locator *, uint64_t address, struct absence *);
struct block *locator_shaped_block(struct locator *, uint64_t address, struct block_shape,
				   struct absence *);

/* What locator_block reads after its cache slot. It loads no file. */
void locator_prefetch_block(struct locator *, uint64_t address);

static inline uint32_t locator_view_id(const struct locator *locator, uint64_t address)
{
	return locator->view_ids[address >> 63];
}

static inline uint64_t placement_offset(const struct placement *placement, uint64_t address)
{
	return placement->window->start + (address - placement->start);
}

static inline struct located *locator_cache_slot(struct locator *locator, uint64_t address)
{
	return &locator->cache[address * 0x9e3779b97f4a7c15 >> (64 - LOCATOR_CACHE_BITS)];
}

#endif
