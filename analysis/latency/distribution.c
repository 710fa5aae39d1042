#include "analysis/latency/distribution.h"

static uint64_t round_down(uint64_t value, int bits)
{
	int dropped = value ? 64 - __builtin_clzll(value) - bits : 0;
	return dropped > 0 ? value >> dropped << dropped : value;
}

static uint64_t key_of(const struct distribution *distribution, uint64_t value)
{
	return distribution->rounded ? round_down(value, DISTRIBUTION_ROUNDED_BITS) : value;
}

static void round_all(struct distribution *distribution)
{
	struct table exact = distribution->counts;
	distribution->counts = (struct table){0};
	distribution->rounded = true;
	for (struct table_entry *entry = NULL; (entry = table_next(&exact, entry));)
		table_insert(&distribution->counts, key_of(distribution, entry->key), 0)->number +=
		    entry->number;
	table_free(&exact);
}

static void count_repeats(struct distribution *distribution)
{
	uint64_t value = distribution->last, repeats = distribution->repeats;
	if (!repeats)
		return;
	distribution->min = distribution->count ? MIN(distribution->min, value) : value;
	distribution->max = MAX(distribution->max, value);
	distribution->count += repeats;
	distribution->sum += repeats * value;
	table_insert(&distribution->counts, key_of(distribution, value), 0)->number += repeats;
	if (!distribution->rounded && distribution->counts.count > DISTRIBUTION_EXACT_VALUES)
		round_all(distribution);
}

void distribution_add_new(struct distribution *distribution, uint64_t value)
{
	count_repeats(distribution);
	distribution->last = value;
	distribution->repeats = 1;
}

void distribution_finish(struct distribution *distribution)
{
	count_repeats(distribution);
	for (struct table_entry *entry = NULL;
	     (entry = table_next(&distribution->counts, entry));) {
		uint64_t value = MAX(entry->key, distribution->min);
		vec_push(&distribution->values,
			 (struct distribution_bin){value, value, entry->number});
	}
	vec_sort(&distribution->values, vec_compare_u64);
	if (distribution->count)
		vec_last(&distribution->values)->greatest = distribution->max;
	table_free(&distribution->counts);
}

uint64_t distribution_percentile(const struct distribution *distribution, unsigned percent)
{
	uint64_t rank = (distribution->count * percent + 99) / 100;
	const struct distribution_bin *bin = distribution->values.items;
	for (uint64_t seen = bin->count; seen < rank; seen += bin->count)
		bin++;
	return bin->least;
}

bool distribution_is_percentile(const struct distribution *distribution, unsigned percent,
				uint64_t value)
{
	return key_of(distribution, value) ==
	       key_of(distribution, distribution_percentile(distribution, percent));
}

distribution_bins distribution_histogram(const struct distribution *distribution, size_t most)
{
	distribution_bins bins = {0};
	for (int bits = 64; bits && (!bins.count || bins.count > most); bits--) {
		bins.count = 0;
		vec_each (value, &distribution->values) {
			struct distribution_bin *last = bins.count ? vec_last(&bins) : NULL;
			if (last && round_down(last->least, bits) == round_down(value->least, bits))
				*last = (struct distribution_bin){last->least, value->greatest,
								  last->count + value->count};
			else
				vec_push(&bins, *value);
		}
	}
	return bins;
}

void distribution_free(struct distribution *distribution)
{
	table_free(&distribution->counts);
	vec_free(&distribution->values);
}
