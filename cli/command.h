/* The commands. Each is one file that defines a struct command, and one row in command.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/message.h"
#include "cli/option.h"

struct example {
	const char *purpose;
	const char *arguments; /* what follows the program's name */
};

/* A list of terms that help shows after the options. */
struct glossary {
	const char *title;
	bool (*entry)(size_t index, const char **term,
		      const char **meaning); /* false past the end */
};

struct command {
	const char *name;
	const char *operands;    /* for the usage line: "[FILE]" */
	const char *summary;     /* fits one line of the list of commands */
	const char *description; /* one paragraph */
	const struct option_use *options;
	const struct glossary *glossaries; /* ends with a NULL title; may be NULL */
	const struct example *examples;    /* ends with a NULL purpose */

	/* The settings start zeroed, and the options fill them. */
	size_t settings_size;
	enum status (*run)(void *settings, struct operands);
};

/* Ends with NULL. The first is what runs when no command is named. */
extern const struct command *const command_table[];

const struct command *command_find(const char *name);

/* Parses argv[1] on, then runs the command or shows its help. */
enum status command_run(const struct command *, int argc, char **argv);

/* perf's -D, which fails and names the command to use. */
bool command_refuse_raw_trace(void *unused, const char *value, struct error *);
#define COMMAND_RAW_TRACE_ROW                                                                      \
	{                                                                                          \
		"dump-raw-trace", 'D', NULL, "is refused: the dump command does that",             \
		    command_refuse_raw_trace, 0                                                    \
	}

#endif
