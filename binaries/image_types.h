/* What the readers of files say about an image. Offsets are as in image.h. */
#ifndef BINARIES_IMAGE_TYPES_H
#define BINARIES_IMAGE_TYPES_H

#include <stdbool.h>
#include <stdint.h>

enum image_state {
	IMAGE_READY,
	IMAGE_NOT_FOUND,
	IMAGE_WRONG_BUILD_ID, /* only files with another build-id were found */
	IMAGE_UNUSABLE,       /* not a regular file, not ELF, or for another machine */
	IMAGE_ANONYMOUS,      /* memory that no file holds */
};

struct symbol {
	uint64_t offset, size;
};

struct source_line {
	const char *path; /* with its directory, where the image gives one */
	unsigned number;
};

struct function_names {
	const char *shown;     /* as perf prints it */
	const char *linkage;   /* as the file has it */
	const char *signature; /* demangled with its parameters, which tell overloads apart */
};

/* Follows the name of a function where it was inlined, as in perf. */
#define INLINED_MARK " (inlined)"

struct inlined_function {
	struct function_names names;
	struct source_line declaration; /* no path if unknown */
};

/* A call that the compiler replaced by a copy of the function. */
struct inlined_call {
	const struct inlined_function *function;
	const struct inlined_call *outer; /* that it lies in, or NULL */
	struct source_line call_site;     /* no path if unknown */
	uint64_t entry;                   /* the offset at which the copy starts to run */
	uint32_t depth;                   /* 1 if there is no outer one */
};

/* Consecutive instructions of one line. Empty if the next line starts at the same offset. */
struct line_extent {
	uint64_t offset, size;
	struct source_line line;
};

#endif
