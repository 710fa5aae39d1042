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

struct chooser {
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

void chooser_open(struct chooser *, struct timeline, int tid, struct locator *);

/* Adds the steps up to that moment, if the timeline ended before. */
void chooser_reach(struct chooser *, uint64_t moment);

/* Takes the first three fields, for a segment that ran between the moments. The caller then sets
 * its cells' misfits. */
struct choice *chooser_add(struct chooser *, struct choice, uint64_t since, uint64_t until);

/* Call when the misfits are set. Decides what it can. */
void chooser_settle(struct chooser *);

/* Decides the rest, and frees the chooser's memory. */
void chooser_close(struct chooser *, struct boundary);

static inline struct cell *chooser_cell(const struct chooser *chooser, const struct choice *choice,
					uint32_t step)
{
	return &chooser->cells.items[choice->cells + (step - choice->first)];
}

#endif
