/* A kernel module: from kcore, or else from its .ko file, linked as the kernel's loader does. */
#ifndef BINARIES_KERNEL_MODULE_H
#define BINARIES_KERNEL_MODULE_H

#include "binaries/image_internal.h"

extern const struct image_kind module_kind;

#endif
