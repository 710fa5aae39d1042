/* What the writer's files share. Private to perfio. */
#ifndef PERFIO_WRITE_WRITER_PARTS_H
#define PERFIO_WRITE_WRITER_PARTS_H

#include "base/arena.h"
#include "base/text.h"
#include "perfio/features.h"
#include "perfio/write/writer.h"

/* An event of the output. All have PERF_SAMPLE_IDENTIFIER, so that their records may differ. */
struct writer_evsel {
	const char *name;
	uint64_t sample_type;
	uint8_t *attr; /* of the writer's attr_size */
	const uint64_t *ids;
	size_t id_count; /* at least 1 */
};

struct writer {
	struct writer_plan plan;
	struct output *output;
	struct notes *notes;
	struct arena arena;

	VEC(struct writer_evsel) evsels; /* the recording's unless stripped, then the new ones */
	size_t attr_size;

	struct text buffer;
	uint64_t attrs_offset, data_offset;
	uint64_t unsorted_until; /* the latest time that a reader may still hold back, or 0 */
	uint64_t first_sample_time, last_sample_time;
	const uint8_t *last_copied;

	bool failed;
	struct error failure;
};

/* writer_evsels.c */
void writer_make_evsels(struct writer *);

/* writer_header.c: what comes before the records, and after them. */
void writer_begin_container(struct writer *);
void writer_end_container(struct writer *);

/* writer_stream.c */
void writer_flush(struct writer *);
void writer_end_round(struct writer *);

/* Comes before each record that has a stamp. */
void writer_keep_order(struct writer *, const struct writer_stamp *);

/* Gives the record's place in the text, for writer_end_record, which pads it and sets its size. */
size_t writer_begin_record(struct text *, uint32_t type, uint16_t misc);
void writer_end_record(struct writer *, struct text *, size_t start);

static inline void writer_u64(struct text *out, uint64_t value)
{
	text_add(out, &value, sizeof value);
}

static inline void writer_u32(struct text *out, uint32_t value)
{
	text_add(out, &value, sizeof value);
}

static inline void writer_bytes(struct text *out, struct bytes bytes)
{
	text_add(out, bytes.data, bytes.size);
}

static inline size_t writer_padding(size_t size)
{
	return -size % FORMAT_ALIGNMENT;
}

/* With its terminator, and padded to whole words. */
static inline void writer_string(struct text *out, const char *string)
{
	text_string(out, string);
	text_repeat(out, '\0', 1 + writer_padding(strlen(string) + 1));
}

#endif
