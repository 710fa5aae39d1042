#include "perf_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "perfio/read/builder.h"

/* Three events, one AUX span of 64 bytes, and a few features. */
static void add_ordinary(struct perf_file *file)
{
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_comm(file, "name", (struct stamp){7, 0, 10});
	add_aux(file, 0, 64, 0, (struct stamp){7, 0, 20});
	add_auxtrace(file, 0, 7, 0, 64);
	add_round(file);
	put_counted_string(&file->features[FEATURE_HOSTNAME], "juno");
	put(&file->features[FEATURE_NRCPUS], pair(6, 4));
	put_u32(&file->features[FEATURE_CMDLINE], 2);
	put_counted_string(&file->features[FEATURE_CMDLINE], "perf");
	put_counted_string(&file->features[FEATURE_CMDLINE], "record");
}

static const struct features *assert_ordinary(const struct recording *got)
{
	assert_int_equal(got->event_count, 3);
	assert_int_equal(got->aux_span_count, 1);
	assert_int_equal(got->aux_spans->bytes.size, 64);
	assert_int_equal(got->aux_spans->bytes.data[63], ring_byte(63));
	return recording_features(got);
}

static void both_modes_give_the_same_recording(void **state)
{
	struct perf_file *file = *state;
	for (int piped = 0; piped < 2; piped++, reset(file)) {
		add_ordinary(file);
		(piped ? write_pipe_mode : write_file_mode)(file);

		const struct features *got = assert_ordinary(load(file));
		assert_string_equal(got->hostname, "juno");
		assert_true(got->cpus_available == 6 && got->cpus_online == 4 && !got->arch);
		assert_int_equal(got->command_line.count, 2);
		assert_string_equal(got->command_line.items[1], "record");
		assert_int_equal(got->sections[FEATURE_NRCPUS].bytes.size, 8);
		assert_true(got->storage.pipe == piped && got->storage.size == file->bytes.size);
		assert_note(file, NULL);
	}
}

static void tracing_data_follows_its_record_in_a_pipe(void **state)
{
	struct perf_file *file = *state;
	add_record(file, RECORD_TRACING_DATA, 16);
	put(&file->records, UINT64_MAX, UINT64_MAX);
	add_record(file, RECORD_FEATURE, FEATURE_KNOWN_COUNT); /* ends the features */
	add_ordinary(file);
	write_pipe_mode(file);
	assert_int_equal(assert_ordinary(load(file))->sections[FEATURE_TRACING_DATA].bytes.size,
			 16);
	assert_note(file, NULL);
}

static void unknown_records_are_skipped_and_counted(void **state)
{
	struct perf_file *file = *state;
	add_record(file, 50, 0);
	add_record(file, 200, 0);
	add_record(file, 200, 0);
	add_ordinary(file);

	const struct features *got = assert_ordinary(load(file));
	assert_true(got->record_counts.items->type == PERF_RECORD_COMM);
	assert_true(vec_last(&got->record_counts)->type == 200);
	assert_int_equal(vec_last(&got->record_counts)->count, 2);
	assert_note(file, "skipped 3 unknown records (type 50 and up)");
}

static void unknown_features_are_skipped_and_kept(void **state)
{
	struct perf_file *file = *state;
	add_ordinary(file);
	put(&file->features[200], 1);
	assert_true(assert_ordinary(load(file))->sections[200].present);
	assert_note(file, "skipped 1 unknown header feature (number 200)");
}

static void a_killed_recorder_leaves_records_to_the_end_of_the_file(void **state)
{
	struct perf_file *file = *state;
	add_ordinary(file);
	write_file_mode(file);
	const struct storage *storage = &recording_features(load(file))->storage;
	file->bytes.size = storage->data_offset + storage->data_size;
	set_word(file, AT_DATA_SIZE, 0);

	assert_true(assert_ordinary(load(file))->storage.killed);
	assert_false(file->recording->cut_short);
	assert_note(file, "was never finished");
}

static void a_finished_file_with_no_records_was_not_killed(void **state)
{
	struct perf_file *file = *state;
	add_attr(file, (struct perf_event_attr){0});
	put_counted_string(&file->features[FEATURE_ARCH], "aarch64");
	assert_string_equal(recording_features(load(file))->arch, "aarch64");
	assert_note(file, NULL);
}

static void a_bad_header_gets_one_message(void **state)
{
	static const struct {
		size_t at;
		uint64_t value;
		const char *words;
	} cases[] = {
	    {0, 0x50455246494c4532, "big-endian"},
	    {0, 0x464c457f, "ELF binary"},
	    {0, 0, "test.data is not a perf.data file"},
	    {8, 24, "header has a size of 24"},
	    {AT_ATTR_SIZE, 0, "attributes a size of 0"},
	    {AT_ATTRS_OFFSET, UINT64_MAX - 8, "attributes points outside the file"},
	    {AT_DATA_OFFSET, 1 << 20, "records points outside the file"},
	};
	struct perf_file *file = *state;
	for (size_t i = 0; i < COUNT_OF(cases); i++, reset(file)) {
		add_ordinary(file);
		write_file_mode(file);
		set_word(file, cases[i].at, cases[i].value);
		assert_refused(file, cases[i].words);
	}
}

