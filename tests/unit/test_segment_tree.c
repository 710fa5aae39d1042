#include "unit.h"

#include <string.h>

#include "addrspace/segment_tree.h"

enum {
	WIDTH = 37, /* no power of two, so that children differ in size */
	VERSIONS = 300,
	WIDE = 1 << 20,
	WIDE_DEPTH = 20,
};

static uint32_t assign(struct segment_tree *tree, uint32_t root, uint32_t from, uint32_t to,
		       uint32_t value)
{
	return segment_tree_assign(tree, root, WIDTH, (struct cell_value){{from, to}, value});
}

static uint32_t random_below(uint32_t *seed, uint32_t limit)
{
	*seed = *seed * 1664525 + 1013904223;
	return (*seed >> 8) % limit;
}

static void every_committed_version_stays_equal_to_a_plain_array(void **state)
{
	(void)state;
	struct segment_tree tree = {0};
	uint32_t roots[VERSIONS] = {SEGMENT_EMPTY};
	uint32_t arrays[VERSIONS][WIDTH] = {0};
	uint32_t seed = 1;
	for (uint32_t version = 1; version < VERSIONS; version++) {
		uint32_t parent = random_below(&seed, version);
		roots[version] = roots[parent];
		memcpy(arrays[version], arrays[parent], sizeof arrays[0]);
		for (uint32_t left = 3; left; left--) {
			uint32_t from = random_below(&seed, WIDTH);
			uint32_t to = from + 1 + random_below(&seed, WIDTH - from);
			uint32_t value = random_below(&seed, 4) | (left == 1 ? SEGMENT_MARK : 0);
			roots[version] = assign(&tree, roots[version], from, to, value);
			for (uint32_t cell = from; cell < to; cell++)
				arrays[version][cell] = value;
		}
		segment_tree_commit(&tree);
	}
	for (uint32_t version = 0; version < VERSIONS; version++)
		for (uint32_t cell = 0; cell < WIDTH; cell++)
			assert_int_equal(segment_tree_get(&tree, roots[version], WIDTH, cell),
					 arrays[version][cell]);
	segment_tree_free(&tree);
}

static void a_list_joins_equal_neighbours_and_can_skip_marked_cells(void **state)
{
	(void)state;
	struct segment_tree tree = {0};
	struct cell_values list = {0};
	uint32_t root = assign(&tree, SEGMENT_EMPTY, 3, 30, 7);
	root = assign(&tree, root, 10, 21, 8 | SEGMENT_MARK);

	const struct cell_value all[] = {
	    {{1, 3}, 0}, {{3, 10}, 7}, {{10, 21}, 8 | SEGMENT_MARK}, {{21, 25}, 7}};
	segment_tree_list(&tree, root, WIDTH, (struct cells){1, 25}, false, &list);
	assert_int_equal(list.count, COUNT_OF(all));
	assert_memory_equal(list.items, all, sizeof all);

	const struct cell_value unmarked[] = {{{1, 3}, 0}, {{3, 10}, 7}, {{21, 25}, 7}};
	segment_tree_list(&tree, root, WIDTH, (struct cells){1, 25}, true, &list);
	assert_int_equal(list.count, COUNT_OF(unmarked));
	assert_memory_equal(list.items, unmarked, sizeof unmarked);
	vec_free(&list);
	segment_tree_free(&tree);
}

static void a_path_is_copied_only_once_it_is_committed(void **state)
{
	(void)state;
	struct segment_tree tree = {0};
	uint32_t root =
	    segment_tree_assign(&tree, SEGMENT_EMPTY, WIDE, (struct cell_value){{5, 6}, 1});
	root = segment_tree_assign(&tree, root, WIDE, (struct cell_value){{5, 6}, 2});
	assert_int_equal(tree.nodes.count, WIDE_DEPTH);
	segment_tree_commit(&tree);
	segment_tree_assign(&tree, root, WIDE, (struct cell_value){{5, 6}, 3});
	assert_int_equal(tree.nodes.count, 2 * WIDE_DEPTH);
	segment_tree_free(&tree);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(every_committed_version_stays_equal_to_a_plain_array),
	    cmocka_unit_test(a_list_joins_equal_neighbours_and_can_skip_marked_cells),
	    cmocka_unit_test(a_path_is_copied_only_once_it_is_committed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
