/* What the trace shows of itself, where the recording's metadata is silent or wrong. */
#ifndef DECODER_EVIDENCE_H
#define DECODER_EVIDENCE_H

#include "decoder/decoder.h"

/* Whether the timestamps are the kernel's counter, so that --itrace=T gives true times. */
bool decoder_has_kernel_stamps(const struct decoder *);

/* Which context field holds the tid. */
enum tid_source decoder_tid_source(const struct decoder *);

#endif
