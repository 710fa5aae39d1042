/* Writes a perf.data in memory, field by field, and loads it. */
#ifndef TESTS_PERF_FILE_H
#define TESTS_PERF_FILE_H

#include "unit.h"

#include "base/text.h"
#include "perfio/features.h"

#define ETMV4_MAGIC UINT64_C(0x4040404040404040)
#define ETE_MAGIC UINT64_C(0x5050505050505050)
#define NONE UINT32_MAX /* -1, as a tid or a CPU */

enum {
	ATTR_SIZE = 128,
	CS_ETM = 9,
	FIRST_ID = 100,
	UNTIMED = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
	TIMED = UNTIMED | PERF_SAMPLE_TIME,
};

/* The trailer of a kernel record. */
struct stamp {
	uint32_t tid, cpu;
	uint64_t time;
};

struct perf_file {
	struct text attrs, records, features[FEATURE_COUNT];
	uint64_t sample_type; /* of the first attr */
	size_t record_start;
	struct text bytes; /* the whole, once written */
	struct notes *notes;
	struct error err;
	struct recording *recording;
};

static inline int perf_file_set_up(void **state)
{
	*state = memory_zeroed(1, sizeof(struct perf_file));
	return 0;
}

/* Empties it for another recording. */
static inline void reset(struct perf_file *file)
{
	recording_free(file->recording);
	notes_free(file->notes);
	text_free(&file->attrs);
	text_free(&file->records);
	text_free(&file->bytes);
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		text_free(&file->features[i]);
	memset(file, 0, sizeof *file);
}

static inline int perf_file_tear_down(void **state)
{
	reset(*state);
	free(*state);
	return 0;
}

#define file_test(name) cmocka_unit_test_setup_teardown(name, perf_file_set_up, perf_file_tear_down)

#define put(text, ...) text_add(text, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

/* Two 32-bit fields. */
static inline uint64_t pair(uint32_t first, uint32_t second)
{
	return (uint64_t)second << 32 | first;
}

static inline void put_u32(struct text *text, uint32_t value)
{
	text_add(text, &value, sizeof value);
}

/* Terminated, and padded to whole words. */
static inline void put_string(struct text *text, const char *string)
{
	text_string(text, string);
	text_repeat(text, 0, 8 - strlen(string) % 8);
}

static inline void put_counted_string(struct text *text, const char *string)
{
	put_u32(text, (uint32_t)(strlen(string) / 8 * 8 + 8));
	put_string(text, string);
}

/* The attrs have the ids FIRST_ID, FIRST_ID + 1, and so on. */
static inline void add_attr(struct perf_file *file, struct perf_event_attr attr)
{
	if (!file->attrs.size)
		file->sample_type = attr.sample_type;
	attr.size = ATTR_SIZE;
	attr.sample_id_all = 1;
	text_add(&file->attrs, &attr, ATTR_SIZE);
}

static inline struct text *begin(struct perf_file *file, uint32_t type, uint16_t misc)
{
	file->record_start = file->records.size;
	put(&file->records, pair(type, misc));
	return &file->records;
}

static inline void end(struct perf_file *file)
{
	uint16_t size = (uint16_t)(file->records.size - file->record_start);
	memcpy(file->records.data + file->record_start + 6, &size, sizeof size);
}

static inline void end_stamped(struct perf_file *file, struct stamp stamp)
{
	put(&file->records, pair(stamp.tid, stamp.tid));
	if (file->sample_type & PERF_SAMPLE_TIME)
		put(&file->records, stamp.time);
	if (file->sample_type & PERF_SAMPLE_CPU)
		put(&file->records, stamp.cpu);
	put(&file->records, FIRST_ID);
	end(file);
}

#define add_record(file, type, ...) (put(begin(file, type, 0), __VA_ARGS__), end(file))

static inline void add_round(struct perf_file *file)
{
	begin(file, RECORD_FINISHED_ROUND, 0);
	end(file);
}

static inline void add_comm(struct perf_file *file, const char *name, struct stamp stamp)
{
	put(begin(file, PERF_RECORD_COMM, 0), pair(stamp.tid, stamp.tid));
	put_string(&file->records, name);
	end_stamped(file, stamp);
}

/* The cs_etm event, and metadata in which CPU n has the trace ID 0x10 + 2n. */
static inline void add_units(struct perf_file *file, uint64_t sample_type, uint64_t magic,
			     uint32_t cpus)
{
	add_attr(file, (struct perf_event_attr){.type = CS_ETM, .sample_type = sample_type});
	put(begin(file, RECORD_AUXTRACE_INFO, 0), 3, 1, pair(cpus, CS_ETM), 0);
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		put(&file->records, magic, cpu, 8, 1, 0x10 + 2 * cpu, 0, 0, 0, 0, 0, 0);
	end(file);
}

static inline void add_aux(struct perf_file *file, uint64_t offset, uint64_t size, uint64_t flags,
			   struct stamp stamp)
{
	put(begin(file, PERF_RECORD_AUX, 0), offset, size, flags);
	end_stamped(file, stamp);
}

/* What every ring holds at that offset. It is never 0, so padding shows. */
static inline uint8_t ring_byte(uint64_t offset)
{
	return (uint8_t)(offset % 251 + 1);
}

