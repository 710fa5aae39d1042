/* Counts the frames of a large AUX span in parts, on all threads. */
#ifndef DECODER_PARALLEL_FRAME_COUNT_H
#define DECODER_PARALLEL_FRAME_COUNT_H

#include "base/pool.h"
#include "decoder/protocol/deformatter.h"

/* Up to the first barrier after data. With no pool, this thread does it all. */
void frame_count(struct bytes frames, struct pool *, struct frame_counts *);

#endif
