#include "analysis/counts/inclusive.h"

/* The one that has the row, else the empty one where it would be. */
static uint32_t *slot_of(const struct inclusive *inclusive, uint32_t number)
{
	size_t size = inclusive->slots.count;
	for (size_t at = (uint32_t)(number * 0x9e3779b9U) * (uint64_t)size >> 32;; at++) {
		uint32_t *slot = &inclusive->slots.items[at & (size - 1)];
		if (!*slot || inclusive->rows.items[*slot - 1].row == number)
			return slot;
	}
}

static void grow_slots(struct inclusive *inclusive)
{
	size_t size = MAX(2 * inclusive->slots.count, 16);
	inclusive->slots.count = 0;
	vec_extend(&inclusive->slots, size);
	for (uint32_t i = 0; i < inclusive->rows.count; i++)
		*slot_of(inclusive, inclusive->rows.items[i].row) = i + 1;
}

uint32_t inclusive_place(struct inclusive *inclusive, uint32_t number)
{
	if (number == INCLUSIVE_NO_ROW)
		return INCLUSIVE_NO_ROW;
	if (inclusive->rows.count >= inclusive->slots.count / 4)
		grow_slots(inclusive);
	uint32_t *slot = slot_of(inclusive, number);
	if (!*slot) {
		vec_push(&inclusive->rows, (struct inclusive_row){.row = number});
		*slot = (uint32_t)inclusive->rows.count;
	}
	return *slot - 1;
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
	vec_free(&inclusive->slots);
	vec_free(&inclusive->frames);
}
