/* The instructions of every function of one name, with how often each instruction ran. */
#ifndef ANALYSIS_COUNTS_ANNOTATION_H
#define ANALYSIS_COUNTS_ANNOTATION_H

#include "base/names.h"
#include "session/session.h"

struct annotated_instruction {
	uint64_t distance; /* from the function's start */
	uint64_t count, taken;
	bool conditional; /* a branch that may or may not be taken */
	enum isa isa;
	uint8_t code[4], size;
	const char *target;       /* the function that a direct branch leads to, or NULL */
	uint64_t target_distance; /* from that one's start */
	struct source_line line;  /* no path if unknown */
};

struct annotated_function {
	const char *identity, *name, *binary;
	uint64_t address; /* as the ELF file has it */
	uint64_t total;
	VEC(struct annotated_instruction) instructions;
};

/* Zeroed, with its symbol set, is empty. */
struct annotation {
	const char *symbol; /* as shown, or as the symbol table has it */
	VEC(struct annotated_function) functions;
	struct names identities, strings;
};

/* Reads the session to its end. */
void annotation_add(struct annotation *, const struct session *);

void annotation_free(struct annotation *);

#endif
