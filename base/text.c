#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

void text_grow(struct text *text, size_t more)
{
	text->capacity = MAX(text->size + more + 1, MAX(text->capacity * 2, 256));
	text->data = memory_resize(text->data, text->capacity, 1);
}

void text_repeat(struct text *text, char c, size_t count)
{
	memset(text_reserve(text, count), c, count);
	text->size += count;
}

static void pad(struct text *text, size_t digits, size_t width)
{
	if (width > digits)
		text_repeat(text, ' ', width - digits);
}

/* The digits of 32 bits, the first in the lowest byte. */
static uint64_t hex_digits(uint32_t value)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	uint64_t spread = value;
	spread = (spread | spread << 16) & UINT64_C(0x0000ffff0000ffff);
	spread = (spread | spread << 8) & UINT64_C(0x00ff00ff00ff00ff);
	spread = (spread | spread << 4) & 15 * ones;
	uint64_t letters = (spread + 6 * ones) >> 4 & ones;
	return __builtin_bswap64(spread + '0' * ones + ('a' - '0' - 10) * letters);
}

/* Eight digits at a time: a loop over them mispredicts its end. */
void text_hex(struct text *text, uint64_t value, size_t width)
{
	size_t digits = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
	pad(text, digits, width);
	value <<= 64 - 4 * digits;
	uint64_t all[] = {hex_digits((uint32_t)(value >> 32)), hex_digits((uint32_t)value)};
	memcpy(text_reserve(text, sizeof all), all, sizeof all);
	text->size += digits;
}

void text_decimal(struct text *text, uint64_t value, size_t width)
{
	size_t digits = 1;
	for (uint64_t rest = value; rest >= 10; rest /= 10)
		digits++;
	pad(text, digits, width);
	char *at = text_reserve(text, digits) + digits;
	text->size += digits;
	do
		*--at = (char)('0' + value % 10);
	while (value /= 10);
}

void text_printf(struct text *text, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list arguments;
		va_start(arguments, format);
		int length = vsnprintf(text_reserve(text, room), room, format, arguments);
		va_end(arguments);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			text->size += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

/* The length of the well-formed, printable character at s, or 0. */
static size_t printable_length(const unsigned char *s)
{
	if (s[0] < 0x80)
		return s[0] >= 0x20 && s[0] != 0x7f;
	if (s[0] < 0xc2 || s[0] > 0xf4)
		return 0;
	size_t length = s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : 4;
	uint32_t code = s[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}
	static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
	bool surrogate = code >= 0xd800 && code < 0xe000;
	return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

/* How many of the bytes, from the first, are printable ASCII. It tests eight at a time. */
static size_t ascii_length(const unsigned char *bytes, size_t size)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	size_t at = 0;
	for (uint64_t word; size >= sizeof word && at < size; at = MIN(at + sizeof word, size)) {
		memcpy(&word, bytes + MIN(at, size - sizeof word), sizeof word);
		if (((word - 0x20 * ones) | (word + ones) | word) & 0x80 * ones)
			break;
	}
	while (at < size && bytes[at] >= 0x20 && bytes[at] < 0x7f)
		at++;
	return at;
}

void text_name(struct text *text, const char *name)
{
	const unsigned char *at = (const unsigned char *)name, *end = at + strlen(name);
	while (at < end) {
		const unsigned char *start = at;
		at += ascii_length(at, (size_t)(end - at));
		for (size_t length; (length = printable_length(at));)
			at += length;
		text_add(text, start, (size_t)(at - start));
		if (*at)
			text_printf(text, "\\x%02x", *at++);
	}
}

void text_json(struct text *text, const char *string)
{
	text_char(text, '"');
	for (const unsigned char *at = (const unsigned char *)string; *at;) {
		size_t length = printable_length(at);
		if (*at == '"' || *at == '\\')
			text_char(text, '\\');
		bool c1_control = !length && at[0] == 0xc2 && (at[1] & 0xe0) == 0x80;
		if (length)
			text_add(text, at, length);
		else if (c1_control)
			text_printf(text, "\\u%04x", *++at);
		else
			text_printf(text, "\\u%04x", *at < 0x80 ? *at : 0xfffd);
		at += MAX(length, 1);
	}
	text_char(text, '"');
}

const char *text_terminated(struct text *text)
{
	*text_reserve(text, 1) = '\0';
	return text->data;
}

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){0};
}
