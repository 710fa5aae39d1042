/* The patches of every image that the trace has reached, with a variable for each cause. */
#ifndef DECODER_PATCHING_PATCHED_IMAGES_H
#define DECODER_PATCHING_PATCHED_IMAGES_H

#include <pthread.h>

#include "base/table.h"
#include "binaries/kernel/patches.h"
#include "decoder/open_sites.h"
#include "decoder/patching/constraints.h"

struct patched_images {
	struct image *kernel; /* or NULL */
	bool waits_traced;

	pthread_mutex_t lock;
	struct table by_image;
	VEC(struct patches *) all;
	struct table numbers; /* of variables, by kind and cause */
	struct table returns; /* of soft variables, by address */
	VEC(struct variable) variables;
};

void patched_images_open(struct patched_images *, struct image *kernel, bool waits_traced);
void patched_images_close(struct patched_images *);

/* NULL if the image has no tables. Thread-safe. */
const struct patches *patched_images_find(struct patched_images *, struct image *);

/* The end of the patches that share the first one's offset. */
const struct patch *patched_images_site_end(const struct patches *, const struct patch *first);

/* Whether those patches change what the instruction does to the path. */
bool patched_images_site_branches(const struct patched_images *, const struct patches *,
				  const struct patch *first);

/* A soft variable: that the trace somewhere returns to the address. Thread-safe. */
uint32_t patched_images_return_variable(struct patched_images *, uint64_t address);

/*
 * The trace has a branch to just behind that offset. True if it is an ftrace site: the tracer
 * returns there from every call, so no other site needs a variable. Thread-safe.
 */
bool patched_images_note_return(struct patched_images *, const struct patches *, uint64_t offset);

/* Gives variables to the sites that were noted. False if there are no new ones. */
bool patched_images_add_ftrace(struct patched_images *);

/* Writes what the values say into each image, and lists the sites that they leave open. */
void patched_images_apply(struct patched_images *, struct open_sites *);

#endif
