/* Decoding whose runs are dropped: see decoder_warm_up. */
#ifndef DECODER_PARALLEL_WARM_UP_H
#define DECODER_PARALLEL_WARM_UP_H

#include "decoder/parallel/job.h"

void warm_up(struct workers *, bool (*goes_on)(void *context), void *context);

#endif
