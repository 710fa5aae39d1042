/* Builds the kernel's space from its mappings, generated code and text pokes. */
#ifndef ADDRSPACE_KERNEL_CODE_H
#define ADDRSPACE_KERNEL_CODE_H

#include "addrspace/space_set.h"
#include "base/table.h"
#include "binaries/image_set.h"
#include "perfio/event.h"
#include "perfio/recording.h"

struct poke {
	uint64_t moment, address;
	int tid;
	struct bytes old_code, new_code;
	struct mapping target; /* what it patches; the image is NULL if nothing was mapped */
	bool first;            /* of those bytes of that target */
};

/* Set space, which has a set to itself, images and recording. The rest starts zeroed. */
struct kernel_code {
	struct space *space;
	struct image_set *images;
	const struct recording *recording;
	struct image *image;         /* the kernel itself, once it is mapped */
	struct table registered;     /* the addresses at which there has been generated code */
	VEC(uint64_t) first_modules; /* the starts of those that were there when recording began */
	VEC(struct poke) pokes;
};

/* Each takes events of its kind, in order. */
void kernel_code_mmap(struct kernel_code *, const struct event *);
void kernel_code_ksymbol(struct kernel_code *, const struct event *);
void kernel_code_poke(struct kernel_code *, const struct event *);

/* Indexes the space, and releases all else. */
bool kernel_code_finish(struct kernel_code *, struct error *);

#endif
