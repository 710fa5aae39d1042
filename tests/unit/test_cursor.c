#include "unit.h"

#include "base/cursor.h"

static struct cursor over(const char *data, size_t size)
{
	return cursor_over((struct bytes){(const uint8_t *)data, size}, 0);
}

static void fields_are_little_endian_at_any_alignment(void **state)
{
	(void)state;
	struct cursor in = over(
	    "\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\xfe\xff\xff\xff", 19);
	assert_int_equal(cursor_u8(&in), 0x01);
	assert_int_equal(cursor_u16(&in), 0x0302);
	assert_int_equal(cursor_u32(&in), 0x07060504);
	assert_int_equal(cursor_u64(&in), 0x0f0e0d0c0b0a0908);
	assert_int_equal(cursor_i32(&in), -2);
	assert_true(cursor_ok(&in));
	assert_int_equal(in.left, 0);
}

static void after_an_overrun_every_field_is_zero(void **state)
{
	(void)state;
	struct cursor in = over("\x01\x02\x03", 3);
	assert_int_equal(cursor_u32(&in), 0);
	assert_int_equal(cursor_u8(&in), 0);
	cursor_skip(&in, 0);
	assert_false(cursor_ok(&in));
}

static void a_huge_size_does_not_wrap_around(void **state)
{
	(void)state;
	struct cursor in = over("abcd", 4);
	cursor_skip(&in, 2);
	assert_int_equal(cursor_bytes(&in, UINT64_MAX).size, 0);
	assert_false(cursor_ok(&in));
}

static void a_string_is_read_with_its_terminator(void **state)
{
	(void)state;
	struct cursor in = over("ab\0\0c", 5);
	assert_string_equal(cursor_string(&in), "ab");
	assert_string_equal(cursor_string(&in), "");
	assert_int_equal(cursor_u8(&in), 'c');
	assert_true(cursor_ok(&in));
}

static void a_string_with_no_terminator_is_an_overrun(void **state)
{
	(void)state;
	for (size_t size = 0; size <= 3; size++) {
		struct cursor in = over(size ? "abc" : NULL, size);
		assert_string_equal(cursor_string(&in), "");
		assert_false(cursor_ok(&in));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(fields_are_little_endian_at_any_alignment),
	    cmocka_unit_test(after_an_overrun_every_field_is_zero),
	    cmocka_unit_test(a_huge_size_does_not_wrap_around),
	    cmocka_unit_test(a_string_is_read_with_its_terminator),
	    cmocka_unit_test(a_string_with_no_terminator_is_an_overrun),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
