/* Where a C++ exception that passes through a call lands: from .eh_frame and .gcc_except_table. */
#ifndef BINARIES_ELF_LANDING_PADS_H
#define BINARIES_ELF_LANDING_PADS_H

#include "base/vec.h"
#include "binaries/image.h"

/* All are addresses as the ELF file gives them. */
struct call_site {
	uint64_t start, end;
	uint64_t pad;
};

/* Zeroed is empty. */
struct landing_pads {
	VEC(struct call_site) sites; /* by start */
};

/* Adds none if the image has no such tables, and passes over what is malformed. */
void landing_pads_load(struct landing_pads *, struct image *);

/* For the call at that address; 0 if it has none. */
uint64_t landing_pads_find(const struct landing_pads *, uint64_t call);

void landing_pads_free(struct landing_pads *);

#endif
