/*
 * Writes the parts of the man page and of the completions that come from the program's tables. The
 * build puts each in place of @TABLES@ in its etmdecode.*.in.
 */
#ifndef TOOLS_DOC_GENERATOR_DOC_GENERATOR_H
#define TOOLS_DOC_GENERATOR_DOC_GENERATOR_H

#include "cli/command.h"

void describe_man(struct text *);
void describe_bash(struct text *);
void describe_zsh(struct text *);

#endif
