#include "unit.h"

#include "analysis/counts/fallthrough_table.h"

enum {
	BLOCKS = 24,
	RANGES = 50000,
	STRAY = BLOCKS - 1,
};

static _Alignas(64) struct block aligned[STRAY];
static uint64_t due[BLOCKS][BLOCKS][BLOCKS];
static struct range ranges[RANGES];

/* Counts a random walk, in which the stray block comes once in `rarity` ranges. */
static void assert_counts_as_a_plain_array_does(struct block *stray, uint32_t rarity)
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
	const struct block *first = ranges[0].block;
	for (size_t i = 0; i + 1 < RANGES; i++)
		if (range_taken(&ranges[i])) {
			due[first->id][ranges[i].block->id][ranges[i + 1].block->id]++;
			first = ranges[i + 1].block;
		}

	struct fallthrough_table table = {0};
	assert_ptr_equal(fallthrough_table_add_ranges(&table, ranges[0].block, ranges, RANGES),
			 first);
	struct fallthrough_entry entry;
	for (size_t at = 0; fallthrough_table_next(&table, &at, &entry);)
		due[entry.first->id][entry.last->id][entry.next->id] -= entry.count;
	static const uint64_t none[BLOCKS][BLOCKS][BLOCKS];
	assert_memory_equal(due, none, sizeof due);
	fallthrough_table_free(&table);
}

static void blocks_that_lie_together_are_counted(void **state)
{
	(void)state;
	struct block unused = {.id = STRAY};
	assert_counts_as_a_plain_array_does(&unused, UINT32_MAX);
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
	assert_counts_as_a_plain_array_does(&shifted.block, 3000);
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
