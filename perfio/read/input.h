/* Finds the files of a recording, maps them, and has them read. */
#ifndef PERFIO_READ_INPUT_H
#define PERFIO_READ_INPUT_H

#include "perfio/read/builder.h"

/* A file, a FIFO, a directory or, for "-", standard input. */
bool input_read(struct builder *, const char *path, struct notes *, struct error *);

#endif
