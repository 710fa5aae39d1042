#ifndef CLI_VERSION_H
#define CLI_VERSION_H

#include "base/version.h"
#include "cli/message.h"

#define VERSION_HELP "show the versions of the program and of its libraries"

/* The libraries are asked themselves, since they may not be those that it was built with. */
enum status version_show(void);

#endif
