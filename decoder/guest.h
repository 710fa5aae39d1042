/* Tells the trace of a virtual machine's kernel from that of the host's, which may share addresses.
 */
#ifndef DECODER_GUEST_H
#define DECODER_GUEST_H

#include "decoder/plan.h"

/* Whether the host's kernel is at EL2, so that whatever runs at EL1 is a guest. */
bool guest_runs_at_el1(const struct plan *);

#endif
