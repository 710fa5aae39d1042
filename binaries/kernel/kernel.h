/* The traced kernel's images, and the files that they share. Thread-safe; all loads on first use.
 */
#ifndef BINARIES_KERNEL_KERNEL_H
#define BINARIES_KERNEL_KERNEL_H

#include "binaries/image_internal.h"
#include "binaries/kernel/kallsyms.h"

extern const struct image_kind kernel_itself;
extern const struct image_kind kernel_generated_code;

struct kernel *kernel_new(const struct image_context *);
void kernel_free(struct kernel *);

/* Names the image of kind kernel_itself, before any is used. */
void kernel_set_image(struct kernel *, struct image *);

/* Takes an image's code from kcore, if that holds its start. */
bool kernel_use_kcore(struct image *);

/* The symbols of the boot that was traced. Those of another boot say nothing of its modules. */
const struct kallsyms *kernel_module_kallsyms(struct kernel *);

/* Where a function that modules may call ran. */
bool kernel_exported_address(struct kernel *, const char *name, uint64_t *address);

#endif