static void a_record_of_size_zero_ends_the_walk(void **state)
{
	struct perf_file *file = *state;
	add_ordinary(file);
	put(&file->records, PERF_RECORD_COMM);
	add_round(file);
	assert_string_equal(assert_ordinary(load(file))->hostname, "juno");
	assert_true(file->recording->cut_short);
	assert_note(file, "has a size that is too small");
}

static void a_file_cut_anywhere_is_refused_or_says_so(void **state)
{
	struct perf_file *file = *state;
	add_ordinary(file);
	write_file_mode(file);
	while (--file->bytes.size >= FORMAT_MAGIC_SIZE) {
		if (!try_load(file, NULL)) {
			assert_holds(file->err.message, "cut short");
			continue;
		}
		assert_true(file->recording->cut_short);
		assert_note(file, "cut short");
	}
}

static void any_changed_byte_is_refused_or_leaves_all_of_it_readable(void **state)
{
	struct perf_file *file = *state;
	add_ordinary(file);
	write_file_mode(file);
	for (size_t i = 0; i < file->bytes.size * 2; i++) {
		uint8_t *byte = (uint8_t *)&file->bytes.data[i / 2];
		uint8_t flip = i % 2 ? 0xff : 0x08;
		*byte ^= flip;
		const struct recording *got = try_load(file, NULL);
		assert_true(got || *file->err.message);
		for (size_t at = 0; got && at < got->event_count; at++)
			assert_true(event_at(file, at).record.size >= FORMAT_RECORD_HEADER_SIZE);
		for (size_t at = 0; got && at < got->aux_span_count; at++)
			assert_true(got->aux_spans[at].file_offset +
					got->aux_spans[at].bytes.size <=
				    file->bytes.size);
		*byte ^= flip;
	}
}

/* Compresses the records from that place on, with one record for every so many bytes of them. */
static void compress(struct perf_file *file, size_t from, size_t step, uint32_t type)
{
	struct text plain = {0};
	text_add(&plain, file->records.data + from, file->records.size - from);
	file->records.size = from;
	ZSTD_CStream *stream = ZSTD_createCStream();
	for (size_t at = 0; at < plain.size; at += step) {
		char piece[1024];
		ZSTD_inBuffer in = {plain.data + at, MIN(step, plain.size - at), 0};
		ZSTD_outBuffer out = {piece, sizeof piece, 0};
		assert_int_equal(ZSTD_compressStream2(stream, &out, &in, ZSTD_e_flush), 0);
		begin(file, type, 0);
		if (type == RECORD_COMPRESSED2)
			put(&file->records, out.pos);
		text_add(&file->records, piece, out.pos);
		text_repeat(&file->records, 0, type == RECORD_COMPRESSED2 ? -out.pos % 8 : 0);
		end(file);
	}
	ZSTD_freeCStream(stream);
	text_free(&plain);
}

static void records_may_straddle_compressed_ones(void **state)
{
	struct perf_file *file = *state;
	const uint32_t types[] = {RECORD_COMPRESSED, RECORD_COMPRESSED2};
	for (size_t i = 0; i < COUNT_OF(types); i++, reset(file)) {
		add_units(file, TIMED, ETMV4_MAGIC, 1);
		add_auxtrace(file, 0, 7, 0, 64);
		add_round(file);
		size_t from = file->records.size;
		add_comm(file, "name", (struct stamp){7, 0, 10});
		add_aux(file, 0, 64, 0, (struct stamp){7, 0, 20});
		compress(file, from, 25, types[i]);

		assert_true(assert_ordinary(load(file))->storage.compressed);
		assert_string_equal(event_at(file, 1).comm.name, "name");
		assert_note(file, NULL);
	}
}

static void a_damaged_compressed_record_ends_the_walk(void **state)
{
	struct perf_file *file = *state;
	add_ordinary(file);
	add_record(file, RECORD_COMPRESSED, 0x1234);
	add_round(file);
	assert_ordinary(load(file));
	assert_note(file, "cannot be read (zstd: ");
}

static void a_compression_bomb_is_refused(void **state)
{
	struct perf_file *file = *state;
	add_ordinary(file);
	text_add(begin(file, RECORD_COMPRESSED, 0), "\x28\xb5\x2f\xfd\x00\x38", 6);
	for (int i = 0; i < 16000; i++)
		put_u32(&file->records, 128 << 10 << 3 | 1 << 1); /* a block of 128 KiB of zeros */
	end(file);
	assert_refused(file, "grow past the limit");
}