/* Gives the bytes, for a test to change. */
static inline char *add_auxtrace(struct perf_file *file, uint32_t cpu, uint32_t tid,
				 uint64_t offset, uint64_t size)
{
	uint64_t padding = -size % 8;
	add_record(file, RECORD_AUXTRACE, size + padding, offset, 0, pair(0, tid), cpu);
	size_t start = file->records.size;
	for (uint64_t i = 0; i < size; i++)
		text_char(&file->records, (char)ring_byte(offset + i));
	text_repeat(&file->records, 0, padding);
	return file->records.data + start;
}

static inline void write_features(struct perf_file *file, uint64_t bits[FEATURE_COUNT / 64])
{
	size_t at = file->bytes.size;
	for (size_t id = 0; id < FEATURE_COUNT; id++)
		at += file->features[id].size ? 16 : 0;
	for (size_t id = 0; id < FEATURE_COUNT; id++) {
		if (!file->features[id].size)
			continue;
		bits[id / 64] |= UINT64_C(1) << id % 64;
		put(&file->bytes, at, file->features[id].size);
		at += file->features[id].size;
	}
	for (size_t id = 0; id < FEATURE_COUNT; id++)
		text_add(&file->bytes, file->features[id].data, file->features[id].size);
}

/* Where the header's words are. */
enum {
	AT_ATTR_SIZE = 16,
	AT_ATTRS_OFFSET = 24,
	AT_DATA_OFFSET = 40,
	AT_DATA_SIZE = 48,
	AT_FEATURE_BITS = 72,
};

static inline void write_file_mode(struct perf_file *file)
{
	struct text *out = &file->bytes;
	size_t count = file->attrs.size / ATTR_SIZE;
	size_t attrs = 104 + 8 * count;
	size_t attrs_size = count * (ATTR_SIZE + 16);
	text_string(out, "PERFILE2");
	put(out, 104, ATTR_SIZE + 16, attrs, attrs_size, attrs + attrs_size, file->records.size);
	put(out, 0, 0, 0, 0, 0, 0);
	for (size_t i = 0; i < count; i++)
		put(out, FIRST_ID + i);
	for (size_t i = 0; i < count; i++) {
		text_add(out, file->attrs.data + i * ATTR_SIZE, ATTR_SIZE);
		put(out, 104 + 8 * i, 8);
	}
	text_add(out, file->records.data, file->records.size);
	uint64_t bits[FEATURE_COUNT / 64] = {0};
	write_features(file, bits);
	memcpy(out->data + AT_FEATURE_BITS, bits, sizeof bits);
}

static inline void write_pipe_mode(struct perf_file *file)
{
	struct text *out = &file->bytes;
	text_string(out, "PERFILE2");
	put(out, 16);
	for (size_t i = 0; i < file->attrs.size / ATTR_SIZE; i++) {
		put(out, pair(RECORD_ATTR, (ATTR_SIZE + 16) << 16));
		text_add(out, file->attrs.data + i * ATTR_SIZE, ATTR_SIZE);
		put(out, FIRST_ID + i);
	}
	for (size_t id = 0; id < FEATURE_COUNT; id++) {
		const struct text *feature = &file->features[id];
		if (feature->size)
			put(out, pair(RECORD_FEATURE, (uint32_t)(16 + feature->size) << 16), id);
		text_add(out, feature->data, feature->size);
	}
	text_add(out, file->records.data, file->records.size);
}

static inline void set_word(struct perf_file *file, size_t at, uint64_t value)
{
	memcpy(file->bytes.data + at, &value, sizeof value);
}

/* From that path or, if it is NULL, from the bytes, which are written in file mode if need be. */
static inline const struct recording *try_load(struct perf_file *file, const char *path)
{
	recording_free(file->recording);
	notes_free(file->notes);
	file->notes = notes_new();
	file->err.message[0] = 0;
	if (!file->bytes.data)
		write_file_mode(file);
	struct bytes bytes = {(const uint8_t *)file->bytes.data, file->bytes.size};
	file->recording = path ? recording_load(path, file->notes, &file->err)
			       : recording_parse("test.data", bytes, file->notes, &file->err);
	return file->recording;
}

static inline const struct recording *load_path(struct perf_file *file, const char *path)
{
	if (!try_load(file, path)) {
		fail_msg("%s", file->err.message);
		abort();
	}
	return file->recording;
}

static inline const struct recording *load(struct perf_file *file)
{
	return load_path(file, NULL);
}

static inline void assert_holds(const char *message, const char *words)
{
	if (!strstr(message, words))
		fail_msg("\"%s\" is not in \"%s\"", words, message);
}

static inline void assert_refused(struct perf_file *file, const char *words)
{
	assert_null(try_load(file, NULL));
	assert_holds(file->err.message, words);
}

/* That there is just one note, with these words; or, for NULL, none. */
static inline void assert_note(struct perf_file *file, const char *words)
{
	size_t count;
	const char *const *notes = notes_list(file->notes, &count);
	if (count != (words != NULL))
		fail_msg("%zu notes: %s", count, count ? notes[count - 1] : "");
	else if (words)
		assert_holds(notes[0], words);
}

static inline struct event event_at(const struct perf_file *file, size_t index)
{
	struct event event;
	assert_true(index < file->recording->event_count);
	recording_event(file->recording, index, &event);
	return event;
}

#endif
