/* The traced kernel's images. Thread-safe; all loads on first use. */
#ifndef BINARIES_KERNEL_KERNEL_H
#define BINARIES_KERNEL_KERNEL_H

#include "binaries/image_internal.h"
#include "binaries/kernel/kernel_files.h"

extern const struct image_kind kernel_itself;
extern const struct image_kind kernel_generated_code;

struct kernel *kernel_new(const struct image_context *);
void kernel_free(struct kernel *);

/* Names the image of kind kernel_itself, before any is used. */
void kernel_set_image(struct kernel *, struct image *);

/* The same for each module. */
void kernel_add_module(struct kernel *, const struct image *);

/* The one that has that name, as in "[snd_pcm]", or NULL. Only what it was added with may be read.
 */
const struct image *kernel_module_named(const struct kernel *, const char *name);

struct kernel_files *kernel_files(struct kernel *);

/* As recorded; of size 0 if it is not. */
struct build_id kernel_build_id(const struct kernel *);

/* Where a symbol of the kernel's image ran. It opens the image. Not for several threads at once. */
bool kernel_symbol_address(struct image *, const char *name, uint64_t *address);

/* The same for the code that the KPTI trampoline maps. */
bool kernel_trampoline_bounds(struct image *, uint64_t *start, uint64_t *end);

/* Takes an image's code from a kcore, if one holds it as it ran. */
bool kernel_use_kcore(struct image *);

/* The symbols of the boot that was traced. Those of another boot say nothing of its modules. */
const struct kallsyms *kernel_module_kallsyms(struct kernel *);

/* Where a function that modules may call ran. */
bool kernel_exported_address(struct kernel *, const char *name, uint64_t *address);

#endif
