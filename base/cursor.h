/* Reads little-endian fields. Past the end it yields zeros and remembers, so check once. */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are read in host order");

/* A view of memory that something else owns. */
struct bytes {
	const uint8_t *data;
	size_t size;
};

static inline bool bytes_start_with(struct bytes bytes, const char *mark)
{
	return bytes.size >= strlen(mark) && !memcmp(bytes.data, mark, strlen(mark));
}

struct cursor {
	const uint8_t *at;
	size_t left;
	size_t origin; /* where in its file the view began, for messages */
	bool overrun;
};

static inline struct cursor cursor_over(struct bytes view, size_t origin)
{
	return (struct cursor){.at = view.data, .left = view.size, .origin = origin};
}

static inline bool cursor_ok(const struct cursor *in)
{
	return !in->overrun;
}

/* The next size bytes, or an empty view if there are fewer. */
static inline struct bytes cursor_bytes(struct cursor *in, uint64_t size)
{
	if (size > in->left) {
		in->overrun = true;
		in->left = 0;
		return (struct bytes){0};
	}
	struct bytes view = {in->at, size};
	if (size) {
		in->at += size;
		in->left -= size;
	}
	return view;
}

static inline void cursor_skip(struct cursor *in, uint64_t size)
{
	cursor_bytes(in, size);
}

static inline uint64_t cursor_number(struct cursor *in, size_t size)
{
	uint64_t value = 0;
	struct bytes field = cursor_bytes(in, size);
	if (field.size)
		memcpy(&value, field.data, size);
	return value;
}

static inline uint8_t cursor_u8(struct cursor *in)
{
	return (uint8_t)cursor_number(in, 1);
}

static inline uint16_t cursor_u16(struct cursor *in)
{
	return (uint16_t)cursor_number(in, 2);
}

static inline uint32_t cursor_u32(struct cursor *in)
{
	return (uint32_t)cursor_number(in, 4);
}

static inline int32_t cursor_i32(struct cursor *in)
{
	return (int32_t)cursor_u32(in);
}

static inline uint64_t cursor_u64(struct cursor *in)
{
	return cursor_number(in, 8);
}

/* An unsigned LEB128, which protobuf calls a varint. Bits past the 64th are dropped. */
static inline uint64_t cursor_leb128(struct cursor *in)
{
	uint64_t value = 0;
	for (uint64_t shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
		byte = cursor_u8(in);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
	}
	return value;
}

/* A terminated string, in place; "" if the terminator is missing. */
static inline const char *cursor_string(struct cursor *in)
{
	size_t length = in->left ? strnlen((const char *)in->at, in->left) : 0;
	struct bytes string = cursor_bytes(in, length + 1);
	return string.size ? (const char *)string.data : "";
}

#endif
