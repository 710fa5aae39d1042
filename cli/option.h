/* Parses a command line by its tables of options. */
#ifndef CLI_OPTION_H
#define CLI_OPTION_H

#include "base/option.h"

/* A group, and where its struct lies in a command's settings. A list ends with a NULL group. */
struct option_use {
	const struct option_group *group;
	size_t offset;
};

/* Ends a value's name. After that option, the first operand or a "--" starts its arguments. */
#define OPTION_REST " [ARG...]"

/* The arguments that are not options. */
struct operands {
	char **items;
	size_t count;
	char **rest; /* see OPTION_REST; ends with NULL */
};

/* Every command has it. It is not in their tables. */
extern const struct option_row option_help;

/* Fills the settings from argv[1] on, and reorders argv. Stops at --help. Call it once. */
bool option_parse(const char *command, const struct option_use *, void *settings, int argc,
		  char **argv, struct operands *, bool *help, struct error *);

#endif
