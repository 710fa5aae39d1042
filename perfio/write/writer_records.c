/* The layout of each record that is written or copied. */
#include "perfio/store.h"
#include "perfio/write/writer_parts.h"

enum {
	ERROR_TYPE_ITRACE = 1,
	ERROR_FORMAT_WITH_TIME = 1,
	ERROR_MESSAGE_SIZE = 64,
	MOST_FIXED_WORDS = 8, /* of a new sample, with its header */
};

/* In a sample they come first, a word each. */
static const uint64_t fixed_fields =
    FORMAT_TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD;

static uint64_t pair(int first, int second)
{
	return (uint32_t)first | (uint64_t)(uint32_t)second << 32;
}

static size_t begin(struct writer *writer, const struct writer_stamp *stamp, uint32_t type,
		    uint16_t misc)
{
	writer_keep_order(writer, stamp);
	return writer_begin_record(&writer->buffer, type, misc);
}

static void end_with_trailer(struct writer *writer, const struct writer_stamp *stamp, size_t start)
{
	const struct {
		uint64_t field, value;
	} words[] = {
	    {PERF_SAMPLE_TID, pair(stamp->pid, stamp->tid)},
	    {PERF_SAMPLE_TIME, stamp->time},
	    {PERF_SAMPLE_ID, stamp->id},
	    {PERF_SAMPLE_STREAM_ID, stamp->id},
	    {PERF_SAMPLE_CPU, pair(stamp->cpu, 0)},
	    {PERF_SAMPLE_IDENTIFIER, stamp->id},
	};
	struct text *out = &writer->buffer;
	text_repeat(out, '\0', writer_padding(out->size - start));
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (stamp->evsel->sample_type & words[i].field)
			writer_u64(out, words[i].value);
	writer_end_record(writer, out, start);
}

static void count_sample_time(struct writer *writer)
{
	uint64_t time = writer->unsorted_until;
	if (time && (!writer->first_sample_time || time < writer->first_sample_time))
		writer->first_sample_time = time;
	writer->last_sample_time = MAX(writer->last_sample_time, time);
}

static void add_array(struct text *out, struct bytes items, size_t item_size)
{
	writer_u64(out, items.size / item_size);
	writer_bytes(out, items);
}

static char *put_if(char *at, uint64_t present, uint64_t word)
{
	memcpy(at, &word, sizeof word);
	return present ? at + sizeof word : at;
}

