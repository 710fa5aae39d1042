#include "binaries/elf/landing_pads.h"

#include <dwarf.h>

#include "base/search.h"
#include "binaries/elf/eh_frame.h"

struct reader {
	struct landing_pads *pads;
	struct eh_section tables;
};

static void read_table(void *context, const struct eh_function *function)
{
	struct reader *reader = context;
	if (!function->lsda)
		return;
	struct cursor in = cursor_over(reader->tables.bytes, 0);
	cursor_skip(&in, function->lsda - reader->tables.address);
	unsigned encoding = cursor_u8(&in);
	uint64_t base = encoding == DW_EH_PE_omit
			    ? function->start
			    : eh_section_pointer(&reader->tables, &in, encoding);
	if (cursor_u8(&in) != DW_EH_PE_omit)
		cursor_leb128(&in); /* where the types are */
	encoding = cursor_u8(&in);
	struct cursor sites = cursor_over(cursor_bytes(&in, cursor_leb128(&in)), 0);

	/* No more sites than bytes, however many functions claim one table. */
	while (sites.left && reader->pads->sites.count < reader->tables.bytes.size) {
		uint64_t start =
		    function->start + eh_section_value(&reader->tables, &sites, encoding);
		uint64_t end = start + eh_section_value(&reader->tables, &sites, encoding);
		uint64_t pad = eh_section_value(&reader->tables, &sites, encoding);
		cursor_leb128(&sites); /* the action */
		if (cursor_ok(&sites))
			vec_push(&reader->pads->sites,
				 (struct call_site){start, end, pad ? base + pad : 0});
	}
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct call_site *)a)->start, ((const struct call_site *)b)->start);
}

void landing_pads_load(struct landing_pads *pads, struct image *image)
{
	struct error ignored;
	bool absent;
	const char *path = image_is_kernel(image) ? NULL : image_file(image);
	struct objfile *file = path ? objfile_open(path, &absent, &ignored) : NULL;
	if (!file)
		return;
	struct reader reader = {pads, eh_section_named(file, ".gcc_except_table")};
	if (reader.tables.bytes.size)
		eh_frame_each(file, read_table, &reader);
	vec_sort(&pads->sites, by_start);
	objfile_free(file);
}

uint64_t landing_pads_find(const struct landing_pads *pads, uint64_t call)
{
	size_t count = search_up_to(pads->sites.items, pads->sites.count, call);
	return count && call < pads->sites.items[count - 1].end ? pads->sites.items[count - 1].pad
								: 0;
}

void landing_pads_free(struct landing_pads *pads)
{
	vec_free(&pads->sites);
}
