/* --help, made from the tables of commands and options. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

enum status help_show_command(const struct command *);

/* The list of commands, then the options of the one that needs no name. */
enum status help_show_program(void);

#endif
