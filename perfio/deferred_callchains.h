/*
 * A kernel may leave the user part of a sample's call chain until the thread returns to user space.
 * The sample then ends in a marker and a cookie, and a CALLCHAIN_DEFERRED record has the rest.
 */
#ifndef PERFIO_DEFERRED_CALLCHAINS_H
#define PERFIO_DEFERRED_CALLCHAINS_H

#include "base/table.h"
#include "perfio/recording.h"

#define DEFERRED_CALLCHAIN_MARKER ((uint64_t)-640)

/* Zeroed is empty; it fills on first use. Release the table. */
struct deferred_callchains {
	bool indexed;
	struct table events; /* their indexes, by cookie */
};

/* The addresses that belong to the cookie. Empty if their record was lost. */
struct bytes deferred_callchains_find(struct deferred_callchains *, const struct recording *,
				      uint64_t cookie);

#endif
