/* What a caller asks of the decoder. */
#ifndef DECODER_OPTIONS_H
#define DECODER_OPTIONS_H

#include "decoder/run.h"

enum engine_choice {
	ENGINE_AUTO, /* native, and OpenCSD for what native does not do */
	ENGINE_NATIVE,
	ENGINE_OPENCSD,
	ENGINE_VERIFY, /* both; decoding stops at the first difference */
};

struct decoder_options {
	enum engine_choice engine;
	bool timeless;        /* --itrace=Z: ignore timestamps */
	bool follow_mismatch; /* walk on through code that the trace contradicts, as perf does */
	bool gives_addresses; /* within a loss, each address with no code ends a run, as a gap */
	bool trust_stamps;    /* --itrace=T: timestamps convert to kernel time */

	/* If set, called now and then from decoder_next, with bytes of trace. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *progress_context;
};

#endif
