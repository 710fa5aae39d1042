/* The symbols that simpleperf stores in a recording, for binaries that have none of their own. */
#ifndef BINARIES_RECORDED_SYMBOLS_H
#define BINARIES_RECORDED_SYMBOLS_H

#include "binaries/image_internal.h"

/* For a process's file, a module or the kernel. */
void recorded_symbols_add(struct image *);

/* Where a module's .text ran. False if the recording does not say. */
bool recorded_symbols_text_start(const struct image *, uint64_t *start);

#endif
