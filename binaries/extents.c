#include "binaries/extents.h"

#include "base/search.h"

void extents_add(struct extents *extents, struct extent extent)
{
	if (extent.bytes.size)
		vec_push(&extents->list, extent);
}

static int compare_extents(const void *a, const void *b)
{
	const struct extent *first = a;
	const struct extent *second = b;
	if (first->offset != second->offset)
		return COMPARE(first->offset, second->offset);
	return COMPARE(first->bytes.size, second->bytes.size);
}

void extents_sort(struct extents *extents)
{
	vec_sort(&extents->list, compare_extents);
}

void extents_slide(struct extents *extents, uint64_t slide)
{
	vec_each (extent, &extents->list)
		extent->offset = extent->address + slide;
	extents_sort(extents);
}

const struct extent *extents_at(const struct extents *extents, uint64_t offset)
{
	size_t before = search_up_to(extents->list.items, extents->list.count, offset);
	const struct extent *extent = before ? &extents->list.items[before - 1] : NULL;
	return extent && offset - extent->offset < extent->bytes.size ? extent : NULL;
}

void extents_replace(struct extents *extents, uint64_t offset, struct bytes bytes)
{
	size_t index = (size_t)(extents_at(extents, offset) - extents->list.items);
	struct extent whole = extents->list.items[index];
	size_t cuts[] = {0, offset - whole.offset, offset - whole.offset + bytes.size,
			 whole.bytes.size};
	struct extent parts[3];
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (cuts[i] < cuts[i + 1])
			parts[count++] =
			    (struct extent){whole.offset + cuts[i],
					    whole.address + cuts[i],
					    whole.section,
					    {i == 1 ? bytes.data : whole.bytes.data + cuts[i],
					     cuts[i + 1] - cuts[i]}};
	struct extent *at = vec_reserve(&extents->list, count) + index;
	memmove(at + count, at + 1, (extents->list.count - index - 1) * sizeof *at);
	memcpy(at, parts, count * sizeof *at);
	extents->list.count += count - 1;
}

struct bytes extents_bytes(const struct extents *extents, uint64_t offset)
{
	const struct extent *extent = extents_at(extents, offset);
	if (!extent)
		return (struct bytes){0};
	size_t skipped = offset - extent->offset;
	return (struct bytes){extent->bytes.data + skipped, extent->bytes.size - skipped};
}

bool extents_offset_of(const struct extents *extents, size_t section, uint64_t address,
		       uint64_t *offset)
{
	vec_each (extent, &extents->list) {
		if (extent->section == section && address - extent->address < extent->bytes.size) {
			*offset = extent->offset + (address - extent->address);
			return true;
		}
	}
	return false;
}

void extents_free(struct extents *extents)
{
	vec_free(&extents->list);
}
