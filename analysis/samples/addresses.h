/* Addresses that the trace gives where no instruction can be shown, for script --itrace=e. */
#ifndef ANALYSIS_SAMPLES_ADDRESSES_H
#define ANALYSIS_SAMPLES_ADDRESSES_H

#include "analysis/samples/sample.h"

/* Of one stream. Zeroed is its start. */
struct address_finder {
	bool after_exception; /* and nothing has come since */
	uint64_t return_address;
};

/* Takes each run of the stream. True if it has filled in the sample, for the end of this one. */
bool address_finder_take(struct address_finder *, const struct run *, const struct history *,
			 struct sample *);

#endif
