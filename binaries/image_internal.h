/* What an image is made of, for the files that load each kind. */
#ifndef BINARIES_IMAGE_INTERNAL_H
#define BINARIES_IMAGE_INTERNAL_H

#include <pthread.h>

#include "base/cause.h"
#include "base/table.h"
#include "binaries/elf/debug_info.h"
#include "binaries/image.h"
#include "binaries/search/search.h"
#include "binaries/symbols.h"

/* Each function may be NULL. It runs at most once, under the image's lock. */
struct image_kind {
	void (*open)(struct image *);        /* finds the code, or calls image_fail */
	void (*find_file)(struct image *);   /* after open, if the code did not need the file */
	void (*add_symbols)(struct image *); /* after both */
	bool in_kernel;
};

/* What the images of a set share. */
struct image_context {
	struct image_options options;
	struct notes *notes;
	struct kernel *kernel;
};

struct image {
	const struct image_kind *kind;
	const struct image_context *context;
	size_t index;
	const char *name;
	const char *path;       /* as recorded, or NULL */
	const char *given_file; /* where a given image is read from */
	struct build_id recorded_id;
	const char *anchor;    /* the kernel's symbol at start */
	uint64_t start;        /* where the kernel's anchor or a module ran */
	uint64_t size;         /* at most, of a module, generated code or a vDSO */
	bool is_late;          /* generated while the recording ran */
	bool is_compat;        /* the vDSO of AArch32 processes */
	struct image *patched; /* gives a patch all but its code; else NULL */

	pthread_mutex_t lock;
	_Atomic bool opened, file_sought, symbols_loaded, unwind_table_loaded, lines_loaded;

	/* Once opened: */
	enum image_state state;
	const char *problem;
	enum cause cause;
	const char *code_path;
	bool from_vmlinux; /* a vDSO that is as it was linked, without its alternatives */
	struct extents code;
	struct objfile *memory; /* its own copy of a part of a kcore, or NULL */

	/* Once image_with_file has been called: */
	struct objfile *file;  /* may be NULL, or be there for its symbols alone */
	struct extents layout; /* of file */

	struct symbols symbols;
	struct objfile *symbol_file; /* a separate one, or NULL */

	struct symbols
	    unnamed; /* functions of the unwind table, each named when it is first found */
	struct table signatures; /* by symbol */

	struct debug_info *lines;
	struct objfile *alt_file;  /* dwz's, or NULL */
	struct objfile *line_file; /* likewise */

	struct arena arena;
};

/* Opens it, and looks for its file if that has not been done. Gives the image. */
struct image *image_with_file(struct image *);

/* The search for the file that the recording names. */
struct search image_search(const struct image *);

/* Looks for the file that the recording names. The failure says whether its code will do. */
void image_find_file(struct image *, struct search_failure *);

/* Sets the state and words the problem. */
void image_fail(struct image *, const struct search_failure *, enum cause);

/* Takes the code from the image's own file, as its layout places it. */
void image_use_file(struct image *);

/* Adds the symbols of the image's file, and of its separate debug file if it is stripped. */
void image_add_elf_symbols(struct image *);

/* Loads them if need be. */
const struct symbols *image_symbols(struct image *);

void image_release(struct image *);

#endif
