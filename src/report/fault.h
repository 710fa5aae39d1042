/* An instruction that faults is in no range, so only its exception tells where it was. */
#ifndef REPORT_FAULT_H
#define REPORT_FAULT_H

#include "decoder/decoder.h"

struct fault_finder {
	const struct history *history;
	const struct decoder *decoder;
};

/* If the decoder's latest run ends in a fault whose place the trace gives: that place. */
bool fault_find(struct fault_finder, const struct run *, struct location *);

#endif
