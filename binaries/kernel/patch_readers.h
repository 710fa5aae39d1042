/* The readers of each table, for patches.c. Each gives what is wrong with an entry, or NULL. */
#ifndef BINARIES_KERNEL_PATCH_READERS_H
#define BINARIES_KERNEL_PATCH_READERS_H

#include "binaries/kernel/patch_table.h"
#include "binaries/kernel/patches.h"

struct patch_reader {
	struct patches *patches;
	struct patch_table table;
	uint64_t nops_callback; /* the identity of alt_cb_patch_nops, or 0 */
	uint64_t ftrace_caller; /* its offset, or 0 */
	bool nops_before_functions;
};

const char *patch_read_alternative(struct patch_reader *, size_t at);
const char *patch_read_jump_label(struct patch_reader *, size_t at);

void patch_prepare_ftrace(struct patch_reader *);
const char *patch_read_ftrace_site(struct patch_reader *, size_t at);

/* The instruction that an image has at an offset; 0, which is undefined, if it has none. */
static inline uint32_t patch_instruction_at(const struct image *image, uint64_t offset)
{
	struct cursor in = cursor_over(extents_bytes(&image->code, offset), 0);
	return cursor_u32(&in);
}

#endif
