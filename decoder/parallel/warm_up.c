#include "decoder/parallel/warm_up.h"

#include "decoder/parallel/stream.h"

enum {
	FIRST_SLICES = 12
};

void warm_up(struct workers *workers, bool (*goes_on)(void *context), void *context)
{
	size_t count = MIN(workers->plan->streams.count, FIRST_SLICES);
	struct stream *streams = memory_zeroed(count, sizeof *streams);
	for (size_t i = 0; i < count; i++) {
		stream_open(&streams[i], workers, workers->plan->streams.items[i], ENGINE_NATIVE,
			    true);
		stream_start(&streams[i], FIRST_SLICES / count);
	}
	for (size_t i = 0; i < count; i++)
		stream_wait(&streams[i]);
	for (size_t i = 0, ended = 0; goes_on(context) && ended < count; i = (i + 1) % count) {
		struct job *job = stream_take(&streams[i]);
		ended += job && job->ends_stream;
		job_release(job);
	}
	for (size_t i = 0; i < count; i++)
		stream_close(&streams[i]);
	free(streams);
}
