/*
 * A folder that appears under its name only when it is complete. Until then it lies beside its
 * place under a temporary name, and Ctrl-C is deferred so that it can be removed.
 */
#ifndef BASE_STAGING_H
#define BASE_STAGING_H

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/interrupt.h"

struct staging {
	const char *name; /* as given */
	char target[PATH_MAX], temporary[PATH_MAX];
	struct interrupt_hold hold;
};

/* Fails unless nothing, or an empty folder, has that name. */
bool staging_check(const char *name, struct error *);

/* Nothing from here to staging_end allocates, so a lack of memory cannot leave it behind. */
bool staging_begin(struct staging *, const char *name, struct error *);

/* A new file at that relative path, with the folders above it. Gives its descriptor, or -1. */
int staging_create(const struct staging *, const char *path, mode_t, struct error *);

/* Gives the folder its name if it is complete, and removes it if not. */
bool staging_end(struct staging *, bool complete, struct error *);

#endif
