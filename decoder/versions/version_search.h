/*
 * A Viterbi search over code versions, which gives each segment of one thread's trace a version.
 *
 * The states are the steps of the thread's timeline, and a path through them only moves forward. A
 * segment costs what the trace contradicts in a version, and a transition costs how unlikely it is
 * at that place. The search runs both forward and backward, so that it finds every version that
 * lies on a cheapest path: where several do, the view lists them all.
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

/* A column of the trellis: one segment, and the steps that it may have run under. */
struct choice {
	struct schedule *schedule; /* which gets the outcome */
	uint64_t position;
	struct boundary before;
	uint32_t first, last; /* the steps that its bounds allow */
	bool cut_short;       /* they allow later ones too, which are not tried */
	size_t cells;         /* the index of its first cell */
};

struct cell {
	uint64_t misfit;            /* the cost of this segment under this step */
	uint64_t forward, backward; /* the least cost of all segments before, and after */
};

struct version_search {
	int tid;
	struct locator *locator;
	struct timeline timeline; /* at the last step */
	VEC(struct step) steps;
	bool changes_anywhere; /* one of them may come at any instruction */
	VEC(struct choice) undecided;
	VEC(struct cell) cells;
	uint32_t decided; /* the step of the last decided segment */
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

/*
 * Adds a segment that ran between the moments. The caller gives the choice's first three fields,
 * and then sets its cells' misfits.
 */
struct choice *version_search_add(struct version_search *, struct choice, uint64_t since,
				  uint64_t until);

/* Call when the misfits are set. Decides what it can. */
void version_search_settle(struct version_search *);

/* Decides the rest, and frees the version search's memory. */
void version_search_close(struct version_search *, struct boundary);

static inline struct cell *version_search_cell(const struct version_search *search,
					       const struct choice *choice, uint32_t step)
{
	return &search->cells.items[choice->cells + (step - choice->first)];
}

#endif
