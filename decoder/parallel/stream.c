#include "decoder/parallel/stream.h"

#include "decoder/native/native.h"
#include "decoder/protocol/sync_point.h"

enum {
	/* A slice's ranges take some 30 times its size, and should stay in a core's own cache. */
	LARGEST_SLICE = 8 << 10,
	SMALLEST_SLICE = 1 << 10,
	ALL_SLICES = 256 << 10,       /* a merge holds one of each stream at once */
	SYNC_POINT_SEARCH = 24 << 10, /* how much a slice may grow to reach a sync point */
	READ_SIZE = 2 << 10,
	JOBS_AHEAD = 16, /* and more for each thread */
};

void stream_open(struct stream *stream, struct workers *workers, struct chunk_list chunks,
		 enum engine_choice engine, bool splits)
{
	*stream = (struct stream){.workers = workers,
				  .engine = engine,
				  .splits = splits,
				  .uncut = chunks,
				  .last_end = SLICE_ENDS_CHUNK};
}

void stream_wait(struct stream *stream)
{
	for (struct job *job = stream->oldest; job; job = job->next)
		pool_wait(stream->workers->pool, &job->task);
}

void stream_close(struct stream *stream)
{
	stream_wait(stream);
	for (struct job *job = stream->oldest, *next; job; job = next) {
		next = job->next;
		job_release(job);
	}
	stream->workers->jobs_ahead -= stream->queued;
	if (stream->chain.engine)
		stream->chain.engine->kind->close(stream->chain.engine);
	vec_free(&stream->carried);
}

static struct bytes bytes_of(const struct job *job)
{
	return (struct bytes){job->buffer.items + PACKET_LONGEST,
			      job->buffer.count - PACKET_LONGEST};
}

/* False once the chunk has ended. */
static bool read_more(struct stream *stream, struct job *job, size_t size)
{
	vec_reserve(&job->buffer, size + FRAME_SIZE + PACKET_LONGEST);
	size_t got = chunk_read(&stream->reader, job->buffer.items + job->buffer.count, size);
	job->buffer.count += got;
	return got >= size;
}

/* Reads up to the next sync point. If there is none, gives an empty one at the end. */
static enum slice_end read_slice(struct stream *stream, struct job *job,
				 struct sync_point *sync_point)
{
	const struct plan *plan = stream->workers->plan;
	const struct trace_unit *unit = job->chunk->unit;
	size_t size = MAX(MIN(ALL_SLICES / plan->streams.count, LARGEST_SLICE), SMALLEST_SLICE);
	bool splits = stream->splits && native_supports(unit);

	bool more = read_more(stream, job, size + READ_SIZE - MIN(stream->carried.count, size));
	for (size_t from = size; splits && more && from < size + SYNC_POINT_SEARCH;) {
		if (sync_point_find(unit, plan->tid_source, bytes_of(job), from, sync_point))
			return SLICE_AT_SYNC_POINT;
		from = bytes_of(job).size - SYNC_POINT_LOOKAHEAD + 1;
		more = read_more(stream, job, READ_SIZE);
	}
	*sync_point = (struct sync_point){.start = bytes_of(job).size, .end = bytes_of(job).size};
	return more ? SLICE_CHAINED : SLICE_ENDS_CHUNK;
}

static void carry(struct stream *stream, struct bytes bytes, struct sync_point sync_point)
{
	stream->carried.count = 0;
	vec_reserve(&stream->carried, bytes.size - sync_point.start);
	stream->carried.count = bytes.size - sync_point.start;
	memcpy(stream->carried.items, bytes.data + sync_point.start, stream->carried.count);
	stream->position += sync_point.start;
	stream->overlap = sync_point.end - sync_point.start;
}

static struct job *cut(struct stream *stream)
{
	struct job *job = job_new(stream->workers);
	job->engine = stream->engine;
	job->previewed = stream->previewed;
	job->chunk = stream->uncut.items;
	job->chain = &stream->chain;
	job->continues = stream->last_end == SLICE_CHAINED;
	if (stream->last_end == SLICE_ENDS_CHUNK) {
		stream->reader = chunk_open(job->chunk);
		stream->position = stream->stamp_before = stream->first_stamp = 0;
	}
	job->buffer.count = 0;
	vec_reserve(&job->buffer, PACKET_LONGEST + stream->carried.count);
	job->buffer.count = PACKET_LONGEST + stream->carried.count;
	if (stream->carried.count)
		memcpy(job->buffer.items + PACKET_LONGEST, stream->carried.items,
		       stream->carried.count);

	struct sync_point sync_point;
	stream->last_end = read_slice(stream, job, &sync_point);
	job->slice = (struct slice){{bytes_of(job).data, sync_point.end},
				    stream->position,
				    stream->overlap,
				    stream->last_end,
				    stream->stamp_before,
				    sync_point.next_stamp};
	stream->stamp_before = MAX(stream->stamp_before, stream->first_stamp);
	stream->first_stamp = sync_point.next_stamp;
	job->next_stamp = sync_point.next_stamp;
	carry(stream, bytes_of(job), sync_point);
	if (stream->last_end == SLICE_ENDS_CHUNK) {
		stream->uncut.items++;
		stream->uncut.count--;
	}
	job->ends_stream = !stream->uncut.count;
	return job;
}

/* The stream has one chain, so a job that uses it must be done before another starts. */
static bool can_cut(const struct stream *stream)
{
	const struct job *newest = stream->newest;
	return stream->uncut.count && (!newest || newest->task.done ||
				       !(newest->continues || stream->last_end == SLICE_CHAINED));
}

static bool may_run_ahead(const struct workers *workers)
{
	return workers->jobs_ahead < JOBS_AHEAD + (size_t)4 * pool_size(workers->pool);
}

static void submit_next(struct stream *stream)
{
	struct job *job = cut(stream);
	*(stream->newest ? &stream->newest->next : &stream->oldest) = job;
	stream->newest = job;
	stream->queued++;
	job_submit(job);
}

void stream_prefetch(struct stream *stream)
{
	struct workers *workers = stream->workers;
	size_t threads = pool_size(workers->pool);
	size_t sharing = workers->plan->timeless ? 1 : workers->plan->streams.count;
	/* One CPU may run alone for long, so each stream gets twice its share. */
	size_t depth = threads == 1 ? 1 : MIN(1 + 2 * threads, 2 + 4 * threads / sharing);
	while (can_cut(stream) && stream->queued < depth &&
	       (!stream->queued || may_run_ahead(workers)))
		submit_next(stream);
}

void stream_start(struct stream *stream, size_t slices)
{
	for (; slices && stream->uncut.count; slices--) {
		if (!can_cut(stream))
			stream_wait(stream);
		submit_next(stream);
	}
}

struct job *stream_take(struct stream *stream)
{
	stream_prefetch(stream);
	struct job *job = stream->oldest;
	if (!job)
		return NULL;
	pool_wait(stream->workers->pool, &job->task);
	stream->oldest = job->next;
	if (!stream->oldest)
		stream->newest = NULL;
	stream->queued--;
	stream->workers->jobs_ahead--;
	if (pool_size(stream->workers->pool) > 1 && may_run_ahead(stream->workers))
		stream_prefetch(stream);
	return job;
}

const struct trace_chunk *stream_next_chunk(const struct stream *stream)
{
	return stream->oldest        ? stream->oldest->chunk
	       : stream->uncut.count ? stream->uncut.items
				     : NULL;
}
