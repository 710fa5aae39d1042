/*
 * With KPTI, every entry from user space and every return to it runs a few pages of the kernel at a
 * second address, in the fixed map. No record gives that address, and it differs between builds.
 */
#ifndef BINARIES_KERNEL_TRAMPOLINE_H
#define BINARIES_KERNEL_TRAMPOLINE_H

#include "binaries/image.h"

struct trampoline {
	uint64_t address;      /* in the fixed map */
	uint64_t offset, size; /* of the same code in the kernel's image */
};

/* Opens the kernel's image. False if the kernel has no trampoline, or its symbols do not say. */
bool trampoline_find(struct image *kernel, struct trampoline *);

#endif
