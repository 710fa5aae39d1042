/*
 * A Viterbi search over code versions, which gives each segment of one thread's trace a version.
 *
 * The states are the steps of the thread's timeline, and a path through them only moves forward. A
 * segment costs what the trace contradicts in a version, and a transition costs how unlikely it is
 * at that place. The search runs both forward and backward, so that it finds every version that
 * lies on a cheapest path: where several do, the view lists them all. A beam keeps the work for
 * each segment bounded.
 */
#ifndef DECODER_VERSIONS_VERSION_SEARCH_H
#define DECODER_VERSIONS_VERSION_SEARCH_H

#include "decoder/versions/resumption.h"
#include "decoder/versions/schedule.h"

/* A column of the trellis: one segment, and the steps that it may have run under. */
struct choice {
	struct schedule *schedule; /* which gets the outcome */
	uint64_t position;
	struct boundary before;
	bool in_kernel;

	uint32_t first, last; /* the steps that its bounds and the beam allow */
	bool cut_short;       /* the bounds allow other code too, which is not tried */
	uint64_t stop;        /* see transition_stop */
	bool same_code;       /* all of its steps have the same code where it ran */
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
	bool switches;         /* they pass from thread to thread */
	bool stamped;          /* timestamps bound its segments */

	/* The beam runs from `floor` to past `best`, and on to `novel`. */
	uint32_t floor;         /* steps before it are out of the running */
	uint32_t best;          /* the first of the cheapest so far */
	uint32_t novel;         /* the last that brings in what no step since `best` has */
	struct table last_like; /* from what a step brings in to the last such step */

	VEC(struct choice) columns; /* the undecided, after the last that was decided */
	VEC(struct cell) cells;
	size_t decided;                /* how many of the columns are: 0 or 1 */
	struct resumption *resumption; /* NULL unless it switches */
	struct schedule *entered;      /* which got the last entry, or NULL */
	struct view entry;
};

void version_search_open(struct version_search *, struct timeline, int tid, struct locator *);

/* Adds the steps up to that moment, if the timeline ended before. */
void version_search_reach(struct version_search *, uint64_t moment);

/*
 * Adds a segment that ran between the moments. The caller gives the choice's first four fields,
 * and then sets its cells' misfits, same_code and stop.
 */
struct choice *version_search_add(struct version_search *, struct choice, uint64_t since,
				  uint64_t until);

/* Call when the misfits are set. Decides what it can. */
void version_search_settle(struct version_search *);

/* Decides the rest, and frees the search's memory. */
void version_search_close(struct version_search *, struct boundary);

static inline struct cell *version_search_cell(const struct version_search *search,
					       const struct choice *choice, uint32_t step)
{
	return &search->cells.items[choice->cells + (step - choice->first)];
}

#endif
