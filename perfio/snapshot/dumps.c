/* The [dump] sections of a device's file. */
#include <gelf.h>
#include <inttypes.h>
#include <strings.h>

#include "base/elf_segment.h"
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
	dump.bytes.size = MIN(dump.bytes.size, UINT64_MAX - dump.address);
	if (!dump.bytes.size)
		return;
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

/* An ELF file's loadable segments that have contents. */
struct segments {
	VEC(GElf_Phdr) list;
	VEC(uint64_t) paddings; /* of each */
	bool moves;             /* it is position-independent */
};

/* None if it is no whole ELF file, as when memory was dumped from a loaded library's start. */
static struct segments segments_of(struct bytes file)
{
	struct segments segments = {0};
	GElf_Ehdr header;
	size_t count = 0;
	elf_version(EV_CURRENT);
	Elf *elf = bytes_start_with(file, ELFMAG) ? elf_memory((char *)file.data, file.size) : NULL;
	bool whole = elf && gelf_getehdr(elf, &header) && !elf_getphdrnum(elf, &count);
	for (size_t i = 0; whole && i < MIN(count, MOST_DUMPS); i++) {
		GElf_Phdr segment;
		whole = gelf_getphdr(elf, (int)i, &segment);
		if (!whole || segment.p_type != PT_LOAD || !segment.p_filesz)
			continue;
		whole = segment.p_offset <= file.size &&
			segment.p_filesz <= file.size - segment.p_offset;
		vec_push(&segments.list, segment);
		vec_push(&segments.paddings,
			 elf_segment_padding(elf, segment.p_offset, segment.p_filesz));
	}
	segments.moves = whole && header.e_type == ET_DYN;
	segments.list.count *= whole;
	elf_end(elf);
	return segments;
}

/* Whether its code is where it belongs if the file is laid at the address as it is. */
static bool lies_as_loaded(const struct segments *segments, uint64_t address)
{
	const GElf_Phdr *first = segments->list.items;
	uint64_t base = segments->moves && address ? first->p_vaddr - first->p_offset : address;
	vec_each (segment, &segments->list)
		if ((segment->p_flags & PF_X) && segment->p_vaddr - segment->p_offset != base)
			return false;
	return true;
}

/* An address of 0, or one that the file has itself, says nothing against where it was linked. */
static uint64_t slide_of(const struct segments *segments, uint64_t address)
{
	uint64_t lowest = UINT64_MAX;
	vec_each (segment, &segments->list) {
		if (address - segment->p_vaddr < segment->p_filesz || address == segment->p_paddr)
			return 0;
		lowest = MIN(lowest, segment->p_vaddr);
	}
	return address ? address - lowest : 0;
}

/* False if the dump is not an ELF file that must be loaded by its segments. */
static bool add_segments(struct reader *reader, const struct ini_section *section,
			 struct snapshot_dump file)
{
	struct segments segments = segments_of(file.bytes);
	bool is_elf = segments.list.count && !lies_as_loaded(&segments, file.address);
	uint64_t slide = is_elf ? slide_of(&segments, file.address) : 0;
	if (is_elf)
		notes_add(reader->notes, "%s: [%s] is an ELF file, so its segments are loaded %s",
			  section->file, section->name,
			  slide ? "with the lowest at that address" : "where they were linked");
	file.elf = reader_path(reader, file.name);
	for (size_t i = 0; is_elf && i < segments.list.count; i++) {
		const GElf_Phdr *segment = &segments.list.items[i];
		struct snapshot_dump dump = file;
		uint64_t padding = segments.paddings.items[i];
		dump.address = segment->p_vaddr + padding + slide;
		dump.file_offset = segment->p_offset + padding;
		dump.bytes =
		    (struct bytes){file.bytes.data + dump.file_offset, segment->p_filesz - padding};
		add_dump(reader, section, dump);
	}
	vec_free(&segments.list);
	vec_free(&segments.paddings);
	return is_elf;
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
	if (reader->snapshot->dumps.count >= MOST_DUMPS)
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
	if (!dump.file_offset && add_segments(reader, section, dump))
		return true;
	dump.bytes = part_of(reader, section, dump.bytes, dump.file_offset, length);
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
