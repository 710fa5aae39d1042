/* Reads the directory of an Arm snapshot into a builder. */
#ifndef PERFIO_SNAPSHOT_DIRECTORY_H
#define PERFIO_SNAPSHOT_DIRECTORY_H

#include "perfio/read/builder.h"
#include "perfio/snapshot/snapshot.h"

bool snapshot_read(struct builder *, const char *path, struct notes *, struct error *);

#endif
