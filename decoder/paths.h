/*
 * Memoised walks. A path is the ranges that a few atom packets lead through from one block. Code
 * repeats, so most atoms are looked up as paths and not walked. Links between blocks never change,
 * so a path holds for every process and moment. One cache serves one thread.
 */
#ifndef DECODER_PATHS_H
#define DECODER_PATHS_H

#include "decoder/run.h"

enum {
	PATH_PACKETS = 7,     /* at most, so that they are found in one word */
	PATH_COPY_RANGES = 8, /* are copied at a time, so this many past the end may be read */
	PATH_MOST_RANGES = PATH_PACKETS * 24,
	PATH_TARGET_DUE = 1, /* no step is odd */
	PATH_SLOT_BITS = 17,
	PATH_RECENT_BITS = 14,
};

/* A range as distances from the path's first, so that twice as many stay in the core's cache. */
struct path_range {
	int32_t block, start_and_taken;
};

struct path {
	const struct block *first;
	uint64_t packets; /* their bytes */
	uint32_t instructions : 24, count : 8;
	int32_t step; /* from its start to where it leads, or PATH_TARGET_DUE */
	struct path_range ranges[];
};

struct path_ref {
	uint32_t count : 8;  /* of its ranges */
	uint32_t place : 24; /* in the store */
};

/* A path in a batch. */
struct path_use {
	struct path_ref path;
	uint32_t start; /* among the batch's ranges */
	uint64_t address;
};

/* A path at an address, in one view: all that the hot loop needs of it, in one cache line. */
struct recent_path {
	uint64_t address, packets;
	uint32_t view_id; /* 0 if the entry is empty */
	struct path_ref path;
	uint32_t instructions;
	int32_t step;
};

/* Paths lie here, and stay as they are for as long as it has a holder. Any thread may let go. */
struct path_store {
	_Atomic uint32_t holders;
};

/* Zeroed is empty. */
struct paths {
	struct recent_path recent[1 << PATH_RECENT_BITS];
	uint32_t slots[1 << PATH_SLOT_BITS]; /* a tag over a place in the store; 0 for none */
	uint8_t
	    seen[1 << PATH_SLOT_BITS]; /* a tag of the last walk that missed there, and how often */
	struct path_store *store;      /* or NULL */
	size_t size, count;
};

void paths_free(struct paths *);

/* Its place in the store, or 0. */
uint32_t paths_find(struct paths *, const struct block *first, uint64_t packets);

/* Tells of a walk that was not found. It becomes a path once it has been seen to repeat. */
void paths_offer(struct paths *, uint64_t packets, const struct range *, uint32_t count,
		 int64_t step);

static inline const struct block *path_block(const struct path *path, unsigned index)
{
	return (const void *)((const char *)path->first + path->ranges[index].block);
}

/* Gives its ranges, from that address on. */
void path_expand(const struct path *, uint64_t address, struct range *out);

/* Both take NULL. */
struct path_store *path_store_hold(struct path_store *);
void path_store_release(struct path_store *);

bool paths_are_full(const struct paths *);

/* The place of the path after that one; of the first after 0; 0 after the last. */
uint32_t paths_next(const struct paths *, uint32_t place);

void paths_clear(struct paths *);

/* A small number for each path of a store, to keep something by. */
static inline size_t path_number(size_t place)
{
	return place / (sizeof(struct path) + sizeof(struct path_range));
}

static inline struct path *path_at(struct path_store *store, uint32_t place)
{
	return (void *)((char *)store + place);
}

static inline size_t paths_recent_index(uint64_t address, uint64_t packets)
{
	return (address + packets) * 0x9e3779b97f4a7c15 >> (64 - PATH_RECENT_BITS);
}

#endif
