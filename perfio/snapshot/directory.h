/* Reads the directory of an Arm snapshot into a builder. */
#ifndef PERFIO_SNAPSHOT_DIRECTORY_H
#define PERFIO_SNAPSHOT_DIRECTORY_H

#include "perfio/read/builder.h"

/* Whether the path is a directory with a snapshot.ini, or is that file. */
bool snapshot_is_at(const char *path);

bool snapshot_read(struct builder *, const char *path, struct notes *, struct error *);

#endif
