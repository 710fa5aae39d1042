/*
 * Gives each segment of one thread's trace a version. Versions only move forward, so this is a
 * cheapest path: a segment costs what it disagrees with, and a step costs how unlikely its place
 * is.
 */
#ifndef DECODER_VERSIONS_VERSION_SEARCH_H
#define DECODER_VERSIONS_VERSION_SEARCH_H

#include "decoder/versions/schedule.h"
#include "decoder/versions/timeline.h"

enum boundary_kind {
	BOUNDARY_NONE,   /* the thread ran on */
	BOUNDARY_KERNEL, /* an exception or a gap */
	BOUNDARY_AWAY,   /* the same, in which it may have run where it is not seen */
};

/* What lies between two segments. */
struct boundary {
	enum boundary_kind kind;
	int cpu;                     /* of the segment before, or -1 */
	uint64_t system_call_return; /* 0 if no system call ended that segment */
};

/* Of one segment. */
struct choice {
	struct schedule *schedule; /* which gets the outcome */
	uint64_t position;
	struct boundary before;
	uint32_t first, last; /* the steps that its bounds allow */
	bool cut_short;       /* they allow later ones too, which are not tried */
	size_t cells;         /* where its own start */
};

struct cell {
	uint64_t misfit, reach, finish; /* the cost of this choice, of all before, of all after */
};

struct version_search {
	int tid;
	struct locator *locator;
	struct timeline timeline; /* at the last step */
	VEC(struct step) steps;
	bool changes_anywhere; /* one of them may come at any instruction */
	VEC(struct choice) undecided;
	VEC(struct cell) cells;
	uint32_t decided; /* the step of the last segment that is */
	unsigned strikes; /* segments in a row that ruled out their first step, and fit another */
	struct schedule *entered; /* which got the last entry, or NULL */
	struct view entry;
};

enum {
	COST_NO_CODE = 1,     /* says little, but a version that fits is likelier */
	COST_WITHIN_TICK = 2, /* the segment would have had to fit into part of one tick */
	COST_DISAGREEMENT = 1 << 12,
};

void version_search_open(struct version_search *, struct timeline, int tid, struct locator *);

/* Adds the steps up to that moment, if the timeline ended before. */
void version_search_reach(struct version_search *, uint64_t moment);

/* Takes the first three fields, for a segment that ran between the moments. The caller then sets
 * its cells' misfits. */
struct choice *version_search_add(struct version_search *, struct choice, uint64_t since,
				  uint64_t until);

/* Call when the misfits are set. Decides what it can. */
void version_search_settle(struct version_search *);

/* Decides the rest, and frees the version search's memory. */
void version_search_close(struct version_search *, struct boundary);

static inline struct cell *version_search_cell(const struct version_search *version_search,
					       const struct choice *choice, uint32_t step)
{
	return &version_search->cells.items[choice->cells + (step - choice->first)];
}

#endif
