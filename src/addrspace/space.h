/* The mappings of one address space, over time. Read-only once built, so threads share it. */
#ifndef ADDRSPACE_SPACE_H
#define ADDRSPACE_SPACE_H

#include "addrspace/image.h"

struct space;

struct mapping {
	uint64_t start, end;  /* [start, end), in the traced process */
	uint64_t file_offset; /* of start */
	uint64_t since;       /* holds from this moment until a later mapping covers it */
	struct image *image;  /* never NULL; its file may be absent */
};

/* Addresses that no mapping of the space ever starts or ends within. */
struct region {
	uint64_t start, end;
	const struct mapping *mapping;
	uint64_t until; /* when other code replaces it here, or MOMENT_LAST */
};

enum change_cause {
	CHANGE_MMAP,  /* by a system call of the thread `tid` */
	CHANGE_WRITE, /* by a write to memory: JIT code, a kernel patch */
};

/* A moment at which code was replaced by other code. Mapping into a hole is no change. */
struct change {
	uint64_t moment;
	enum change_cause cause;
	int tid; /* who did it, or -1 */
};

/*
 * The mapping that held the address at that moment or, if there was none yet, the next one to
 * appear there. The answer is therefore the same for all moments between two changes.
 */
bool space_find(const struct space *, uint64_t address, uint64_t moment, struct region *);

/* The first change later than the moment, or NULL. */
const struct change *space_next_change(const struct space *, uint64_t moment);

#endif
