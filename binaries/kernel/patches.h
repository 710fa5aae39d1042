/*
 * What Linux may have written over an image's code, from the image's own tables of alternatives,
 * jump labels and ftrace sites. One thread at a time may use all this, before the code is decoded.
 */
#ifndef BINARIES_KERNEL_PATCHES_H
#define BINARIES_KERNEL_PATCHES_H

#include "base/vec.h"
#include "binaries/image.h"

/* What a patch depends on. */
enum patch_kind {
	PATCH_CAPABILITY, /* an alternative; fixed at boot */
	PATCH_CALLBACK, /* an alternative that a function writes: taken to give NOPs, or nothing */
	PATCH_STATIC_KEY, /* a jump label; may flip at any time */
	PATCH_FTRACE,     /* one function's call to the tracer; likewise */
	PATCH_KIND_COUNT,
};

/* The instruction at the offset, for as long as a cause has the value. */
struct patch {
	uint64_t offset;
	uint64_t cause; /* one of its kind, the same in every image */
	uint32_t instruction;
	uint32_t order;    /* of two at one offset, the later wins */
	uint32_t variable; /* for the caller */
	uint8_t kind;      /* enum patch_kind */
	bool value;
};

struct ftrace_site {
	uint64_t offset;
	uint32_t call; /* the instruction while it is traced, or 0 if that is not known */
	bool added;    /* it has patches */
};

struct patches {
	struct image *image;
	VEC(struct patch) list; /* by offset, then order */
	VEC(struct ftrace_site)
	ftrace_sites;         /* by offset; they hold NOPs, and have no patches yet */
	uint64_t tracer_call; /* the offset of a call whose target only the kernel knew, or 0 */
	bool from_memory; /* the code is a copy of the running kernel's, with its alternatives */
};

bool patches_is_vmlinux(const struct image *);

/* Whether it is a vDSO that may lack its alternatives. It opens one. */
bool patches_is_linked_vdso(struct image *);

/* Whether the image has such tables. Opens it. */
bool patches_listed(struct image *);

/*
 * Gives the image a copy of its code to write to. A damaged table is left out, with a note.
 * `kernel` is the image of vmlinux, or NULL. False, with nothing to free, if there is no table.
 */
bool patches_read(struct patches *, struct image *, struct image *kernel);
void patches_free(struct patches *);

/* The ftrace site at that offset, or NULL. */
struct ftrace_site *patches_ftrace_site(const struct patches *, uint64_t offset);

/* Gives patches to the sites that are newly marked as added. False if there are none. */
bool patches_add_ftrace(struct patches *);

/* The instruction that the image now has there; 0 if there is none. */
uint32_t patches_instruction(const struct patches *, uint64_t offset);
void patches_write(struct patches *, uint64_t offset, uint32_t instruction);

/* The name of the object in vmlinux that holds a static key, or NULL. */
const char *patches_key_name(struct image *kernel, uint64_t cause);

#endif
