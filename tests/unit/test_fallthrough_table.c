#include "unit.h"

#include "analysis/counts/fallthrough_paths.h"

enum {
	BLOCKS = 24,
	RANGES = 50000,
	STRAY = BLOCKS - 1,
};

static _Alignas(64) struct block aligned[STRAY];
static uint64_t due[BLOCKS][BLOCKS][BLOCKS];
static struct range ranges[RANGES];

/* A random walk, in which the stray block comes once in `rarity` ranges. */
static void make_walk(struct block *stray, uint32_t rarity)
{
	for (uint32_t i = 0; i < STRAY; i++)
		aligned[i].id = i;
	stray->id = STRAY;
	uint32_t seed = 1;
	for (size_t i = 0; i < RANGES; i++) {
		seed = seed * 1664525 + 1013904223;
		bool strays = i % rarity == rarity - 1;
		ranges[i] =
		    (struct range){strays ? stray : &aligned[(seed >> 8) % STRAY], seed >> 31};
	}
}

/* Of those that start at `start` or later. Gives where the last one, which is left open, began. */
static const struct block *expect(size_t start, size_t end)
{
	const struct block *first = ranges[start].block;
	for (size_t i = start; i + 1 < end; i++)
		if (range_taken(&ranges[i])) {
			due[first->id][ranges[i].block->id][ranges[i + 1].block->id]++;
			first = ranges[i + 1].block;
		}
	return first;
}

static void assert_has_what_is_due(struct fallthrough_table *table)
{
	struct fallthrough_entry entry;
	for (size_t at = 0; fallthrough_table_next(table, &at, &entry);)
		due[entry.first->id][entry.last->id][entry.next->id] -= entry.count;
	static const uint64_t none[BLOCKS][BLOCKS][BLOCKS];
	assert_memory_equal(due, none, sizeof due);
	fallthrough_table_free(table);
}

/* Makes a path of the ranges. */
static struct path_use use_of(struct paths *paths, uint32_t start, uint32_t count)
{
	struct path_key key = {0, start + 1, 1, 0};
	while (!paths_find(paths, ranges[start].block, key))
		paths_offer(paths, key.packets, ranges + start, count, 0);
	return (struct path_use){0, paths->recent.entries->path, start};
}

/* In runs whose ranges are mostly in paths, and not filled in. */
static void assert_counts_by_paths(void)
{
	enum {
		RUNS = 60,
		RUN = 200
	};
	struct paths paths;
	paths_open(&paths, path_source_new(0));
	struct fallthrough_paths counted = {0};
	static struct range holes[RANGES];
	for (uint32_t start = 0; start < RUNS * RUN; start += RUN) {
		struct path_use uses[RUN], *use = uses;
		for (uint32_t at = start, count; at < start + RUN; at += count ? count : 1) {
			count = MIN((at * 0x9e3779b9 >> 16) % 6, start + RUN - at);
			holes[at] = count ? (struct range){0} : ranges[at];
			if (count)
				*use++ = use_of(&paths, at, count);
		}
		fallthrough_paths_add(&counted,
				      &(struct previewed_run){.ranges = holes,
							      .start = start,
							      .end = start + RUN,
							      .uses = uses,
							      .uses_end = use,
							      .store = paths.store,
							      .path_count = paths_count(&paths)});
		uint32_t inner = start;
		while (!range_taken(&ranges[inner++]))
			continue;
		expect(inner, start + RUN);
	}
	fallthrough_paths_flush(&counted, &paths);
	fallthrough_paths_close(&counted);
	assert_has_what_is_due(&counted.table);
	paths_free(&paths);
	path_source_free(paths.source);
}

static void assert_counts_as_a_plain_array_does(struct block *stray, uint32_t rarity)
{
	make_walk(stray, rarity);
	struct fallthrough_table table = {0};
	assert_ptr_equal(fallthrough_table_add_ranges(&table, ranges[0].block, ranges, RANGES),
			 expect(0, RANGES));
	assert_has_what_is_due(&table);
}

static void blocks_that_lie_together_are_counted(void **state)
{
	(void)state;
	struct block unused = {.id = STRAY};
	assert_counts_as_a_plain_array_does(&unused, UINT32_MAX);
	assert_counts_by_paths();
}

static void a_block_far_from_the_others_is_counted(void **state)
{
	(void)state;
	_Alignas(64) struct block on_the_stack = {.id = STRAY};
	assert_counts_as_a_plain_array_does(&on_the_stack, 3000);
	assert_counts_as_a_plain_array_does(&on_the_stack, 2);
}

static void a_block_that_is_not_aligned_is_counted(void **state)
{
	(void)state;
	static _Alignas(64) struct {
		uint64_t offset;
		struct block block;
	} shifted;
	for (uint32_t rarity = 3; rarity < 3000; rarity = 4 * rarity + 1) {
		assert_counts_as_a_plain_array_does(&shifted.block, rarity);
		assert_counts_by_paths();
	}
}

static void a_fallthrough_may_have_no_next_block(void **state)
{
	(void)state;
	struct fallthrough_table table = {0};
	fallthrough_table_add(&table,
			      (struct fallthrough_entry){&aligned[0], &aligned[1], NULL, 1});
	fallthrough_table_add(&table,
			      (struct fallthrough_entry){&aligned[0], &aligned[1], NULL, 1});
	struct fallthrough_entry entry;
	size_t at = 0;
	assert_true(fallthrough_table_next(&table, &at, &entry));
	assert_memory_equal(
	    &entry, (&(struct fallthrough_entry){&aligned[0], &aligned[1], NULL, 2}), sizeof entry);
	assert_false(fallthrough_table_next(&table, &at, &entry));
	fallthrough_table_free(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(blocks_that_lie_together_are_counted),
	    cmocka_unit_test(a_block_far_from_the_others_is_counted),
	    cmocka_unit_test(a_block_that_is_not_aligned_is_counted),
	    cmocka_unit_test(a_fallthrough_may_have_no_next_block),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
