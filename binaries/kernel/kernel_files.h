/* The kcore and the kallsyms that the kernel's images share. Thread-safe; each loads on first use.
 */
#ifndef BINARIES_KERNEL_KERNEL_FILES_H
#define BINARIES_KERNEL_KERNEL_FILES_H

#include "binaries/image_internal.h"
#include "binaries/kernel/kcore.h"

struct kernel_files {
	const struct image_context *context;
	struct image *image; /* the kernel itself; NULL if the recording does not map it */

	pthread_mutex_t lock;
	bool kcore_sought, kallsyms_sought;
	struct objfile *kcore;    /* the recording's own, or NULL */
	struct kcore other_kcore; /* in its place; else its path is NULL */
	struct kallsyms own_kallsyms;
	const struct kallsyms *kallsyms;
	uint64_t kallsyms_slide; /* from its boot to the traced one */
};

void kernel_files_init(struct kernel_files *, const struct image_context *);
void kernel_files_free(struct kernel_files *);

/* Never NULL. Once it has returned, kallsyms_slide may be read. */
const struct kallsyms *kernel_files_kallsyms(struct kernel_files *);

/* Takes the code of the kernel, a module or generated code from a kcore that holds it as it ran. */
bool kernel_files_use_kcore(struct kernel_files *, struct image *);

/* Appends what a kcore holds between two of the kernel's symbols, and gives its path. Or NULL. */
const char *kernel_files_read(struct kernel_files *, const char *start_symbol,
			      const char *end_symbol, struct text *);

#endif
