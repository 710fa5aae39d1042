/* The stream of records: their headers, their order, and the rounds between them. */
#include "perfio/write/writer_parts.h"

enum {
	ROUND_SIZE = 256 << 10 /* a reader holds two rounds; this one stays in the cache */
};

void writer_flush(struct writer *writer)
{
	writer->failed = writer->failed || !output_write(writer->output, writer->buffer.data,
							 writer->buffer.size, &writer->failure);
	writer->buffer.size = 0;
}

size_t writer_begin_record(struct text *out, uint32_t type, uint16_t misc)
{
	size_t start = out->size;
	writer_u64(out, type | (uint64_t)misc << 32);
	return start;
}

void writer_end_record(struct writer *writer, struct text *out, size_t start)
{
	if (writer_padding(out->size - start))
		text_repeat(out, '\0', writer_padding(out->size - start));
	uint16_t size = (uint16_t)(out->size - start);
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
	if (size != out->size - start && !writer->failed)
		writer->failed = !fail(
		    &writer->failure, "a record would take %zu bytes, more than a perf.data allows",
		    out->size - start);
}

void writer_end_round(struct writer *writer)
{
	struct text *out = &writer->buffer;
	writer_end_record(writer, out, writer_begin_record(out, RECORD_FINISHED_ROUND, 0));
}

/*
 * perf acts at once on a record with no time, and holds the others back to sort them. The end of
 * a round releases the round before it, so two release everything.
 */
void writer_keep_order(struct writer *writer, const struct writer_stamp *stamp)
{
	if (writer->buffer.size >= ROUND_SIZE) {
		writer_end_round(writer);
		writer_flush(writer);
	}
	uint64_t time = stamp->evsel->sample_type & PERF_SAMPLE_TIME ? stamp->time : 0;
	if (time < writer->unsorted_until) {
		writer_end_round(writer);
		writer_end_round(writer);
	}
	writer->unsorted_until = time;
}
