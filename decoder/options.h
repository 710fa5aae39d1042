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
	bool trust_stamps;    /* --itrace=T: timestamps convert to kernel time */

	/* If set, called now and then from decoder_next, with bytes of trace. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *progress_context;
};

/* For work on ranges that needs no order, done while they are in the decoding core's cache. */
struct preview {
	/*
	 * Ranges in a row, of one run. worker is below decoder_worker_count. Without `repeat` it
	 * sees whole runs, and so none is split at a timestamp: their times and their order are
	 * rough.
	 */
	void (*look)(void *context, unsigned worker, const struct trace_unit *,
		     const struct range *, uint32_t count);

	/*
	 * Optional. Takes ranges that ran many times, which `look` then does not see. They have no
	 * addresses, and all end in waypoints. One call may come on another thread than the
	 * worker's, when that is idle.
	 */
	void (*repeat)(void *context, unsigned worker, const struct range *, uint32_t count,
		       uint64_t times);
	void *context;
	bool
	    alone; /* with `repeat`: no one reads the runs' ranges, so they need not be filled in */
};

#endif
