/* Source lines and inlined calls, read with libdw. One thread at a time may use each. */
#ifndef BINARIES_ELF_DEBUG_INFO_H
#define BINARIES_ELF_DEBUG_INFO_H

#include "binaries/elf/objfile.h"
#include "binaries/image_types.h"

struct debug_info;

/* NULL if the file has no DWARF. It, and dwz's alternate file or NULL, outlive the result. */
struct debug_info *debug_info_open(const struct objfile *, const struct objfile *alt,
				   bool keep_mangled);
void debug_info_free(struct debug_info *);

/* The path that it gives for dwz's alternate file, or NULL. */
const char *debug_info_alt_path(const struct debug_info *);

struct debug_place {
	size_t section; /* as an extent has it */
	uint64_t address;
	uint64_t offset; /* in the image */
};

/* As image.h describes them. What they give lasts as long as the debug_info. */
bool debug_info_line(struct debug_info *, struct debug_place, struct source_line *);
const struct inlined_call *debug_info_inlined_call(struct debug_info *, struct debug_place);
struct source_line debug_info_declaration(struct debug_info *, struct debug_place);

typedef VEC(struct line_extent) line_extent_list;

/* Adds the lines of one part of the code, in order, as the layout places them. False past the last.
 */
bool debug_info_part(struct debug_info *, size_t part, const struct extents *layout,
		     line_extent_list *);

#endif
