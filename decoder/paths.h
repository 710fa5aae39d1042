/*
 * Memoised walks. A path is the ranges that a few atom packets lead through from one block. Code
 * repeats, so most atoms are looked up as paths and not walked. Links between blocks never change,
 * so a path holds for every process and moment. One cache serves one thread.
 */
#ifndef DECODER_PATHS_H
#define DECODER_PATHS_H

#include "decoder/options.h"

enum {
	PATH_PACKETS = 7,     /* at most, so that they are found in one word */
	PATH_COPY_RANGES = 8, /* are copied at a time, so this many past the end may be read */
	PATH_MOST_RANGES = PATH_PACKETS * 24,
	PATH_TARGET_DUE = 1, /* no step is odd */
	PATH_SLOT_BITS = 16,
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
	int32_t step;     /* from its start to where it leads, or PATH_TARGET_DUE */
	uint64_t repeats; /* that the preview has not been told of */
	struct path_range ranges[];
};

/* A path at an address, in one view: all that the hot loop needs of it, in one cache line. */
struct recent_path {
	uint64_t address, packets;
	uint32_t view_id; /* 0 if the entry is empty */
	uint32_t place;
	uint32_t instructions : 24, count : 8;
	int32_t step;
};

/* Zeroed is empty. */
struct paths {
	struct recent_path recent[1 << PATH_RECENT_BITS];
	uint32_t slots[1 << PATH_SLOT_BITS]; /* a tag over a place in the store; 0 for none */
	uint8_t
	    seen[1 << PATH_SLOT_BITS]; /* a tag of the last walk that missed there, and how often */
	char *store;
	size_t size, count;
};

void paths_free(struct paths *);

/* Its place in the store, or 0. */
uint32_t paths_find(struct paths *, const struct block *first, uint64_t packets);

/* Tells of a walk that was not found. It becomes a path once it has been seen to repeat. */
void paths_offer(struct paths *, uint64_t packets, const struct range *, uint32_t count,
		 int64_t step);

/* Gives its ranges, as if it began at address 0. */
void path_expand(const struct path *, struct range *out);

bool paths_are_full(const struct paths *);

/* Reports the repeats to the preview, and forgets all paths. None may be in use. */
void paths_flush(struct paths *, const struct preview *, unsigned worker);

static inline struct path *paths_at(const struct paths *paths, uint32_t place)
{
	return (void *)(paths->store + place);
}

static inline struct recent_path *paths_recent(struct paths *paths, uint64_t address,
					       uint64_t packets)
{
	return &paths->recent[(address * 0x10001 + packets) * 0x9e3779b97f4a7c15 >>
			      (64 - PATH_RECENT_BITS)];
}

#endif
