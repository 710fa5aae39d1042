#include "unit.h"

#include <string.h>

#include "base/arena.h"

static void allocations_are_zeroed_aligned_and_apart(void **state)
{
	(void)state;
	struct arena arena = {0};
	uint8_t *blocks[2000];
	for (size_t size = 0; size < COUNT_OF(blocks); size++) {
		blocks[size] = arena_alloc(&arena, size);
		assert_int_equal((uintptr_t)blocks[size] % 16, 0);
		for (size_t i = 0; i < size; i++)
			assert_int_equal(blocks[size][i], 0);
		memset(blocks[size], (uint8_t)size, size);
	}
	for (size_t size = 0; size < COUNT_OF(blocks); size++)
		for (size_t i = 0; i < size; i++)
			assert_int_equal(blocks[size][i], (uint8_t)size);
	arena_free(&arena);
}

static void an_allocation_may_be_larger_than_any_chunk(void **state)
{
	(void)state;
	struct arena arena = {0};
	size_t size = 4 << 20;
	const char *before = arena_copy(&arena, "before", 7);
	char *large = memset(arena_alloc(&arena, size), 'x', size);
	const char *after = arena_copy(&arena, "after", 6);
	assert_string_equal(before, "before");
	assert_string_equal(after, "after");
	assert_int_equal(large[size - 1], 'x');
	arena_free(&arena);
}

static void a_string_is_cut_and_terminated(void **state)
{
	(void)state;
	struct arena arena = {0};
	const char *sixteen = arena_string(&arena, "0123456789abcdefghij", 16);
	assert_string_equal(arena_string(&arena, "next", 4), "next");
	assert_string_equal(sixteen, "0123456789abcdef");
	assert_string_equal(arena_string(&arena, NULL, 0), "");
	arena_free(&arena);
}

static void a_freed_arena_is_empty_and_usable(void **state)
{
	(void)state;
	struct arena arena = {0};
	arena_string(&arena, "first", 5);
	arena_free(&arena);
	assert_null(arena.newest);
	assert_string_equal(arena_string(&arena, "second", 6), "second");
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(allocations_are_zeroed_aligned_and_apart),
	    cmocka_unit_test(an_allocation_may_be_larger_than_any_chunk),
	    cmocka_unit_test(a_string_is_cut_and_terminated),
	    cmocka_unit_test(a_freed_arena_is_empty_and_usable),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
