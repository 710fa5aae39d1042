#include "unit.h"

#include "base/lines.h"

#define BYTES(literal) ((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

/* Expects "NUMBER:LINE|" for each line. */
static void assert_lines(struct bytes input, const char *expected)
{
	struct lines lines;
	struct error err;
	struct text got = {0};
	assert_true(lines_open(&lines, "input", input, &err));
	for (const char *line; (line = lines_next(&lines));)
		text_printf(&got, "%zu:%s|", lines.number, line);
	assert_string_equal(text_terminated(&got), expected);
	text_free(&got);
	lines_close(&lines);
}

static void any_line_end_ends_a_line_and_blank_lines_are_counted(void **state)
{
	(void)state;
	assert_lines(BYTES("a\r\n b \t\rc\n \n\r\nd"), "1:a|2: b|3:c|6:d|");
	assert_lines(BYTES(""), "");
}

static void byte_order_marks_are_dropped_and_other_bytes_kept(void **state)
{
	(void)state;
	assert_lines(BYTES("\xef\xbb\xbfx\n\xef\xbb\xbfy\xe9"), "1:x|2:y\xe9|");
}

static void utf16_of_either_order_becomes_utf8_with_its_surrogate_pairs(void **state)
{
	(void)state;
	const char *expected = "1:\xf0\x9f\x98\x80|2:\xc3\xa9|";
	assert_lines(BYTES("\xff\xfe\x3d\xd8\x00\xde\n\x00\xe9\x00"), expected);
	assert_lines(BYTES("\xfe\xff\xd8\x3d\xde\x00\x00\n\x00\xe9"), expected);
}

static void half_a_surrogate_pair_is_refused_with_its_place(void **state)
{
	(void)state;
	struct lines lines;
	struct error err;
	assert_false(lines_open(&lines, "input", BYTES("\xff\xfex\x00\x3d\xd8x\x00"), &err));
	assert_string_equal(err.message, "input is not valid UTF-16 at byte 4: save it as UTF-8");
	assert_null(lines_next(&lines));
}

static void a_word_is_found_wherever_it_lies(void **state)
{
	(void)state;
	static const char near_miss[] = "tramp_exat\n", word[] = "tramp_exit";
	uint8_t text[40 * (sizeof near_miss - 1)];
	for (size_t at = 0; at + strlen(word) <= sizeof text; at++) {
		for (size_t i = 0; i < sizeof text; i++)
			text[i] = (uint8_t)near_miss[i % strlen(near_miss)];
		struct lines lines = {.left = {text, sizeof text}};
		assert_false(lines_skip_to(&lines, word));
		memcpy(text + at, word, sizeof word - 1);
		assert_true(lines_skip_to(&lines, word));
		assert_ptr_equal(lines.left.data, text + at - at % strlen(near_miss));
	}
}

static void leb128_gives_the_examples_of_the_dwarf_standard(void **state)
{
	(void)state;
	struct cursor in = cursor_over(BYTES("\x7f\x80\x01\xb9\x64\x80"), 0);
	assert_int_equal(cursor_leb128(&in), 127);
	assert_int_equal(cursor_leb128(&in), 128);
	assert_int_equal(cursor_leb128(&in), 12857);
	assert_true(cursor_ok(&in));
	cursor_leb128(&in);
	assert_false(cursor_ok(&in));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(any_line_end_ends_a_line_and_blank_lines_are_counted),
	    cmocka_unit_test(byte_order_marks_are_dropped_and_other_bytes_kept),
	    cmocka_unit_test(utf16_of_either_order_becomes_utf8_with_its_surrogate_pairs),
	    cmocka_unit_test(half_a_surrogate_pair_is_refused_with_its_place),
	    cmocka_unit_test(a_word_is_found_wherever_it_lies),
	    cmocka_unit_test(leb128_gives_the_examples_of_the_dwarf_standard),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
