/* Trace as a port (TPIU) sends it and a probe stores it: frames, with other bytes among them. */
#ifndef PERFIO_SNAPSHOT_PORT_H
#define PERFIO_SNAPSHOT_PORT_H

#include "perfio/read/builder.h"

/* Each puts what is left in the place of the AUX span's bytes, and counts what it took out. */

/* Takes out the words that a DSTREAM probe adds to each block. */
bool port_strip_probe(struct builder *, struct aux_span *, struct error *);

/* Takes out frame syncs and half syncs. Where there is no sync, it sets seek_alignment. */
bool port_strip_syncs(struct builder *, struct aux_span *, struct error *);

#endif
