/* Relocates the branches of a .ko file, and makes their veneers, as the loader does. */
#ifndef BINARIES_KERNEL_MODULE_LINK_H
#define BINARIES_KERNEL_MODULE_LINK_H

#include "binaries/kernel/module_layout.h"

/* Gives the image its code. Its layout holds the sections already, and gains the veneers. */
void module_link(struct image *, const struct module_layout *);

#endif
