#include "base/names.h"
#include "unit.h"

static void equal_strings_share_a_number(void **state)
{
	(void)state;
	struct names names = {0};
	assert_int_equal(names_number(&names, "main"), 0);
	assert_int_equal(names_number_part(&names, "main;leaf", 3), 1);
	assert_int_equal(names_number_part(&names, "main;leaf", 4), 0);
	assert_int_equal(names_number_part(&names, "mai\0n", 5), 1);
	assert_string_equal(names.list.items[1], "mai");
	names_free(&names);
}

static void sorted_names_are_still_found(void **state)
{
	(void)state;
	struct names names = {0};
	const char *pear = names_keep(&names, "pear");
	names_number(&names, "apple");
	names_sort(&names);
	assert_int_equal(names_number(&names, "apple"), 0);
	assert_ptr_equal(names_keep(&names, "pear"), pear);
	assert_int_equal(names.list.count, 2);
	names_free(&names);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(equal_strings_share_a_number),
	    cmocka_unit_test(sorted_names_are_still_found),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
