/* What a search looks for. */
#ifndef BINARIES_SEARCH_QUERY_H
#define BINARIES_SEARCH_QUERY_H

#include "base/build_id.h"
#include "binaries/image_options.h"

enum search_goal {
	SEARCH_BINARY, /* a program, a library, a kernel module or the vdso */
	SEARCH_VMLINUX,
	SEARCH_KCORE,
	SEARCH_KALLSYMS,
	SEARCH_DEBUG_FILE,
	SEARCH_ALT_FILE,    /* what dwz moved out of several debug files */
	SEARCH_SIDE_FILE,   /* what a JIT compiler wrote */
	SEARCH_MEMORY,      /* in a pack, one image's part of a kcore */
	SEARCH_LINKED_VDSO, /* in a pack, one that came from vmlinux and so is not patched */
	SEARCH_CACHED_KCORE,
	SEARCH_CACHED_VDSO, /* of any build */
	SEARCH_GOAL_COUNT,
};

struct search {
	const struct image_options *options;
	enum search_goal goal;
	const char *path;         /* as recorded; NULL for the kernel */
	struct build_id build_id; /* of size 0 if any will do */
	const char
	    *debug_link; /* the name in .gnu_debuglink, an alternate file's path here, or NULL */
	bool not_packed; /* only a part of the file is needed, which is packed on its own */
};

#endif
