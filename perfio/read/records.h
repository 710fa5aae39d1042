/* Walks a data section's records, compressed ones included, and feeds them to the builder. */
#ifndef PERFIO_READ_RECORDS_H
#define PERFIO_READ_RECORDS_H

#include "perfio/read/builder.h"

/* Damage ends the walk, and is no failure: see builder_cut_short. */
bool records_read(struct builder *, const struct data_section *, struct error *);

#endif
