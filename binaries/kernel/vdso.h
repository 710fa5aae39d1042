/* Finds a vDSO of which perf kept no copy: mostly, it recorded no build-id either. */
#ifndef BINARIES_KERNEL_VDSO_H
#define BINARIES_KERNEL_VDSO_H

#include "binaries/image_internal.h"

/*
 * Takes it from a kcore, vmlinux, this process or the build-id cache, and tells `pack` of it.
 * If there is none it gives NULL, and the failure names the nearest miss.
 */
struct objfile *vdso_find(struct image *, struct search_failure *);

#endif