void writer_sample(struct writer *writer, const struct writer_stamp *stamp,
		   const struct writer_sample *sample)
{
	struct text *out = &writer->buffer;
	uint64_t fields = stamp->evsel->sample_type;
	size_t start = begin(writer, stamp, PERF_RECORD_SAMPLE,
			     sample->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	char *at = text_reserve(out, MOST_FIXED_WORDS * sizeof(uint64_t));
	at = put_if(at, true, stamp->id);
	at = put_if(at, true, sample->ip);
	at = put_if(at, true, pair(stamp->pid, stamp->tid));
	at = put_if(at, fields & PERF_SAMPLE_TIME, stamp->time);
	at = put_if(at, fields & PERF_SAMPLE_ADDR, sample->address);
	at = put_if(at, fields & PERF_SAMPLE_CPU, pair(stamp->cpu, 0));
	at = put_if(at, true, sample->period);
	out->size = (size_t)(at - out->data);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		add_array(out, sample->callchain, sizeof(uint64_t));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		add_array(out, sample->branches, FORMAT_BRANCH_SIZE);
	writer_end_record(writer, out, start);
	count_sample_time(writer);
}

/* Copies the body, and puts in the fields that `gained` names. */
static void copy_sample(struct text *out, struct cursor *in, const struct event *event,
			uint64_t fields, uint64_t gained, const struct writer_sample *added)
{
	writer_bytes(out, cursor_bytes(in, format_words_size(fields & fixed_fields) +
					       event->sample.counters.size));
	if (gained & PERF_SAMPLE_CALLCHAIN)
		add_array(out, added->callchain, sizeof(uint64_t));
	if (fields & PERF_SAMPLE_CALLCHAIN)
		writer_bytes(out,
			     cursor_bytes(in, sizeof(uint64_t) + event->sample.callchain.size));
	if (fields & PERF_SAMPLE_RAW) {
		struct cursor peek = *in;
		writer_bytes(out, cursor_bytes(in, sizeof(uint32_t) + cursor_u32(&peek)));
	}
	if (gained & PERF_SAMPLE_BRANCH_STACK)
		add_array(out, added->branches, FORMAT_BRANCH_SIZE);
	writer_bytes(out, cursor_bytes(in, in->left));
}

void writer_copy(struct writer *writer, const struct event *event,
		 const struct writer_sample *added)
{
	/* A record that reads a group's counters is one event for each. */
	if (event->record.data == writer->last_copied)
		return;
	writer->last_copied = event->record.data;

	const struct evsel *own =
	    evlist_writer(&store_of(writer->plan.recording)->evlist, event->record);
	struct writer_stamp stamp = writer_stamp_of(writer, event);
	struct text *out = &writer->buffer;
	struct cursor in = cursor_over(event->record, 0);
	cursor_skip(&in, FORMAT_RECORD_HEADER_SIZE);
	size_t start = begin(writer, &stamp, event->type, event->misc);
	if (event->kind != EVENT_SAMPLE) {
		uint64_t trailer =
		    own->sample_id_all ? own->sample_type & FORMAT_TRAILER_FIELDS : 0;
		writer_bytes(out, cursor_bytes(&in, in.left - format_words_size(trailer)));
		end_with_trailer(writer, &stamp, start);
		return;
	}
	cursor_skip(&in, format_words_size(own->sample_type & PERF_SAMPLE_IDENTIFIER));
	writer_u64(out, stamp.id);
	copy_sample(out, &in, event, own->sample_type & ~(uint64_t)PERF_SAMPLE_IDENTIFIER,
		    stamp.evsel->sample_type & ~own->sample_type, added);
	writer_end_record(writer, out, start);
	count_sample_time(writer);
}

void writer_mmap(struct writer *writer, const struct writer_stamp *stamp,
		 const struct mmap_event *mmap)
{
	struct text *out = &writer->buffer;
	size_t start = begin(writer, stamp, PERF_RECORD_MMAP2,
			     PERF_RECORD_MISC_USER |
				 (mmap->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0) |
				 (mmap->executable ? 0 : PERF_RECORD_MISC_MMAP_DATA));
	writer_u64(out, pair(stamp->pid, stamp->tid));
	writer_u64(out, mmap->start);
	writer_u64(out, mmap->size);
	writer_u64(out, mmap->file_offset);
	if (mmap->build_id.size) {
		text_char(out, (char)mmap->build_id.size);
		text_repeat(out, '\0', BUILD_ID_RESERVED);
		text_add(out, mmap->build_id.bytes, BUILD_ID_MAX);
	} else {
		writer_u32(out, mmap->major);
		writer_u32(out, mmap->minor);
		writer_u64(out, mmap->inode);
		writer_u64(out, mmap->inode_generation);
	}
	writer_u32(out, mmap->protection);
	writer_u32(out, mmap->flags);
	writer_string(out, mmap->path);
	end_with_trailer(writer, stamp, start);
}

void writer_comm(struct writer *writer, const struct writer_stamp *stamp, const char *name)
{
	size_t start = begin(writer, stamp, PERF_RECORD_COMM, 0);
	writer_u64(&writer->buffer, pair(stamp->pid, stamp->tid));
	writer_string(&writer->buffer, name);
	end_with_trailer(writer, stamp, start);
}

void writer_fork(struct writer *writer, const struct writer_stamp *stamp)
{
	size_t start = begin(writer, stamp, PERF_RECORD_FORK, 0);
	writer_u64(&writer->buffer, pair(stamp->pid, stamp->pid));
	writer_u64(&writer->buffer, pair(stamp->tid, stamp->pid));
	writer_u64(&writer->buffer, stamp->time);
	end_with_trailer(writer, stamp, start);
}

void writer_trace_error(struct writer *writer, const struct writer_stamp *stamp, uint32_t code,
			uint64_t ip, const char *message)
{
	struct text *out = &writer->buffer;
	struct writer_stamp at_once = *stamp; /* a reader does not sort these */
	at_once.time = 0;
	size_t start = begin(writer, &at_once, RECORD_AUXTRACE_ERROR, 0);
	size_t length = MIN(strlen(message), ERROR_MESSAGE_SIZE - 1);
	writer_u64(out, pair(ERROR_TYPE_ITRACE, (int)code));
	writer_u64(out, pair(stamp->cpu, stamp->pid));
	writer_u64(out, pair(stamp->tid, ERROR_FORMAT_WITH_TIME));
	writer_u64(out, ip);
	writer_u64(out, stamp->time);
	text_add(out, message, length);
	text_repeat(out, '\0', ERROR_MESSAGE_SIZE - length);
	writer_end_record(writer, out, start);
}
