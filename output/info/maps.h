/* Lists the history's mappings: each from when to when, and which file on disk serves it. */
#ifndef OUTPUT_INFO_MAPS_H
#define OUTPUT_INFO_MAPS_H

#include "addrspace/history.h"

struct maps_options {
	uint32_t pid; /* only this process, with what it has from its parent; 0 for all */
	bool json;
};

/* Fails, having written nothing, if no process has the pid. */
bool maps_write(const struct recording *, const struct history *, const struct maps_options *,
		int fd, const char *output_name, struct error *);

#endif
