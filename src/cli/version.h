#ifndef CLI_VERSION_H
#define CLI_VERSION_H

#include "cli/message.h"

#define PROGRAM_VERSION "0.1.0"

/* The program's version on the first line, then its libraries'. */
enum status version_show(void);

#endif
