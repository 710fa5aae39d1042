#include "unit.h"

#include "base/memory.h"
#include "decoder/paths.h"

enum {
	RANGES = 3,
	PACKETS = 0xfb,
	START = 0x5000,
	VIEW = 1,
	OFFERS = 8, /* more than it takes to make a path */
};

static struct block blocks[RANGES] = {
    {.instructions = 1}, {.instructions = 20}, {.instructions = 300}};

/* Its second range lies before its first, in the code and in memory. */
static const struct range walk[RANGES] = {
    {&blocks[1], START | 1}, {&blocks[0], 0x4000}, {&blocks[2], 0x4004 | 1}};

static int set_up(void **state)
{
	*state = memory_zeroed(1, sizeof(struct paths));
	paths_open(*state, path_source_new(0));
	return 0;
}

static int tear_down(void **state)
{
	struct paths *paths = *state;
	paths_free(paths);
	path_source_free(paths->source);
	free(*state);
	return 0;
}

static struct path_key key_at(const struct paths *paths, uint64_t address, uint64_t packets)
{
	return (struct path_key){address, packets, VIEW,
				 recent_path_place(paths->recent, address, packets)};
}

/* Its place in the store, or 0. */
static uint32_t find(struct paths *paths, const struct block *first, uint64_t address,
		     uint64_t packets)
{
	struct path_key key = key_at(paths, address, packets);
	return paths_find(paths, first, key)
		   ? recent_path_at(paths->recent, key.recent_place)->path.place
		   : 0;
}

static uint32_t repeat(struct paths *paths, uint64_t packets, const struct range *ranges)
{
	for (int i = 0; i < OFFERS && !find(paths, ranges->block, START, packets); i++)
		paths_offer(paths, packets, ranges, RANGES, 0);
	return find(paths, ranges->block, START, packets);
}

static void a_walk_that_repeats_comes_back_in_any_page(void **state)
{
	struct paths *paths = *state;
	paths_offer(paths, PACKETS, walk, RANGES, 0);
	assert_false(find(paths, walk->block, START, PACKETS));
	uint32_t place = repeat(paths, PACKETS, walk);
	assert_true(place);
	assert_int_equal(find(paths, walk->block, 0x95000, PACKETS), place);
	assert_false(find(paths, walk->block, START, PACKETS + 1));
	assert_false(find(paths, &blocks[0], START, PACKETS));

	struct range got[RANGES], moved[RANGES] = {{&blocks[1], 0x95000 | 1},
						   {&blocks[0], 0x94000},
						   {&blocks[2], 0x94004 | 1}};
	path_expand(path_at(paths->store, place), 0x95000, got);
	assert_memory_equal(got, moved, sizeof got);
	assert_int_equal(path_at(paths->store, place)->ref.instructions, 321);
}

static void a_path_that_is_pushed_aside_is_recalled_in_its_own_view_only(void **state)
{
	struct paths *paths = *state;
	assert_true(repeat(paths, PACKETS, walk));
	struct path_key first = key_at(paths, START, PACKETS), second = first, other_view = first;
	second.address += 0x1000;
	other_view.view_id++;
	assert_true(paths_find(paths, walk->block, second));
	const struct recent_path *entry = recent_path_at(paths->recent, first.recent_place);
	assert_int_equal(entry->address, second.address);
	assert_false(paths_recall(paths, other_view));
	assert_true(paths_recall(paths, first));
	assert_int_equal(entry->address, first.address);
}

static void a_path_that_one_thread_made_serves_another_and_so_does_the_next_store(void **state)
{
	struct paths *paths = *state, other;
	paths_open(&other, paths->source);
	uint32_t place = repeat(paths, PACKETS, walk);
	assert_true(place);
	assert_int_equal(find(&other, walk->block, START, PACKETS), place);

	paths_renew(paths);
	assert_true(repeat(paths, PACKETS + 1, walk));
	assert_int_equal(find(&other, walk->block, START, PACKETS), place);
	paths_renew(&other);
	assert_false(find(&other, walk->block, START, PACKETS));
	assert_true(find(&other, walk->block, START, PACKETS + 1));
	paths_free(&other);
}

static void a_walk_that_spans_too_far_is_not_kept(void **state)
{
	struct range far[RANGES] = {walk[0], walk[1], {&blocks[2], UINT64_C(1) << 32}};
	assert_false(repeat(*state, PACKETS, far));
}

static void a_walk_of_more_instructions_than_a_path_can_count_is_not_kept(void **state)
{
	static struct block with_long[] = {{.instructions = 1}, {.instructions = UINT16_MAX}};
	struct range too_long[RANGES] = {
	    {&with_long[0], START}, {&with_long[1], 0}, {&with_long[0], 0}};
	assert_false(repeat(*state, PACKETS, too_long));
}

static void a_full_cache_lists_all_its_paths_and_a_holder_keeps_them(void **state)
{
	struct paths *paths = *state;
	uint64_t made = 0, listed = 0;
	uint32_t first = repeat(paths, made++, walk);
	while (!paths_are_full(paths))
		assert_true(repeat(paths, made++, walk));
	assert_false(repeat(paths, made, walk));
	for (const struct path *path = NULL; (path = paths_next(paths, path)); listed++) {
		assert_int_equal(path->packets, listed);
		assert_int_equal(path->ref.number, listed);
	}
	assert_int_equal(listed, made);

	struct path_store *held = path_store_hold(paths->store);
	paths_renew(paths);
	assert_false(find(paths, walk->block, START, 0));
	assert_true(repeat(paths, PACKETS, walk));
	assert_int_equal(path_at(held, first)->packets, 0);
	path_store_release(held);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test_setup_teardown(a_walk_that_repeats_comes_back_in_any_page, set_up,
					    tear_down),
	    cmocka_unit_test_setup_teardown(
		a_path_that_is_pushed_aside_is_recalled_in_its_own_view_only, set_up, tear_down),
	    cmocka_unit_test_setup_teardown(
		a_walk_of_more_instructions_than_a_path_can_count_is_not_kept, set_up, tear_down),
	    cmocka_unit_test_setup_teardown(
		a_path_that_one_thread_made_serves_another_and_so_does_the_next_store, set_up,
		tear_down),
	    cmocka_unit_test_setup_teardown(a_walk_that_spans_too_far_is_not_kept, set_up,
					    tear_down),
	    cmocka_unit_test_setup_teardown(
		a_full_cache_lists_all_its_paths_and_a_holder_keeps_them, set_up, tear_down),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
