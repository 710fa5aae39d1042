#include "unit.h"

#include "base/build_id.h"

static void a_build_id_prints_two_digits_a_byte(void **state)
{
	(void)state;
	assert_string_equal(build_id_text(&(struct build_id){{0x0a, 0xf0, 0}, 3}).hex, "0af000");
	assert_string_equal(build_id_text(&(struct build_id){{0}, 0}).hex, "");
}

static void padding_is_ignored_but_the_last_byte_is_not(void **state)
{
	(void)state;
	struct build_id in_file = {{1, 2}, 8};
	struct build_id recorded = {{1, 2}, BUILD_ID_MAX};
	assert_true(build_id_equal(&in_file, &recorded));
	recorded.bytes[BUILD_ID_MAX - 1] = 1;
	assert_false(build_id_equal(&in_file, &recorded));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(a_build_id_prints_two_digits_a_byte),
	    cmocka_unit_test(padding_is_ignored_but_the_last_byte_is_not),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
