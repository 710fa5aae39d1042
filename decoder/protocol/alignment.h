/* Finds where the frames begin in a dump that was cut anywhere and has no sync to say so. */
#ifndef DECODER_PROTOCOL_ALIGNMENT_H
#define DECODER_PROTOCOL_ALIGNMENT_H

#include "perfio/recording.h"

/* How many of the AUX span's bytes come before its first whole frame. */
size_t alignment_find(const struct recording *, const struct aux_span *);

#endif