static void records_past_the_limit_are_refused(void **state)
{
	(void)state;
	static const uint8_t round[] = {RECORD_FINISHED_ROUND, 0, 0, 0, 0, 0, 8, 0};
	struct error err;
	struct notes *notes = notes_new();
	struct builder *builder = builder_new("many", notes);
	builder_limit_records(builder, 3);
	for (int count = 1; count <= 4; count++)
		assert_int_equal(
		    builder_add_record(builder, (struct bytes){round, sizeof round}, &err),
		    count <= 3);
	assert_string_equal(err.message, "many has more than the limit of 3 records");
	builder_abandon(builder);
	notes_free(notes);
}

static void standard_input_may_be_a_pipe_or_a_file_in_either_mode(void **state)
{
	struct perf_file *file = *state;
	for (int way = 0; way < 4; way++, reset(file)) {
		add_ordinary(file);
		(way & 1 ? write_pipe_mode : write_file_mode)(file);
		int ends[2];
		if (way & 2)
			assert_int_equal(pipe(ends), 0);
		else
			ends[1] = dup(ends[0] = file_temporary(&file->err));
		assert_true(
		    file_write(ends[1], "it", file->bytes.data, file->bytes.size, &file->err));
		lseek(ends[0], 0, SEEK_SET);
		dup2(ends[0], STDIN_FILENO);
		close(ends[0]);
		close(ends[1]);
		assert_string_equal(assert_ordinary(load_path(file, "-"))->hostname, "juno");
	}
}

static void write_in(int folder, const char *name, const char *data, size_t size)
{
	struct error err;
	int fd = openat(folder, name, O_WRONLY | O_CREAT, 0600);
	assert_true(file_write(fd, name, data, size, &err));
	close(fd);
}

static void a_directory_is_its_data_and_every_numbered_part(void **state)
{
	struct perf_file *file = *state;
	char path[] = "/tmp/etmdecode-test-XXXXXX";
	assert_non_null(mkdtemp(path));
	int folder = open(path, O_DIRECTORY);
	add_ordinary(file);
	assert_null(try_load(file, path));
	assert_holds(file->err.message, "no file named data");

	write_in(folder, "data", file->bytes.data, file->bytes.size);
	const char *names[] = {"data.0", "data.10", "data.old", "data"};
	for (unsigned i = 0; i < 3; i++) {
		file->records.size = 0;
		add_comm(file, names[i], (struct stamp){.time = 5 - i});
		compress(file, 0, 1000, RECORD_COMPRESSED); /* each part has its own stream */
		write_in(folder, names[i], file->records.data, file->records.size);
	}
	const struct recording *got = load_path(file, path);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		unlinkat(folder, names[i], 0);
	close(folder);
	rmdir(path);

	assert_string_equal(got->folder, path);
	assert_int_equal(got->event_count, 5);
	assert_string_equal(event_at(file, 0).comm.name, "data.10");
}

static void offsets_past_4_gib_work(void **state)
{
	const uint64_t hole = UINT64_C(5) << 30;
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_aux(file, 0, hole, 0, (struct stamp){.time = 1});
	add_record(file, RECORD_AUXTRACE, hole, 0, 0, 0, 0);
	write_pipe_mode(file);
	file->records.size = 0;
	add_aux(file, hole, 32, 0, (struct stamp){.time = 2});
	add_auxtrace(file, 0, 7, hole, 32);

	int fd = file_temporary(&file->err);
	assert_true(file_write(fd, "it", file->bytes.data, file->bytes.size, &file->err));
	lseek(fd, (off_t)hole, SEEK_CUR);
	assert_true(file_write(fd, "it", file->records.data, file->records.size, &file->err));
	char path[32];
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	const struct recording *got = load_path(file, path);
	close(fd);

	assert_int_equal(got->aux_span_count, 2);
	assert_int_equal(got->aux_spans[0].bytes.size, hole);
	assert_int_equal(got->aux_spans[1].file_offset,
			 file->bytes.size + hole + file->records.size - 32);
	assert_int_equal(got->aux_spans[1].bytes.data[0], ring_byte(hole));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    file_test(both_modes_give_the_same_recording),
	    file_test(tracing_data_follows_its_record_in_a_pipe),
	    file_test(unknown_records_are_skipped_and_counted),
	    file_test(unknown_features_are_skipped_and_kept),
	    file_test(a_killed_recorder_leaves_records_to_the_end_of_the_file),
	    file_test(a_finished_file_with_no_records_was_not_killed),
	    file_test(a_bad_header_gets_one_message),
	    file_test(a_record_of_size_zero_ends_the_walk),
	    file_test(a_file_cut_anywhere_is_refused_or_says_so),
	    file_test(any_changed_byte_is_refused_or_leaves_all_of_it_readable),
	    file_test(records_may_straddle_compressed_ones),
	    file_test(a_damaged_compressed_record_ends_the_walk),
	    file_test(a_compression_bomb_is_refused),
	    file_test(records_past_the_limit_are_refused),
	    file_test(standard_input_may_be_a_pipe_or_a_file_in_either_mode),
	    file_test(a_directory_is_its_data_and_every_numbered_part),
	    file_test(offsets_past_4_gib_work),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
