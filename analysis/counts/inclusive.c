#include "analysis/counts/inclusive.h"

static struct inclusive_row *find(struct inclusive *inclusive, uint32_t number)
{
	struct table_entry *place = table_insert(&inclusive->places, number, 0);
	if (!place->number) {
		vec_push(&inclusive->rows, (struct inclusive_row){.row = number});
		place->number = inclusive->rows.count;
	}
	struct inclusive_row *row = &inclusive->rows.items[place->number - 1];
	if (row->start != inclusive->starts) {
		row->start = inclusive->starts;
		row->at_start = row->total;
	}
	return row;
}

void inclusive_enter(struct inclusive *inclusive, uint32_t number, const struct call_thread *thread,
		     const struct call *call)
{
	inclusive->starts += call->kind == CALL_OPEN && !thread->depth;
	if (number == INCLUSIVE_NO_ROW) {
		vec_push(&inclusive->frames, INCLUSIVE_NO_ROW);
		return;
	}
	struct inclusive_row *row = find(inclusive, number);
	vec_push(&inclusive->frames, (uint32_t)(row - inclusive->rows.items));
	if (row->open++)
		return;
	row->since = call->entered;
	/* A revealed frame spans all that the row was given since the start. */
	if (call->kind == CALL_REVEALED)
		row->total = row->at_start;
}

void inclusive_leave(struct inclusive *inclusive, const struct call_thread *thread)
{
	uint32_t place = inclusive->frames.items[--inclusive->frames.count];
	struct inclusive_row *row =
	    place == INCLUSIVE_NO_ROW ? NULL : &inclusive->rows.items[place];
	if (row && !--row->open)
		inclusive_sum(&row->total, call_totals_between(row->since, thread->totals));
}

void inclusive_add(struct inclusive *inclusive, uint32_t number, struct call_totals own)
{
	struct inclusive_row *row = find(inclusive, number);
	if (!row->open)
		inclusive_sum(&row->total, own);
}

void inclusive_free(struct inclusive *inclusive)
{
	vec_free(&inclusive->rows);
	table_free(&inclusive->places);
	vec_free(&inclusive->frames);
}
