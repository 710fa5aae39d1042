/* A kernel module: from kcore, or else from its .ko file, linked as the kernel's loader does. */
#ifndef BINARIES_KERNEL_MODULE_H
#define BINARIES_KERNEL_MODULE_H

#include "binaries/image_internal.h"

extern const struct image_kind module_kind;

/* What the kernel calls the module in that file: "[snd_pcm]" for "/lib/snd-pcm.ko.xz". */
const char *module_name(const char *path, struct arena *);

#endif
