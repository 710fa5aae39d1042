#include "analysis/counts/pairs.h"

#include "base/vec.h"

static int compare_pairs(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;
	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

struct pair *pairs_sorted(const struct table *table)
{
	struct pair *pairs = memory_zeroed(table->count, sizeof *pairs), *next = pairs;
	for (struct table_entry *entry = NULL; (entry = table_next(table, entry));)
		*next++ = (struct pair){entry->key, entry->subkey, entry->number};
	qsort(pairs, table->count, sizeof *pairs, compare_pairs);
	return pairs;
}
