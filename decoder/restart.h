/*
 * Other trace against the same code, with the blocks and paths that a decoder already knows: drop
 * the trace, change the recording's AUX spans, and restart. decoder.c has these.
 */
#ifndef DECODER_RESTART_H
#define DECODER_RESTART_H

#include "decoder/decoder.h"

/* Until the restart, it can only be freed or have its trace dropped again. */
void decoder_drop_trace(struct decoder *);

/* If this is false, only a new decoder will do. */
bool decoder_restart(struct decoder *);

#endif
