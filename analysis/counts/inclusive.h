/*
 * Inclusive totals of one thread's rows: what ran while a row was open, counted once however often
 * the row is on the stack. Zeroed is empty.
 */
#ifndef ANALYSIS_COUNTS_INCLUSIVE_H
#define ANALYSIS_COUNTS_INCLUSIVE_H

#include "analysis/stacks/callstack.h"

#define INCLUSIVE_NO_ROW UINT32_MAX

struct inclusive_row {
	uint32_t row;
	uint32_t open;               /* how many frames have it */
	struct call_totals since;    /* the thread's totals when the first of them entered */
	struct call_totals total;    /* of the frames that have left */
	struct call_totals at_start; /* total, when the stack last started from nothing */
	uint64_t start;              /* which start that was */
};

struct inclusive {
	VEC(struct inclusive_row) rows;
	struct table places;  /* by row: its place in rows, plus 1 */
	VEC(uint32_t) frames; /* places, or INCLUSIVE_NO_ROW */
	uint64_t starts;
};

/* As a struct call_sink hears of them. The number is a row's, or INCLUSIVE_NO_ROW. */
void inclusive_enter(struct inclusive *, uint32_t number, const struct call_thread *,
		     const struct call *);
void inclusive_leave(struct inclusive *, const struct call_thread *);

/* Adds what ran in the row itself, unless a frame that has the row already counts it. */
void inclusive_add(struct inclusive *, uint32_t number, struct call_totals);

void inclusive_free(struct inclusive *);

static inline void inclusive_sum(struct call_totals *sum, struct call_totals more)
{
	sum->instructions += more.instructions;
	sum->cycles += more.cycles;
}

#endif
