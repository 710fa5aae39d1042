/* The last step of building a recording: its units, its AUX spans and how they were traced. */
#ifndef PERFIO_AUX_TRACE_SETUP_H
#define PERFIO_AUX_TRACE_SETUP_H

#include "perfio/store.h"

/* metadata is the body of AUXTRACE_INFO, or empty. The store's events are finished. */
bool trace_setup(struct store *, struct bytes metadata, struct notes *, struct error *);

#endif
