/*
 * Where the loader put a module's code. Its sections lie in a row, in the file's order, but for
 * those that are freed after loading. The loader itself sizes two of them, which hold its veneers.
 */
#ifndef BINARIES_KERNEL_MODULE_LAYOUT_H
#define BINARIES_KERNEL_MODULE_LAYOUT_H

#include "binaries/image_internal.h"

/* A section that the loader fills. Its size is 0 if there is none, or its place is not known. */
struct veneer_section {
	size_t index;
	uint64_t address, size;
};

struct module_layout {
	struct extents sections; /* the others */
	struct veneer_section plt, ftrace;

	/* For erratum 843419 of the Cortex-A53, the loader keeps ADRP from the end of a page. */
	bool may_avoid_adrp, avoids_adrp;
};

/* The image need not be open. Sections that cannot be placed are named in the notes, unless NULL.
 */
void module_layout_find(struct module_layout *, const struct image *, const struct objfile *,
			struct notes *);

/* Whether the erratum may concern an ADRP at that address. */
static inline bool module_layout_forbids_adrp(const struct module_layout *layout, uint64_t address)
{
	return layout->may_avoid_adrp && (address & 0xfff) >= 0xff8;
}

#endif
