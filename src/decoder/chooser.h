/*
 * Gives each segment of one thread's trace a version. Versions only move forward, so this is a
 * cheapest path: a segment costs what it disagrees with, and a step costs how unlikely its place
 * is.
 */
#ifndef DECODER_CHOOSER_H
#define DECODER_CHOOSER_H

#include "decoder/schedule.h"
#include "decoder/timeline.h"

/* What lies between two segments. */
struct boundary {
	enum {
		BOUNDARY_NONE,   /* the thread ran on */
		BOUNDARY_KERNEL, /* an exception or a gap */
		BOUNDARY_AWAY,   /* the thread left this CPU, or the piece begins or ends */
	} kind;
	uint64_t system_call_return; /* 0 if no system call ended the segment before */
};

struct segment {
	uint64_t position;
	struct boundary before;
	uint32_t first, last; /* the steps that its bounds allow */
	size_t cells;         /* where its own start */
};

struct cell {
	uint64_t misfit, reach, finish; /* the cost of this choice, of all before, of all after */
};

struct chooser {
	int tid;
	struct schedule *schedule;
	struct locator *locator;
	VEC(struct step) steps;
	VEC(struct segment) undecided;
	VEC(struct cell) cells;
	uint32_t decided; /* the step of the last segment that is */
	bool has_entry;
	struct view entry; /* the last one put into the schedule */
};

enum {
	COST_NO_CODE = 1,     /* says little, but a version that fits is likelier */
	COST_WITHIN_TICK = 2, /* the segment would have had to fit into part of one tick */
	COST_DISAGREEMENT = 1 << 12,
};

void chooser_open(struct chooser *, struct timeline, int tid, struct schedule *, struct locator *);

/* Adds a segment that ran between the moments. The caller then sets its cells' misfits. */
struct segment *chooser_add(struct chooser *, uint64_t position, struct boundary, uint64_t since,
			    uint64_t until);

/* Call when the misfits are set. Decides what it can. */
void chooser_settle(struct chooser *);

/* Decides the rest, and frees the chooser's memory. */
void chooser_close(struct chooser *, struct boundary);

static inline struct cell *chooser_cell(const struct chooser *chooser,
					const struct segment *segment, uint32_t step)
{
	return &chooser->cells.items[segment->cells + (step - segment->first)];
}

#endif
