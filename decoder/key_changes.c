#include "decoder/key_changes.h"

static int compare_places(const void *left, const void *right)
{
	const struct trace_place *a = left, *b = right;
	return a->chunk != b->chunk ? COMPARE(a->chunk, b->chunk)
				    : COMPARE(a->position, b->position);
}

static int compare_changes(const void *left, const void *right)
{
	const struct key_change *a = left, *b = right;
	return a->key != b->key ? COMPARE(a->key, b->key) : compare_places(&a->place, &b->place);
}

static bool repeats(const struct key_change *before, const struct key_change *change)
{
	if (!before || before->key != change->key || before->place.chunk != change->place.chunk)
		return !change->known;
	return before->known == change->known && before->value == change->value;
}

void key_changes_index(struct key_changes *changes)
{
	vec_sort(&changes->by_key, compare_changes);
	size_t kept = 0;
	vec_each (change, &changes->by_key) {
		if (repeats(kept ? &changes->by_key.items[kept - 1] : NULL, change))
			continue;
		changes->by_key.items[kept++] = *change;
		vec_push(&changes->places, change->place);
	}
	changes->by_key.count = kept;
	vec_sort(&changes->places, compare_places);
}

void key_changes_free(struct key_changes *changes)
{
	vec_free(&changes->by_key);
	vec_free(&changes->places);
}

/* How many of the sorted items come no later than `limit`. */
static size_t count_up_to(const void *items, size_t count, size_t size, const void *limit,
			  int (*compare)(const void *, const void *))
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (compare((const char *)items + middle * size, limit) <= 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

uint64_t key_changes_next(const struct key_changes *changes, struct trace_place place)
{
	const struct trace_place *places = changes->places.items;
	size_t next =
	    count_up_to(places, changes->places.count, sizeof place, &place, compare_places);
	return next < changes->places.count && places[next].chunk == place.chunk
		   ? places[next].position
		   : UINT64_MAX;
}

bool key_changes_value(const struct key_changes *changes, uint32_t key, struct trace_place place,
		       bool *value)
{
	struct key_change limit = {.place = place, .key = key};
	size_t before = count_up_to(changes->by_key.items, changes->by_key.count, sizeof limit,
				    &limit, compare_changes);
	const struct key_change *last = before ? &changes->by_key.items[before - 1] : NULL;
	if (!last || last->key != key || last->place.chunk != place.chunk)
		return false;
	*value = last->value;
	return last->known;
}
