#include "binaries/segments.h"

#include "binaries/image_internal.h"

enum {
	MOST_SEGMENTS = 256 /* they are searched one by one; a linker makes one or two */
};

struct segments segments_of(struct image *image, enum offset_origin origin)
{
	struct segments segments = {0};
	image = image->patched ? image->patched : image;
	if (image_state(image) != IMAGE_READY || !image_with_file(image)->file)
		return segments;
	GElf_Phdr header;
	uint64_t lowest = UINT64_MAX;
	for (int i = 0; gelf_getphdr(image->file->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		lowest = MIN(lowest, header.p_vaddr);
		uint64_t offset = origin == ORIGIN_FILE ? header.p_offset : header.p_vaddr - lowest;
		if (header.p_flags & PF_X)
			segments_add(&segments,
				     (struct segment){header.p_vaddr, offset, header.p_filesz});
	}
	return segments;
}

static bool overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size)
{
	return a < b + b_size && b < a + a_size;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(((const struct segment *)a)->address, ((const struct segment *)b)->address);
}

bool segments_add(struct segments *segments, struct segment added)
{
	if (!added.size || added.size > UINT64_MAX - MAX(added.address, added.offset))
		return false;
	vec_each (segment, &segments->list)
		if (overlap(segment->address, segment->size, added.address, added.size) ||
		    overlap(segment->offset, segment->size, added.offset, added.size))
			return !memcmp(segment, &added, sizeof added);
	if (segments->list.count == MOST_SEGMENTS)
		return false;
	vec_push(&segments->list, added);
	vec_sort(&segments->list, compare_addresses);
	return true;
}

bool segments_shift(const struct segments *segments)
{
	vec_each (segment, &segments->list)
		if (segment->address != segment->offset)
			return true;
	return false;
}

bool segments_to_offset(const struct segments *segments, uint64_t *address)
{
	vec_each (segment, &segments->list) {
		if (*address - segment->address < segment->size) {
			*address += segment->offset - segment->address;
			return true;
		}
	}
	return false;
}

bool segments_to_address(const struct segments *segments, uint64_t *offset)
{
	vec_each (segment, &segments->list) {
		if (*offset - segment->offset < segment->size) {
			*offset += segment->address - segment->offset;
			return true;
		}
	}
	return false;
}
