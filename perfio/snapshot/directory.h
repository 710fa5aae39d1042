/* Reads the directory of an Arm snapshot into a builder. */
#ifndef PERFIO_SNAPSHOT_DIRECTORY_H
#define PERFIO_SNAPSHOT_DIRECTORY_H

#include "perfio/read/builder.h"

/* Whether the path is a directory with a snapshot.ini, or is that file. */
bool snapshot_is_at(const char *path);

bool snapshot_read(struct builder *, const char *path, struct notes *, struct error *);

/* The event that perf would have recorded the trace with, which shapes the samples. */
bool snapshot_add_event(struct builder *, struct snapshot *, struct error *);

#endif
