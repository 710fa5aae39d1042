/* simpleperf's list of binaries and their symbols: `file` is plain, and `file2` is protobuf. */
#include "perfio/simpleperf/simpleperf.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_64_BITS = 1,
	WIRE_BYTES = 2,
	WIRE_32_BITS = 5,
};

enum {
	FILE_PATH = 1,
	FILE_TYPE,
	FILE_LOWEST_ADDRESS,
	FILE_SYMBOL,
	FILE_OF_ELF = 6, /* this and the next are messages that hold only the lowest offset */
	FILE_OF_MODULE,
};

enum {
	SYMBOL_ADDRESS = 1,
	SYMBOL_SIZE,
	SYMBOL_NAME,
};

struct field {
	uint64_t number, value;
	struct bytes bytes;
};

static bool next_field(struct cursor *in, struct field *field)
{
	if (!in->left)
		return false;
	uint64_t tag = cursor_leb128(in);
	enum wire_type type = tag & 7;
	*field = (struct field){.number = tag >> 3};
	if (type == WIRE_VARINT)
		field->value = cursor_leb128(in);
	else if (type == WIRE_BYTES)
		field->bytes = cursor_bytes(in, cursor_leb128(in));
	else
		cursor_skip(in, type == WIRE_64_BITS ? 8 : type == WIRE_32_BITS ? 4 : UINT64_MAX);
	return cursor_ok(in);
}

/* One that is left out is zero. */
static struct field field_in(struct bytes message, uint64_t number)
{
	struct cursor in = cursor_over(message, 0);
	for (struct field field; next_field(&in, &field);)
		if (field.number == number)
			return field;
	return (struct field){0};
}

bool simpleperf_next_symbol(const struct simpleperf_file *file, struct cursor *in,
			    struct simpleperf_symbol *symbol)
{
	if (!file->protobuf) {
		symbol->address = cursor_u64(in);
		symbol->size = cursor_u32(in);
		const char *name = cursor_string(in);
		symbol->name = (struct bytes){(const uint8_t *)name, strlen(name)};
		return cursor_ok(in);
	}
	for (struct field field; next_field(in, &field);)
		if (field.number == FILE_SYMBOL) {
			*symbol =
			    (struct simpleperf_symbol){field_in(field.bytes, SYMBOL_ADDRESS).value,
						       field_in(field.bytes, SYMBOL_SIZE).value,
						       field_in(field.bytes, SYMBOL_NAME).bytes};
			return true;
		}
	return false;
}

static void parse_protobuf(struct cursor *in, struct simpleperf_file *file, struct arena *arena)
{
	file->symbols = (struct bytes){in->at, in->left};
	for (struct field field; next_field(in, &field);) {
		if (field.number == FILE_PATH && field.bytes.size)
			file->path =
			    arena_string(arena, (const char *)field.bytes.data, field.bytes.size);
		else if (field.number == FILE_TYPE)
			file->type = field.value;
		else if (field.number == FILE_LOWEST_ADDRESS)
			file->lowest_address = field.value;
		else if (field.number == FILE_OF_ELF || field.number == FILE_OF_MODULE)
			file->lowest_offset = field_in(field.bytes, 1).value;
	}
}

static void parse_plain(struct cursor *in, struct simpleperf_file *file)
{
	file->path = cursor_string(in);
	file->type = cursor_u32(in);
	file->lowest_address = cursor_u64(in);
	uint32_t count = cursor_u32(in);
	struct cursor symbols = *in;
	struct simpleperf_symbol symbol;
	while (count && simpleperf_next_symbol(file, in, &symbol))
		count--;
	file->symbols = cursor_bytes(&symbols, symbols.left - in->left);
	/* Old files leave it out. */
	file->lowest_offset = in->left == sizeof(uint64_t) ? cursor_u64(in) : file->lowest_address;
}

bool simpleperf_read_files(struct simpleperf *simpleperf, struct bytes bytes, bool protobuf,
			   struct arena *arena)
{
	for (struct cursor in = cursor_over(bytes, 0); in.left;) {
		struct cursor entry = cursor_over(cursor_bytes(&in, cursor_u32(&in)), 0);
		struct simpleperf_file file = {.path = "", .protobuf = protobuf};
		if (protobuf)
			parse_protobuf(&entry, &file, arena);
		else
			parse_plain(&entry, &file);
		if (!cursor_ok(&in) || !cursor_ok(&entry))
			return false;
		vec_push(&simpleperf->files, file);
	}
	return true;
}

const struct simpleperf_file *simpleperf_find_file(const struct simpleperf *simpleperf,
						   const char *path)
{
	for (size_t i = 0; simpleperf && i < simpleperf->files.count; i++)
		if (!strcmp(simpleperf->files.items[i].path, path))
			return &simpleperf->files.items[i];
	return NULL;
}
