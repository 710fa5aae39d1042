/* The names of kernel modules. */
#ifndef BINARIES_KERNEL_MODULE_NAME_H
#define BINARIES_KERNEL_MODULE_NAME_H

#include "base/arena.h"

/* What the kernel calls the module in that file: "[snd_pcm]" for "/lib/snd-pcm.ko.xz". */
const char *module_name(const char *path, struct arena *);

#endif
