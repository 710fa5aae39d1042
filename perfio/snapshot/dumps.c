/* The [dump] sections of a device's file. */
#include <inttypes.h>
#include <strings.h>

#include "perfio/snapshot/reader.h"

enum {
	MOST_DUMPS = 8192
};

/* A dump of the same core that lies at some of the same addresses, or NULL. */
static const struct snapshot_dump *find_overlap(const struct snapshot *snapshot,
						const struct snapshot_dump *dump)
{
	vec_each (other, &snapshot->dumps)
		if (other->cpu == dump->cpu &&
		    (dump->address - other->address < other->bytes.size ||
		     other->address - dump->address < dump->bytes.size))
			return other;
	return NULL;
}

static void add_dump(struct reader *reader, const struct ini_section *section,
		     struct snapshot_dump dump)
{
	const struct snapshot_dump *other = find_overlap(reader->snapshot, &dump);
	if (!other)
		vec_push(&reader->snapshot->dumps, dump);
	else if (other->address != dump.address || other->bytes.size < dump.bytes.size ||
		 memcmp(other->bytes.data, dump.bytes.data, dump.bytes.size) != 0)
		notes_add(reader->notes,
			  "%s: [%s] is not used, since it overlaps the earlier dump of %s: %s",
			  section->file, section->name, other->name,
			  ini_value(section, "space")
			      ? "spaces are not told apart, so put the one that was traced first"
			      : "correct its address or length");
}

/* A length of 0 stands for the rest of the file. */
static struct bytes part_of(struct reader *reader, const struct ini_section *section,
			    struct bytes file, uint64_t offset, uint64_t length)
{
	struct cursor in = cursor_over(file, 0);
	cursor_skip(&in, offset);
	if (!in.left || length > in.left)
		notes_add(reader->notes,
			  "%s: [%s] gets only %zu bytes from its file: check its offset and length",
			  section->file, section->name, in.left);
	return cursor_bytes(&in, length ? MIN(length, in.left) : in.left);
}

static bool read_dump(struct reader *reader, const struct ini_section *section, int cpu,
		      struct error *err)
{
	struct snapshot_dump dump = {.cpu = cpu, .name = ini_required(section, "file", err)};
	uint64_t length = 0;
	if (!dump.name || !ini_required(section, "address", err) ||
	    !ini_number(section, "address", &dump.address, err) ||
	    !ini_number(section, "offset", &dump.file_offset, err) ||
	    !ini_number(section, "length", &length, err))
		return false;
	if (reader->snapshot->dumps.count == MOST_DUMPS)
		return fail(err, "%s: the snapshot has more than the limit of %d dumps",
			    section->file, MOST_DUMPS);

	struct error cause;
	if (!reader_map(reader, dump.name, &dump.bytes, &cause)) {
		notes_add(reader->notes, "a dump of memory is left out: %s", cause.message);
		return true;
	}
	if (dump.address & 1)
		notes_add(reader->notes,
			  "%s: [%s] has an odd address, which is taken for Thumb code at %#" PRIx64,
			  section->file, section->name, --dump.address);
	dump.bytes = part_of(reader, section, dump.bytes, dump.file_offset, length);
	dump.bytes.size = MIN(dump.bytes.size, UINT64_MAX - dump.address);
	if (dump.bytes.size)
		add_dump(reader, section, dump);
	return true;
}

bool dumps_read(struct reader *reader, const struct ini_section *first, int cpu, struct error *err)
{
	for (const struct ini_section *section = first; section; section = section->next)
		if (!strncasecmp(section->name, "dump", strlen("dump")) && section->entries &&
		    !read_dump(reader, section, cpu, err))
			return false;
	return true;
}
