/* Keeps an abbreviated option working when a newer option starts in the same way. */
#ifndef CLI_ABBREVIATIONS_H
#define CLI_ABBREVIATIONS_H

#include <stddef.h>

#include "base/text.h"

/* Adds the option that the command's first release took these characters for, if it had one. */
bool abbreviations_expand(const char *command, const char *prefix, size_t length,
			  struct text *name);

#endif
