#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

/* Checks the text and releases it. */
static void assert_text(struct text *text, const char *expected)
{
	assert_int_equal(text->size, strlen(expected));
	assert_string_equal(text_terminated(text), expected);
	text_free(text);
}

static void assert_prints_like_printf(uint64_t value)
{
	for (int width = 0; width <= 22; width++) {
		char expected[64];
		snprintf(expected, sizeof expected, "%*" PRIx64 "|%*" PRIu64, width, value, width,
			 value);
		struct text text = {0};
		text_hex(&text, value, (size_t)width);
		text_char(&text, '|');
		text_decimal(&text, value, (size_t)width);
		assert_text(&text, expected);
	}
}

static void numbers_of_every_length_print_as_printf_does(void **state)
{
	(void)state;
	for (unsigned bit = 0; bit < 64; bit++) {
		assert_prints_like_printf(UINT64_C(1) << bit);
		assert_prints_like_printf(UINT64_MAX >> bit);
	}
	for (uint64_t digits = 1, power = 1; digits <= 20; digits++, power *= 10) {
		assert_prints_like_printf(power - 1);
		assert_prints_like_printf(power);
	}
}

static void formatted_text_of_any_length_is_whole(void **state)
{
	(void)state;
	char expected[600];
	for (int width = 1; width < 590; width++) {
		snprintf(expected, sizeof expected, "--%*d", width, 7);
		struct text text = {0};
		text_repeat(&text, '-', 2);
		text_printf(&text, "%*d", width, 7);
		assert_text(&text, expected);
	}
}

static void empty_text_is_an_empty_string(void **state)
{
	(void)state;
	struct text text = {0};
	text_add(&text, NULL, 0);
	assert_text(&text, "");
}

static const struct {
	const char *input, *name, *json;
} escapes[] = {
    {"operator<<(a&)", "operator<<(a&)", "\"operator<<(a&)\""},
    {"a\"b\\c", "a\"b\\c", "\"a\\\"b\\\\c\""},
    {"\x1b[2J\n\x7f", "\\x1b[2J\\x0a\\x7f", "\"\\u001b[2J\\u000a\\u007f\""},
    {"é€😀", "é€😀", "\"é€😀\""},
    {"\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\""},
    /* Not UTF-8: cut short, overlong, a surrogate, and past U+10FFFF. */
    {"x\xe2\x82", "x\\xe2\\x82", "\"x\\ufffd\\ufffd\""},
    {"\xe0\x80\xaf", "\\xe0\\x80\\xaf", "\"\\ufffd\\ufffd\\ufffd\""},
    {"\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\ufffd\\ufffd\\ufffd\""},
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""},
};

static void a_name_cannot_drive_the_terminal(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(escapes); i++) {
		struct text text = {0};
		text_name(&text, escapes[i].input);
		assert_text(&text, escapes[i].name);
	}

	/* Well-formed, but a terminal takes U+009B as the start of a command. */
	struct text text = {0};
	text_name(&text, "\xc2\x9b");
	assert_text(&text, "\\xc2\\x9b");
}

static void a_byte_that_is_not_printable_is_escaped_anywhere_in_a_name(void **state)
{
	(void)state;
	static const char plain[] = " ~ ~ ~ ~ ~ ~ ~ ~ ~ ~";
	for (unsigned byte = 1; byte <= UINT8_MAX; byte++)
		for (int at = 0; at <= (int)strlen(plain); at++) {
			char name[64], expected[64];
			snprintf(name, sizeof name, "%.*s%c%s", at, plain, byte, plain + at);
			snprintf(expected, sizeof expected, "%.*s\\x%02x%s", at, plain, byte,
				 plain + at);
			struct text text = {0};
			text_name(&text, name);
			assert_text(&text, byte >= ' ' && byte <= '~' ? name : expected);
		}
}

static void any_bytes_make_a_json_string(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(escapes); i++) {
		struct text text = {0};
		text_json(&text, escapes[i].input);
		assert_text(&text, escapes[i].json);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(numbers_of_every_length_print_as_printf_does),
	    cmocka_unit_test(formatted_text_of_any_length_is_whole),
	    cmocka_unit_test(empty_text_is_an_empty_string),
	    cmocka_unit_test(a_name_cannot_drive_the_terminal),
	    cmocka_unit_test(a_byte_that_is_not_printable_is_escaped_anywhere_in_a_name),
	    cmocka_unit_test(any_bytes_make_a_json_string),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
