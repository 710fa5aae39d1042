/* The instructions of the functions that a name or a glob fits, with how often each ran. */
#ifndef ANALYSIS_COUNTS_ANNOTATION_H
#define ANALYSIS_COUNTS_ANNOTATION_H

#include "base/names.h"
#include "session/session.h"

struct annotated_target {
	const char *function;
	uint64_t distance; /* from its start */
	uint64_t count;    /* only of an indirect branch */
};

struct annotated_instruction {
	uint64_t distance; /* from the function's start */
	uint64_t count, taken, cycles;
	bool conditional; /* a branch that may or may not be taken */
	enum isa isa;
	uint8_t code[4], size;
	bool indirect;
	VEC(struct annotated_target) targets; /* a direct branch has one, if it is known */
	struct source_line line;              /* no path if unknown */
	const char *source;                   /* that line's text, or NULL */
	const char *inlined; /* with --inline: the function that it is from, or NULL */
};

struct annotated_function {
	const char *identity, *name, *signature, *binary;
	const char *only_inlined; /* if not NULL, only the code of this function is listed */
	uint64_t address;         /* as the ELF file has it */
	uint64_t total, cycles;
	VEC(struct annotated_instruction) instructions;
};

/* Zeroed, with the first two set, is empty. Equal strings in it are one pointer. */
struct annotation {
	struct name_set subjects;
	const char *source_folder; /* or NULL */
	bool has_cycles, with_inlined;
	VEC(struct annotated_function) functions;
	struct names identities, strings;
};

/*
 * Reads the session to its end. Code that was inlined from a subject is listed too with --inline,
 * or if the subject never ran as a function.
 */
void annotation_add(struct annotation *, const struct session *);

void annotation_free(struct annotation *);

#endif
