/* Puts the code of jit-PID.dump files into the spaces that announced them. */
#ifndef ADDRSPACE_JIT_CODE_H
#define ADDRSPACE_JIT_CODE_H

#include "addrspace/space_set.h"
#include "base/table.h"
#include "binaries/image_set.h"
#include "perfio/recording.h"

struct jit_file {
	const char *path;
	struct space *space;
};

/* Zeroed is empty. */
struct jit_files {
	VEC(struct jit_file) list;
	struct table numbers; /* from the path and pid to a place in the list, plus 1 */
};

/* A later process with the same pid overwrites the file, so the last to announce it gets it. */
void jit_code_announce(struct jit_files *, const char *path, struct space *);

/* Reads the files and empties the list. The names of images go into their spaces' arena. */
void jit_code_load(struct jit_files *, const struct recording *, struct image_set *,
		   struct notes *);

#endif
