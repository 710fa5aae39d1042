/* Bytes as a file, for a library that takes only descriptors. */
#ifndef BASE_MEMORY_FILE_H
#define BASE_MEMORY_FILE_H

#include "base/cursor.h"

/* A nameless copy that vanishes when it is closed, or -1. */
int memory_file_open(struct bytes);

#endif
