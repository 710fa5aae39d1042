/* Walks a run of records, compressed ones included, and feeds them to the builder. */
#ifndef PERFIO_READ_RECORDS_H
#define PERFIO_READ_RECORDS_H

#include "perfio/read/builder.h"

struct record_run {
	const char *name; /* of its file */
	struct bytes bytes;
	uint64_t file_offset;
	bool whole; /* the header vouches for its size, so a record that overruns it is damaged */
};

/* Damage ends the walk, and is no failure: see builder_cut_short. */
bool records_read(struct builder *, const struct record_run *, struct error *);

#endif
