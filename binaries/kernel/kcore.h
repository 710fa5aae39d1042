/*
 * A kcore that is not the recording's own: one in the build-id cache, or that of the running
 * kernel. It is of the traced build, at the traced address. /proc/kcore can be neither mapped nor
 * packed, so each image takes a copy of its own part. For one thread at a time.
 */
#ifndef BINARIES_KERNEL_KCORE_H
#define BINARIES_KERNEL_KCORE_H

#include "binaries/kernel/kallsyms.h"
#include "binaries/search/search.h"

struct kcore {
	char *path, *kallsyms_path;
	struct kallsyms kallsyms; /* from the same folder */
};

/* The anchor is the symbol that ran at that address. False if there is none. */
bool kcore_find(struct kcore *, const struct image_options *, const struct build_id *,
		const char *anchor, uint64_t address);

/* A core file that holds only those addresses, or NULL. */
struct objfile *kcore_copy(const struct kcore *, uint64_t start, uint64_t size);

void kcore_free(struct kcore *);

#endif
