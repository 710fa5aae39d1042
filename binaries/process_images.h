/* The kinds of image that a process maps. */
#ifndef BINARIES_PROCESS_IMAGES_H
#define BINARIES_PROCESS_IMAGES_H

#include "binaries/image_internal.h"

extern const struct image_kind process_images_file;

/* Its path is that of the process's perf-PID.map. */
extern const struct image_kind process_images_anonymous;

/* A file that the user names, and that is not searched for. */
extern const struct image_kind process_images_given;

#endif
