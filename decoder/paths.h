/*
 * Memoised walks. A path is the ranges that a few atom packets lead through from one block. Code
 * repeats, so most atoms are looked up as paths and not walked. Links between blocks never change,
 * so a path holds for every process and moment. Threads share a store of paths, and each has
 * its own table of the recent ones.
 */
#ifndef DECODER_PATHS_H
#define DECODER_PATHS_H

#include <pthread.h>

#include "decoder/run.h"

enum {
	PATH_PACKETS = 7,     /* at most, so that they are found in one word */
	PATH_COPY_RANGES = 8, /* are copied at a time */
	PATH_MOST_RANGES = PATH_PACKETS * 24,
	PATH_NUMBERS = 1 << 16,
};

/* Above the packets' bytes: the path ends in an indirect branch, whose target the trace gives. */
#define PATH_ADDRESS_FOLLOWS (UINT64_C(1) << 63)

/* A range as distances from the path's first, so that twice as many stay in the core's cache. */
struct path_range {
	int32_t block, start_and_taken;
};

/* The counts lie so that the hot loop can add both at once. */
struct path_ref {
	uint32_t count : 8;  /* of its ranges */
	uint32_t place : 24; /* in the store */
	uint16_t instructions;
	uint16_t number; /* counts from 0 in each store, to keep something by */
};

struct path {
	const struct block *first;
	uint64_t packets;
	struct path_ref ref;
	int32_t step; /* from its start to where it leads, unless an address follows */
	_Alignas(8) struct path_range ranges[];
};

/* A path in a batch. */
struct path_use {
	uint64_t address;
	struct path_ref path;
	uint32_t start; /* among the batch's ranges */
};

/* Packets at an address, in one view. */
struct path_key {
	uint64_t address, packets;
	uint32_t view_id;
	uint32_t recent_place;
};

/* All that the hot loop needs of a path. Two share a cache line, and each may be in either place.
 */
struct recent_path {
	uint64_t address, packets;
	uint32_t view_id; /* 0 if the entry is empty */
	int32_t step;
	struct path_ref path;
};

struct recent_paths {
	struct recent_path *entries;
	uint32_t mask; /* of their places, which are in bytes */
};

/* Paths lie here, and stay as they are for as long as it has a holder. Thread-safe. */
struct path_store;

/* Gives all threads one store, and a new one when that is full. */
struct path_source {
	pthread_mutex_t lock;
	struct path_store *current;
	unsigned recent_bits;
};

/* The tables are made to suit that many bytes of trace, since a short run pays to clear them. */
struct path_source *path_source_new(uint64_t trace_size);
void path_source_free(struct path_source *);

/* One thread's. */
struct paths {
	struct recent_paths recent;
	struct path_source *source;
	struct path_store *store;
};

void paths_open(struct paths *, struct path_source *);
void paths_free(struct paths *);

/* If these two find the path, it is then at the key's place among the recent ones. */
bool paths_recall(struct paths *, struct path_key);
bool paths_find(struct paths *, const struct block *first, struct path_key);

/* What paths_find reads first, and what it reads next. */
void paths_prefetch_slot(const struct paths *, uint64_t address, uint64_t packets);
void paths_prefetch_path(const struct paths *, uint64_t address, uint64_t packets);

/* Tells of a walk that was not found. It becomes a path once it has been seen to repeat. */
void paths_offer(struct paths *, uint64_t packets, const struct range *, uint32_t count,
		 int64_t step);

static inline const struct block *path_block(const struct path *path, unsigned index)
{
	return (const void *)((const char *)path->first + path->ranges[index].block);
}

/* `first` is the path's first block, at its address. */
static inline struct range path_range_from(struct range first, struct path_range range)
{
	return (struct range){(const void *)((const char *)first.block + range.block),
			      first.start_and_taken + (uint64_t)range.start_and_taken};
}

/* Gives its ranges, from that address on. */
void path_expand(const struct path *, uint64_t address, struct range *out);

/* Fills in their ranges, and may write PATH_COPY_RANGES past the last. */
void path_uses_fill(struct path_store *, const struct path_use *use, const struct path_use *end,
		    struct range *ranges);

/* The first of the uses whose ranges begin at `start` or later, or `end`. */
const struct path_use *path_uses_from(const struct path_use *first, const struct path_use *end,
				      size_t start);

struct path_store *path_store_hold(struct path_store *);

/* Takes NULL. */
void path_store_release(struct path_store *);

/* The numbers of the paths so far are below it. */
size_t paths_count(const struct paths *);

bool paths_are_full(const struct paths *);

/* The path after that one; the first after NULL; NULL after the last. */
const struct path *paths_next(const struct paths *, const struct path *);

/* Leaves a store that is full for the source's next. */
void paths_renew(struct paths *);
void paths_clear_recent(struct paths *);

static inline struct path *path_at(struct path_store *store, uint32_t place)
{
	return (void *)((char *)store + place);
}

/*
 * The context must be known from the trace alone, so that the entry can be fetched ahead. It is the
 * path's address if the trace gave that, else the last one that it gave and the packets before.
 */
static inline uint32_t recent_path_place(struct recent_paths recent, uint64_t context,
					 uint64_t packets)
{
	return (uint32_t)((context + packets) * 0x9e3779b97f4a7c15 >> 43) & recent.mask;
}

static inline struct recent_path *recent_path_at(struct recent_paths recent, uint32_t place)
{
	return (void *)((char *)recent.entries + place);
}

static inline bool recent_path_is(const struct recent_path *recent, uint64_t address,
				  uint64_t packets, uint32_t view_id)
{
	return recent->address == address && recent->packets == packets &&
	       recent->view_id == view_id;
}

#endif
