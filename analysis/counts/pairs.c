#include "analysis/counts/pairs.h"

enum {
	DIGIT_BITS = 11,
	DIGIT_VALUES = 1 << DIGIT_BITS,
};

void pairs_add_table(pair_list *pairs, const struct table *table)
{
	vec_reserve(pairs, table->count);
	for (struct table_entry *entry = NULL; (entry = table_next(table, entry));)
		vec_push(pairs, (struct pair){entry->key, entry->subkey, entry->number});
}

static uint64_t key_of(const struct pair *pair, bool by_from)
{
	return by_from ? pair->from : pair->to;
}

/* A stable radix sort, over the bits in which keys differ. qsort took a seventh of an export. */
static void sort_by(pair_list *pairs, bool by_from)
{
	uint64_t differing = 0;
	vec_each (pair, pairs)
		differing |= key_of(pair, by_from) ^ key_of(pairs->items, by_from);
	pair_list spare = {0};
	vec_reserve(&spare, pairs->count);
	spare.count = pairs->count;
	while (differing) {
		int shift = __builtin_ctzll(differing);
		differing &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
		size_t starts[DIGIT_VALUES + 1] = {0};
		vec_each (pair, pairs)
			starts[(key_of(pair, by_from) >> shift) % DIGIT_VALUES + 1]++;
		for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
			starts[digit] += starts[digit - 1];
		vec_each (pair, pairs)
			spare.items[starts[(key_of(pair, by_from) >> shift) % DIGIT_VALUES]++] =
			    *pair;
		pair_list sorted = spare;
		spare = *pairs;
		*pairs = sorted;
	}
	vec_free(&spare);
}

static bool are_sorted(const pair_list *pairs)
{
	for (size_t i = 1; i < pairs->count; i++) {
		const struct pair *before = &pairs->items[i - 1], *pair = &pairs->items[i];
		if (before->from != pair->from ? before->from > pair->from : before->to >= pair->to)
			return false;
	}
	return true;
}

void pairs_sort(pair_list *pairs)
{
	if (are_sorted(pairs))
		return;
	sort_by(pairs, false);
	sort_by(pairs, true);
	size_t count = 0;
	vec_each (pair, pairs) {
		struct pair *last = count ? &pairs->items[count - 1] : NULL;
		if (last && last->from == pair->from && last->to == pair->to)
			last->count += pair->count;
		else
			pairs->items[count++] = *pair;
	}
	pairs->count = count;
}

struct pair *pairs_sorted(const struct table *table)
{
	pair_list pairs = {0};
	pairs_add_table(&pairs, table);
	pairs_sort(&pairs);
	return pairs.items;
}
