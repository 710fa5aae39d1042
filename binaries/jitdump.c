#include "binaries/jitdump.h"

enum {
	JITDUMP_MAGIC = 0x4A695444,
	JITDUMP_MAGIC_SWAPPED = 0x4454694A,
	JITDUMP_VERSION_MAX = 2,
	JITDUMP_FLAGS_ARCH_TIMESTAMP = 1,
	FILE_HEADER_SIZE = 40,
	RECORD_HEADER_SIZE = 16,
};

enum {
	JIT_CODE_LOAD = 0,
	JIT_CODE_MOVE = 1,
};

bool jitdump_is_named(const char *path)
{
	const char *name = strrchr(path, '/');
	if (!name || strncmp(name, "/jit-", strlen("/jit-")) != 0)
		return false;
	name += strlen("/jit-");
	size_t digits = strspn(name, "0123456789");
	return digits && !strcmp(name + digits, ".dump");
}

bool jitdump_open(struct jitdump *dump, struct bytes file, struct error *err)
{
	struct cursor in = cursor_over(file, 0);
	uint32_t magic = cursor_u32(&in);
	uint32_t version = cursor_u32(&in);
	uint32_t size = cursor_u32(&in);
	cursor_skip(&in, 20); /* machine, padding, pid, time of creation */
	uint64_t flags = cursor_u64(&in);

	if (magic == JITDUMP_MAGIC_SWAPPED)
		return fail(err, "is big-endian, which is not supported");
	if (magic != JITDUMP_MAGIC)
		return fail(err, "is not a jitdump file");
	if (!cursor_ok(&in) || size < FILE_HEADER_SIZE || size > file.size)
		return fail(err, "has a damaged header");
	if (version > JITDUMP_VERSION_MAX)
		return fail(err, "has version %u, which is not supported", version);
	*dump = (struct jitdump){
	    .counter_stamps = flags & JITDUMP_FLAGS_ARCH_TIMESTAMP, .offset = size, .file = file};
	return true;
}

static bool parse_record(struct cursor *in, struct jitdump_record *record)
{
	record->pid = cursor_i32(in);
	record->tid = cursor_i32(in);
	cursor_skip(in, record->moved ? 16 : 8); /* vma and, in a move, the old address */
	record->address = cursor_u64(in);
	record->size = cursor_u64(in);
	record->index = cursor_u64(in);
	if (!record->moved) {
		record->name = cursor_string(in);
		record->code = cursor_bytes(in, record->size);
	}
	return cursor_ok(in);
}

bool jitdump_next(struct jitdump *dump, struct jitdump_record *record)
{
	while (!dump->damaged && dump->offset < dump->file.size) {
		struct cursor in = cursor_over(dump->file, 0);
		cursor_skip(&in, dump->offset);
		uint32_t id = cursor_u32(&in);
		uint64_t size = cursor_u32(&in);
		*record =
		    (struct jitdump_record){.moved = id == JIT_CODE_MOVE, .stamp = cursor_u64(&in)};
		if (cursor_ok(&in) && !id && !size && !record->stamp)
			return false; /* the zeros of a file that was grown ahead of its records */

		/* A size below the header's wraps around, and so overruns too. */
		struct cursor body = cursor_over(cursor_bytes(&in, size - RECORD_HEADER_SIZE), 0);
		bool wanted = id == JIT_CODE_LOAD || id == JIT_CODE_MOVE;
		dump->damaged = !cursor_ok(&in) || (wanted && !parse_record(&body, record));
		if (dump->damaged)
			return false;
		dump->offset += size;
		if (wanted)
			return true;
	}
	return false;
}
