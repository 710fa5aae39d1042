#include "decoder/parallel/verifier.h"

#include <inttypes.h>

#include "base/text.h"

/* A range, with all that happened since the one before. */
struct item {
	struct range range; /* no block at the end of the stream */
	const struct thread_state *thread_state;
	uint8_t exception_level;
	bool after_gap;
	int exception; /* -1 for none */
	uint64_t cycles;
};

struct reader {
	const struct job *job;
	size_t run, range;
	struct item next;
};

struct verifier {
	struct stream stream;
	struct job *held;
	struct reader ours, theirs;
	uint64_t matched;
};

/* Astray in the wrong code, the library drops atoms that it has no address for, with no word. */
static bool is_shared_gap(const struct job *job, const struct run *run)
{
	return run_end_is_gap(run->end) &&
	       !(job->workers->plan->options.follow_mismatch && run->end == RUN_LOSS &&
		 run->detail == LOSS_CODE_DISAGREES);
}

/* False at the end of the job. */
static bool read_item(struct reader *reader, struct item *item)
{
	const struct batch *batch = &reader->job->batch;
	for (; reader->run < batch->runs.count; reader->run++, reader->range = 0) {
		const struct run *run = &batch->runs.items[reader->run];
		if (reader->range < run->count) {
			*item = reader->next;
			item->range = run->ranges[reader->range++];
			item->thread_state = run->thread_state;
			item->exception_level = run->exception_level;
			reader->next = (struct item){.exception = -1};
			return true;
		}
		if (run->end == RUN_EXCEPTION && !reader->next.after_gap)
			reader->next.exception = run->detail;
		reader->next.after_gap |= is_shared_gap(reader->job, run);
		reader->next.cycles += run->cycles;
	}
	return false;
}

static void start_job(struct reader *reader, const struct job *job)
{
	reader->job = job;
	reader->run = reader->range = 0;
}

static struct item next_of_theirs(struct verifier *verifier)
{
	struct item item;
	while (!verifier->held || !read_item(&verifier->theirs, &item)) {
		job_release(verifier->held);
		verifier->held = stream_take(&verifier->stream);
		if (!verifier->held)
			return verifier->theirs.next;
		start_job(&verifier->theirs, verifier->held);
	}
	return item;
}

static bool same_block(const struct block *a, const struct block *b)
{
	if (!a || !b)
		return a == b;
	return a->image == b->image && a->offset == b->offset && a->size == b->size &&
	       a->instructions == b->instructions && a->kind == b->kind && a->isa == b->isa &&
	       a->conditional == b->conditional;
}

static bool same_item(const struct item *a, const struct item *b)
{
	return same_block(a->range.block, b->range.block) &&
	       a->range.start_and_taken == b->range.start_and_taken &&
	       a->thread_state == b->thread_state && a->exception_level == b->exception_level &&
	       a->after_gap == b->after_gap && a->exception == b->exception &&
	       (a->cycles == b->cycles || !a->range.block);
}

static void describe(struct text *text, const char *engine, const struct item *item)
{
	text_printf(text, "; %s has ", engine);
	if (item->exception >= 0)
		text_printf(text, "exception %d, ", item->exception);
	if (item->cycles)
		text_printf(text, "%" PRIu64 " cycles, ", item->cycles);
	if (item->after_gap)
		text_string(text, "a gap, ");
	const struct block *block = item->range.block;
	if (!block) {
		text_string(text, "the end of the trace");
		return;
	}
	text_printf(text, "%#" PRIx64 "..%#" PRIx64 " (%u instructions, %s, EL%u, tid %d) in ",
		    range_start(&item->range), range_end(&item->range), block->instructions,
		    range_taken(&item->range) ? "taken" : "not taken", item->exception_level,
		    item->thread_state->tid);
	text_name(text, image_name(block->image));
}

static bool compare(struct verifier *verifier, const struct item *ours, struct error *err)
{
	struct item theirs = next_of_theirs(verifier);
	if (same_item(ours, &theirs)) {
		verifier->matched++;
		return true;
	}
	const struct trace_chunk *chunk = verifier->ours.job->chunk;
	struct text both = {0};
	describe(&both, "native", ours);
	describe(&both, "OpenCSD", &theirs);
	error_set(err,
		  "the engines differ on CPU %d after %" PRIu64
		  " ranges, in the fragment at offset %#" PRIx64 "%s",
		  chunk->unit->cpu, verifier->matched, chunk->aux_span->file_offset,
		  text_terminated(&both));
	text_free(&both);
	return false;
}

bool verifier_check(struct verifier *verifier, const struct job *job, struct error *err)
{
	start_job(&verifier->ours, job);
	for (struct item ours; read_item(&verifier->ours, &ours);)
		if (!compare(verifier, &ours, err))
			return false;
	return !job->ends_stream || compare(verifier, &verifier->ours.next, err);
}

struct verifier *verifier_new(struct workers *workers, struct chunk_list chunks)
{
	struct verifier *verifier = memory_zeroed(1, sizeof *verifier);
	stream_open(&verifier->stream, workers, chunks, ENGINE_OPENCSD, false);
	verifier->ours.next = verifier->theirs.next =
	    (struct item){.after_gap = true, .exception = -1};
	return verifier;
}

void verifier_wait(struct verifier *verifier)
{
	if (verifier)
		stream_wait(&verifier->stream);
}

void verifier_free(struct verifier *verifier)
{
	if (!verifier)
		return;
	job_release(verifier->held);
	stream_close(&verifier->stream);
	free(verifier);
}
