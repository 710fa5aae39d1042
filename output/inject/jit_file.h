/* A piece of JIT code as an ELF file, which is the only form in which perf takes its name. */
#ifndef OUTPUT_INJECT_JIT_FILE_H
#define OUTPUT_INJECT_JIT_FILE_H

#include "base/error.h"
#include "binaries/image.h"

enum {
	JIT_FILE_CODE_OFFSET = 128
};

/* Writes it at the image's name, which is beside its jitdump, under that root. */
bool jit_file_write(struct image *, const char *root, struct error *);

#endif
