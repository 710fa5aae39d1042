/* The mappings of one address space, over time. Read-only once built, so threads share it. */
#ifndef ADDRSPACE_SPACE_H
#define ADDRSPACE_SPACE_H

#include "binaries/image.h"
#include "perfio/trace.h"

struct space;

/*
 * JIT code whose time cannot be compared with the recording's holds from this moment plus its
 * number in its file, which is after all else. The first version at an address is thus found at
 * any real moment, and each region's `until` leads to the next version. Any of them may have been
 * live at any time: a change at or past this moment lies within the bounds of every AUX span.
 */
#define MOMENT_UNPLACED (UINT64_C(1) << 63)

enum mapping_kind {
	MAPPING_FILE,
	MAPPING_ANONYMOUS, /* never hides JIT code, and is to it what a hole is to a file */
	MAPPING_JIT,
	MAPPING_KERNEL,   /* the kernel, a module or generated code */
	MAPPING_PATCH,    /* the kernel's code after a text poke */
	MAPPING_UNPATCHED /* before the first poke; it amends the mapping that it lies in */
};

struct mapping {
	uint64_t start, end;  /* [start, end), in the traced process */
	uint64_t file_offset; /* of start */
	uint64_t since;       /* holds from this moment until a later mapping covers it */
	struct image *image;  /* never NULL; its file may be absent */

	uint64_t until; /* when the last of it was covered; since, if it repeats what was there */
	enum mapping_kind kind;
	int tid;         /* who made it, or -1 */
	int cpu;         /* on which its MMAP record was written, or -1 */
	uint32_t number; /* orders mappings of one moment */
	bool executable; /* if not, only space_find_any finds it */
};

/* Whose a space was, and when. */
struct space_life {
	int pid;                    /* -1 for the kernel */
	const char *comm;           /* the first name that its process had in it */
	uint64_t since;             /* its fork or exec, or MOMENT_FIRST */
	uint64_t until;             /* the next exec or the last exit, or MOMENT_LAST */
	const struct space *parent; /* forked from, or NULL */
};

/* Whether both put the same code at an address that they share. */
static inline bool mapping_same_code(const struct mapping *a, const struct mapping *b)
{
	return a->image == b->image && a->start - a->file_offset == b->start - b->file_offset;
}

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
	int tid;                  /* who did it, or -1 */
	int cpu;                  /* CHANGE_MMAP: where, or -1 */
	const struct mapping *by; /* the new code */
};

/*
 * The mapping that held the address at that moment or, if there was none yet, the next one to
 * appear there. The answer is therefore the same for all moments between two changes.
 * A forked space starts as its parent was at the fork, and takes its parent's next mapping where
 * it never has one of its own.
 */
bool space_find(const struct space *, uint64_t address, uint64_t moment, struct region *);

/* Narrows [*start, *last] to addresses for which space_find says the same as for this one. */
void space_narrow(const struct space *, uint64_t address, uint64_t *start, uint64_t *last);

/* The first change later than the moment, or NULL. */
const struct change *space_next_change(const struct space *, uint64_t moment);

/* As space_find, but data mappings count too. */
bool space_find_any(const struct space *, uint64_t address, uint64_t moment, struct region *);

const struct space_life *space_life(const struct space *);

/* The mappings made in this space, oldest first, without those that it has from its parent. */
const struct mapping *space_mappings(const struct space *, size_t *count);

/*
 * The code that it has from its parent, by address, for the caller to free. Each holds from the
 * fork, and is cut to the addresses that it still had then.
 */
struct mapping *space_inheritance(const struct space *, size_t *count);

#endif
