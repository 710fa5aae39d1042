#include "perfio/read/inflate.h"

#include <inttypes.h>
#include <zstd.h>

#include "base/memory.h"
#include "perfio/limits.h"

struct inflater {
	ZSTD_DStream *stream;
	uint64_t consumed;
	uint8_t buffer[ZSTD_BLOCKSIZE_MAX];
};

struct inflater *inflate_new(void)
{
	struct inflater *inflater = memory_zeroed(1, sizeof *inflater);
	inflater->stream = ZSTD_createDStream();
	if (!inflater->stream)
		memory_exhausted();
	return inflater;
}

void inflate_free(struct inflater *inflater)
{
	ZSTD_freeDStream(inflater->stream);
	free(inflater);
}

static bool within_limits(uint64_t consumed, uint64_t produced, struct error *err)
{
	if (produced > LIMIT_INFLATED_SIZE)
		return fail(err, "its compressed records grow past the limit of %" PRIu64 " GiB",
			    LIMIT_INFLATED_SIZE >> 30);
	return produced <= LIMIT_INFLATED_ALLOWANCE + consumed * LIMIT_INFLATED_RATIO ||
	       fail(err,
		    "its compressed records grow past the limit of %" PRIu64 " times their size",
		    LIMIT_INFLATED_RATIO);
}

enum inflate_result inflate_next(struct inflater *inflater, struct bytes input, struct spill *spill,
				 struct error *err)
{
	ZSTD_inBuffer in = {input.data, input.size, 0};
	for (bool more = input.size; more;) {
		ZSTD_outBuffer out = {inflater->buffer, sizeof inflater->buffer, 0};
		size_t status = ZSTD_decompressStream(inflater->stream, &out, &in);
		if (ZSTD_isError(status)) {
			error_set(err, "zstd: %s", ZSTD_getErrorName(status));
			return INFLATE_DAMAGED;
		}
		if (!within_limits(inflater->consumed + in.pos, spill->size + out.pos, err) ||
		    !spill_write(spill, out.dst, out.pos, err))
			return INFLATE_FAILED;
		more = in.pos < in.size || out.pos == out.size;
	}
	inflater->consumed += input.size;
	return INFLATE_OK;
}
