#include "output/export/protobuf.h"

enum {
	WIRE_VARINT = 0,
	WIRE_LEN = 2,
	VARINT_MAX = 10,
};

static size_t encode(char *to, uint64_t value)
{
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		to[size++] = (char)(value | 0x80);
	to[size] = (char)value;
	return size + 1;
}

static void add_varint(struct text *out, uint64_t value)
{
	size_t size = encode(text_reserve(out, VARINT_MAX), value);
	out->size += size;
}

void protobuf_number(struct text *out, unsigned field, uint64_t value)
{
	add_varint(out, field << 3 | WIRE_VARINT);
	add_varint(out, value);
}

void protobuf_string(struct text *out, unsigned field, const char *string)
{
	size_t start = protobuf_begin(out, field);
	text_string(out, string);
	protobuf_end(out, start);
}

/* One byte is left for the length, since nearly every message is short. */
size_t protobuf_begin(struct text *out, unsigned field)
{
	add_varint(out, field << 3 | WIRE_LEN);
	text_char(out, 0);
	return out->size;
}

void protobuf_end(struct text *out, size_t start)
{
	char length[VARINT_MAX];
	size_t size = out->size - start, more = encode(length, size) - 1;
	if (more) {
		text_repeat(out, 0, more);
		memmove(out->data + start + more, out->data + start, size);
	}
	memcpy(out->data + start - 1, length, more + 1);
}
