#include "unit.h"

#include "base/memory.h"
#include "decoder/paths.h"

enum {
	RANGES = 3,
	PACKETS = 0xfb,
	OFFERS = 8, /* more than it takes to make a path */
};

static struct block blocks[RANGES] = {
    {.instructions = 1}, {.instructions = 20}, {.instructions = 300}};

/* Its second range lies before its first, in the code and in memory. */
static const struct range walk[RANGES] = {
    {&blocks[1], 0x5000 | 1}, {&blocks[0], 0x4000}, {&blocks[2], 0x4004 | 1}};

static int set_up(void **state)
{
	*state = memory_zeroed(1, sizeof(struct paths));
	return 0;
}

static int tear_down(void **state)
{
	paths_free(*state);
	free(*state);
	return 0;
}

static uint32_t repeat(struct paths *paths, uint64_t packets, const struct range *ranges)
{
	for (int i = 0; i < OFFERS && !paths_find(paths, ranges->block, packets); i++)
		paths_offer(paths, packets, ranges, RANGES, PATH_TARGET_DUE);
	return paths_find(paths, ranges->block, packets);
}

static void a_walk_that_repeats_comes_back_at_any_address(void **state)
{
	struct paths *paths = *state;
	paths_offer(paths, PACKETS, walk, RANGES, PATH_TARGET_DUE);
	assert_false(paths_find(paths, walk->block, PACKETS));
	uint32_t place = repeat(paths, PACKETS, walk);
	assert_true(place);
	assert_false(paths_find(paths, walk->block, PACKETS + 1));
	assert_false(paths_find(paths, &blocks[0], PACKETS));

	struct range got[RANGES], moved[RANGES] = {{&blocks[1], 0x95000 | 1},
						   {&blocks[0], 0x94000},
						   {&blocks[2], 0x94004 | 1}};
	path_expand(path_at(paths->store, place), 0x95000, got);
	assert_memory_equal(got, moved, sizeof got);
	assert_int_equal(path_at(paths->store, place)->instructions, 321);
}

static void a_walk_that_spans_too_far_is_not_kept(void **state)
{
	struct range far[RANGES] = {walk[0], walk[1], {&blocks[2], UINT64_C(1) << 32}};
	assert_false(repeat(*state, PACKETS, far));
}

static void a_full_cache_lists_all_its_paths_and_a_holder_keeps_them(void **state)
{
	struct paths *paths = *state;
	uint64_t made = 0, listed = 0;
	uint32_t first = repeat(paths, made++, walk);
	while (!paths_are_full(paths))
		assert_true(repeat(paths, made++, walk));
	assert_false(repeat(paths, made, walk));
	for (uint32_t place = 0; (place = paths_next(paths, place));)
		assert_int_equal(path_at(paths->store, place)->packets, listed++);
	assert_int_equal(listed, made);

	struct path_store *held = path_store_hold(paths->store);
	paths_clear(paths);
	assert_false(paths_find(paths, walk->block, 0));
	assert_true(repeat(paths, PACKETS, walk));
	assert_int_equal(path_at(held, first)->packets, 0);
	path_store_release(held);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test_setup_teardown(a_walk_that_repeats_comes_back_at_any_address, set_up,
					    tear_down),
	    cmocka_unit_test_setup_teardown(a_walk_that_spans_too_far_is_not_kept, set_up,
					    tear_down),
	    cmocka_unit_test_setup_teardown(
		a_full_cache_lists_all_its_paths_and_a_holder_keeps_them, set_up, tear_down),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
