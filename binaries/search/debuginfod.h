/* Fetches files by build-id from the debuginfod servers in $DEBUGINFOD_URLS, if that is set. */
#ifndef BINARIES_SEARCH_DEBUGINFOD_H
#define BINARIES_SEARCH_DEBUGINFOD_H

#include "binaries/search/query.h"

/* As search_paths. What is offered lies in libdebuginfod's cache. */
bool debuginfod_offer(const struct search *, bool (*accept)(const char *path, void *),
		      void *context);

#endif
