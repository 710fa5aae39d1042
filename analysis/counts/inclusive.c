#include "analysis/counts/inclusive.h"

uint32_t inclusive_place(struct inclusive *inclusive, uint32_t number)
{
	if (number == INCLUSIVE_NO_ROW)
		return INCLUSIVE_NO_ROW;
	struct table_entry *place = table_insert(&inclusive->places, number, 0);
	if (!place->number) {
		vec_push(&inclusive->rows, (struct inclusive_row){.row = number});
		place->number = inclusive->rows.count;
	}
	return (uint32_t)place->number - 1;
}

void inclusive_enter(struct inclusive *inclusive, uint32_t number, const struct call_thread *thread,
		     const struct call *call)
{
	inclusive_enter_place(inclusive, inclusive_place(inclusive, number), thread, call);
}

void inclusive_add(struct inclusive *inclusive, uint32_t number, struct call_totals own)
{
	struct inclusive_row *row = inclusive_row_at(inclusive, inclusive_place(inclusive, number));
	if (!row->open)
		inclusive_sum(&row->total, own);
}

void inclusive_free(struct inclusive *inclusive)
{
	vec_free(&inclusive->rows);
	table_free(&inclusive->places);
	vec_free(&inclusive->frames);
}
