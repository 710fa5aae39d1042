/* Loads what takes long on several threads, or while the trace is decoded. */
#ifndef BINARIES_PRELOADER_H
#define BINARIES_PRELOADER_H

#include "base/pool.h"
#include "binaries/image_set.h"

/* Zeroed, but for the first two, has started nothing. The set must have all its images. */
struct preloader {
	struct image_set *images;
	struct pool *pool;
	struct preload *by_image, *latest;
};

/*
 * A module whose code came from a kcore finds its file, and decompresses it, only when asked. These
 * start that for one image, which may be NULL, and for all that have run.
 */
void preloader_find_file(struct preloader *, struct image *);
void preloader_find_files(struct preloader *);

/* They may go unused, so it does nothing where that could add a note: with --kallsyms, say. */
void preloader_load_kernel_symbols(struct preloader *);

/* Does here what no other thread has begun. True if those are still at work. */
bool preloader_help(struct preloader *);

/* Waits for what has been started. This thread helps. */
void preloader_close(struct preloader *);

#endif
