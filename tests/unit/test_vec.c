#include "unit.h"

#include "base/vec.h"

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void items_keep_their_order_as_it_grows(void **state)
{
	(void)state;
	VEC(size_t) squares = {0};
	for (size_t n = 0; n < 1000; n++)
		vec_push(&squares, n * n);
	size_t n = 0;
	vec_each (square, &squares) {
		assert_int_equal(*square, n * n);
		n++;
	}
	assert_int_equal(n, 1000);
	assert_int_equal(*vec_last(&squares), 999 * 999);
	vec_free(&squares);
}

static void reserved_room_fills_without_moving(void **state)
{
	(void)state;
	VEC(int) numbers = {0};
	vec_push(&numbers, 0);
	vec_reserve(&numbers, 100);
	uintptr_t place = (uintptr_t)numbers.items;
	for (int n = 0; n < 100; n++)
		vec_push(&numbers, n);
	assert_int_equal((uintptr_t)numbers.items, place);
	vec_free(&numbers);
}

static void sorting_orders_numbers_that_are_far_apart(void **state)
{
	(void)state;
	VEC(uint64_t) numbers = {0};
	vec_sort(&numbers, compare_numbers);
	vec_push(&numbers, UINT64_MAX);
	vec_push(&numbers, 0);
	vec_push(&numbers, UINT64_C(1) << 32);
	vec_sort(&numbers, compare_numbers);
	const uint64_t sorted[] = {0, UINT64_C(1) << 32, UINT64_MAX};
	assert_memory_equal(numbers.items, sorted, sizeof sorted);
	vec_free(&numbers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(items_keep_their_order_as_it_grows),
	    cmocka_unit_test(reserved_room_fills_without_moving),
	    cmocka_unit_test(sorting_orders_numbers_that_are_far_apart),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
