/*
 * Inclusive totals of one thread's rows: what ran while a row was open, counted once however often
 * the row is on the stack. Zeroed is empty.
 */
#ifndef ANALYSIS_COUNTS_INCLUSIVE_H
#define ANALYSIS_COUNTS_INCLUSIVE_H

#include "analysis/stacks/closed_calls.h"

#define INCLUSIVE_NO_ROW UINT32_MAX

struct inclusive_row {
	uint32_t row;
	uint32_t open;               /* how many frames have it */
	struct call_totals since;    /* the thread's totals when the first of them entered */
	struct call_totals total;    /* of the frames that have left */
	struct call_totals at_start; /* total, when the stack last started from nothing */
	uint64_t start;              /* which start that was */
	uint64_t covered;            /* see inclusive_add_closed */
};

struct inclusive {
	VEC(struct inclusive_row) rows;

	/* A hash index of their places, plus 1. Threads can be many, so it is kept small. */
	VEC(uint32_t) slots;
	VEC(uint32_t) frames; /* places, or INCLUSIVE_NO_ROW */
	uint64_t starts;
	uint64_t closed_lists; /* how many have been added, in the upper half */
};

/* As a struct call_sink hears of it. The number is a row's, or INCLUSIVE_NO_ROW. */
void inclusive_enter(struct inclusive *, uint32_t number, const struct call_thread *,
		     const struct call *);

/* Where the thread keeps that row, for a caller that can remember it; or INCLUSIVE_NO_ROW. */
uint32_t inclusive_place(struct inclusive *, uint32_t number);

/* Adds what ran in the row itself, unless a frame that has the row already counts it. */
void inclusive_add(struct inclusive *, uint32_t number, struct call_totals);

void inclusive_free(struct inclusive *);

static inline void inclusive_sum(struct call_totals *sum, struct call_totals more)
{
	sum->instructions += more.instructions;
	sum->cycles += more.cycles;
}

static inline struct inclusive_row *inclusive_row_at(struct inclusive *inclusive, uint32_t place)
{
	struct inclusive_row *row = &inclusive->rows.items[place];
	if (row->start != inclusive->starts) {
		row->start = inclusive->starts;
		row->at_start = row->total;
	}
	return row;
}

static inline void inclusive_enter_place(struct inclusive *inclusive, uint32_t place,
					 const struct call_thread *thread, const struct call *call)
{
	inclusive->starts += call->kind == CALL_OPEN && !thread->depth;
	vec_push(&inclusive->frames, place);
	if (place == INCLUSIVE_NO_ROW)
		return;
	struct inclusive_row *row = inclusive_row_at(inclusive, place);
	if (row->open++)
		return;
	row->since = call->entered;
	/* A revealed frame spans all that the row was given since the start. */
	if (call->kind == CALL_REVEALED)
		row->total = row->at_start;
}

static inline void inclusive_leave(struct inclusive *inclusive, const struct call_thread *thread)
{
	uint32_t place = inclusive->frames.items[--inclusive->frames.count];
	struct inclusive_row *row =
	    place == INCLUSIVE_NO_ROW ? NULL : &inclusive->rows.items[place];
	if (row && !--row->open)
		inclusive_sum(&row->total, call_totals_between(row->since, thread->totals));
}

/* Call it before each struct closed_calls. */
static inline void inclusive_begin_closed(struct inclusive *inclusive)
{
	inclusive->closed_lists += UINT64_C(1) << 32;
}

/* A call counts unless it starts within the last that did. That end grows from list to list. */
static inline void inclusive_add_closed(struct inclusive *inclusive, uint32_t place,
					const struct closed_call *call)
{
	if (place == INCLUSIVE_NO_ROW)
		return;
	struct inclusive_row *row = inclusive_row_at(inclusive, place);
	bool counts = !row->open & ((inclusive->closed_lists | call->start) >= row->covered);
	row->total.instructions += (call->end - call->start) & -(uint32_t)counts;
	row->covered = MAX(row->covered, inclusive->closed_lists | call->end);
}

#endif
