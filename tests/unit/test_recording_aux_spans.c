#include "perf_file.h"

enum {
	TRUNCATED = PERF_AUX_FLAG_TRUNCATED,
	OVERWRITE = PERF_AUX_FLAG_OVERWRITE,
	RAW = PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW,
};

struct expected {
	uint64_t offset, size, missing;
};

#define assert_aux_spans(file, ...)                                                                \
	check_aux_spans(load(file), (struct expected[]){__VA_ARGS__},                              \
			sizeof((struct expected[]){__VA_ARGS__}) / sizeof(struct expected))

static const struct aux_span *check_aux_spans(const struct recording *recording,
					      const struct expected *expected, size_t count)
{
	assert_int_equal(recording->aux_span_count, count);
	for (size_t i = 0; i < count; i++) {
		const struct aux_span *aux_span = &recording->aux_spans[i];
		assert_int_equal(aux_span->bytes.size, expected[i].size);
		assert_int_equal(aux_span->missing, expected[i].missing);
		for (size_t at = 0; at < aux_span->bytes.size; at++)
			assert_int_equal(aux_span->bytes.data[at],
					 ring_byte(expected[i].offset + at));
	}
	return recording->aux_spans;
}

static struct stamp at(uint64_t time)
{
	return (struct stamp){.tid = 7, .time = time};
}

static void aux_records_cut_the_rings_of_their_cpus(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 2);
	add_aux(file, 0, 32, 0, (struct stamp){7, 1, 100});
	add_auxtrace(file, 1, 7, 0, 96);
	add_aux(file, 32, 64, TRUNCATED, (struct stamp){8, 1, 300});
	add_aux(file, 0, 48, 0, (struct stamp){7, 0, 200});
	add_aux(file, 48, 0, 0, (struct stamp){7, 0, 400});
	add_auxtrace(file, 0, 7, 0, 48);

	const struct aux_span *got = assert_aux_spans(file, {0, 48, 0}, {0, 32, 0}, {32, 64, 0});
	assert_true(got[0].ring == 0 && got[0].cpu == 0 && got[0].tid == 7);
	assert_true(got[0].until == 200 && got[0].time == 200 && got[0].thread_since == 100);
	assert_true(got[2].ring == 1 && got[2].cpu == 1 && got[2].tid == 8);
	assert_true(got[2].until == 300 && got[2].thread_since == MOMENT_FIRST);
	assert_true(got[2].truncated && !got[1].truncated && !got[2].estimated);
	assert_ptr_equal(got[2].bytes.data, file->bytes.data + got[2].file_offset);
	assert_int_equal(file->recording->ring_count, 2);
	assert_false(file->recording->per_thread || file->recording->cpu_wide);
	assert_note(file, NULL);
}

static void a_threads_ring_is_found_by_tid_and_ordered_by_record_number(void **state)
{
	struct perf_file *file = *state;
	add_units(file, UNTIMED, ETMV4_MAGIC, 4);
	add_aux(file, 0, 16, 0, (struct stamp){8, 3, 0});
	add_aux(file, 0, 32, 0, (struct stamp){7, 2, 0});
	add_auxtrace(file, NONE, 7, 0, 32);
	add_auxtrace(file, NONE, 8, 0, 16);

	const struct aux_span *got = assert_aux_spans(file, {0, 32, 0}, {0, 16, 0});
	assert_true(got[0].cpu == -1 && got[0].stop_cpu == 2 && got[0].tid == 7);
	assert_true(got[0].until == 3 && got[1].until == 2 && got[0].time == 0);
	assert_true(file->recording->per_thread);
}

static void the_id_index_names_the_ring_of_a_record_with_no_cpu(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED & ~PERF_SAMPLE_CPU, ETMV4_MAGIC, 2);
	add_record(file, RECORD_ID_INDEX, 1, FIRST_ID, 1, 1, UINT64_MAX);
	add_aux(file, 0, 16, 0, at(5));
	add_auxtrace(file, 0, NONE, 0, 32);
	add_auxtrace(file, 1, NONE, 0, 16);

	const struct aux_span *got = assert_aux_spans(file, {0, 32, 0}, {0, 16, 0});
	assert_true(got[0].estimated && !got[1].estimated);
}

static void a_span_across_records_is_joined_without_their_padding(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETE_MAGIC, 1);
	add_aux(file, 0, 50, RAW, at(1));
	add_aux(file, 50, 40, RAW, at(2));
	add_auxtrace(file, 0, 7, 0, 21);
	add_auxtrace(file, 0, 7, 21, 2);
	add_auxtrace(file, 0, 7, 23, 40);
	add_auxtrace(file, 0, 7, 63, 27);

	assert_true(assert_aux_spans(file, {0, 50, 0}, {50, 40, 0})->raw);
	assert_note(file, NULL);
}

static void a_span_with_a_hole_resumes_on_a_frame(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_aux(file, 0, 160, TRUNCATED, at(1));
	add_auxtrace(file, 0, 7, 0, 32);
	add_auxtrace(file, 0, 7, 72, 56);

	const struct aux_span *got = assert_aux_spans(file, {0, 32, 0}, {80, 48, 48 + 32});
	assert_true(got[0].truncated && !got[1].truncated);
}

static void spans_that_the_file_lacks_are_counted(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_aux(file, 0, 32, 0, at(1));
	add_aux(file, 32, 16, 0, at(2));
	add_aux(file, 48, 16, 0, at(3));
	add_auxtrace(file, 0, 7, 48, 16);
	add_aux(file, 64, 0, TRUNCATED, at(4));

	const struct aux_span *got = assert_aux_spans(file, {0, 0, 48}, {48, 16, 0}, {0, 0, 0});
	assert_int_equal(got[0].until, 2);
	assert_true(got[2].truncated);
}

static void trace_whose_aux_record_was_lost_is_kept(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_aux(file, 0, 16, 0, at(10));
	add_aux(file, 48, 16, 0, at(30));
	add_auxtrace(file, 0, 7, 0, 96);
	add_comm(file, "last", at(50));
	add_round(file);
	add_comm(file, "later", at(90));

	const struct aux_span *got =
	    assert_aux_spans(file, {0, 16, 0}, {16, 32, 0}, {48, 16, 0}, {64, 32, 0});
	assert_true(got[1].estimated && got[1].until == 30);
	assert_true(got[3].estimated && got[3].until == 51);
	assert_note(file, "64 bytes of trace have no AUX record");
}

static void the_filler_between_runs_of_trbe_is_not_trace(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETE_MAGIC, 1);
	add_aux(file, 0, 21, RAW, at(1));
	add_aux(file, 64, 11, RAW | PERF_AUX_FLAG_COLLISION, at(2));
	memset(add_auxtrace(file, 0, 7, 0, 75) + 21, 0x70, 64 - 21);

	assert_true(assert_aux_spans(file, {0, 21, 0}, {64, 11, 0})[1].truncated);
	assert_note(file, NULL);
}

static void overlapping_snapshots_give_no_byte_twice(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_aux(file, 1024, 1024, OVERWRITE, at(1));
	add_auxtrace(file, 0, NONE, 760, 264);
	add_aux(file, 1088, 64, OVERWRITE, at(2));
	add_auxtrace(file, 0, NONE, 824, 264)[0] ^= 1; /* overwritten as it was copied */
	add_auxtrace(file, 0, NONE, 824, 264);

	const struct aux_span *got = assert_aux_spans(file, {768, 256, 768}, {1024, 64, 0});
	assert_int_equal(got[1].thread_since, MOMENT_FIRST);
	assert_true(file->recording->snapshot_mode && file->recording->cpu_wide);
	assert_note(file, NULL);
}

static void a_raw_snapshots_padding_does_not_hide_the_next_ones_trace(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETE_MAGIC, 1);
	add_aux(file, 101, 101, OVERWRITE | RAW, at(1));
	add_auxtrace(file, 0, NONE, 0, 101);
	add_aux(file, 130, 29, OVERWRITE | RAW, at(2));
	add_auxtrace(file, 0, NONE, 2, 128);

	assert_aux_spans(file, {0, 101, 0}, {101, 29, 0});
}

static void snapshots_with_no_aux_records_start_on_frames(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_auxtrace(file, 0, NONE, 40, 120);
	add_auxtrace(file, 0, NONE, 88, 120);

	assert_false(assert_aux_spans(file, {48, 112, 8}, {160, 48, 0})->raw);
}

static void a_snapshot_from_before_the_rings_start_is_trimmed(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_aux(file, 32, 32, OVERWRITE, at(1));
	add_auxtrace(file, 0, NONE, UINT64_MAX - 95, 128);

	assert_aux_spans(file, {0, 32, 0});
}

static void records_that_differ_at_one_offset_are_each_kept_whole(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_auxtrace(file, 0, NONE, 0, 64);
	char *second = add_auxtrace(file, 0, NONE, 0, 64);
	for (size_t i = 0; i < 64; i++)
		second[i] = (char)ring_byte(500 + i);

	assert_aux_spans(file, {0, 64, 0}, {500, 64, 0});
	assert_note(file, "different trace at the same offset");
}

static void ete_trace_with_no_aux_record_is_raw_unless_it_is_frames(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETE_MAGIC, 2);
	memset(add_auxtrace(file, 0, 7, 0, 64), 0xf7, 64); /* atoms */
	char *frames = memset(add_auxtrace(file, 1, 7, 0, 64), 0xf6, 64);
	frames[0] = 0x12 << 1 | 1;

	const struct aux_span *got = load(file)->aux_spans;
	assert_true(got[0].raw && !got[1].raw);
}

static void a_cut_file_keeps_part_of_its_last_trace(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_aux(file, 0, 64, 0, at(1));
	add_auxtrace(file, 0, 7, 0, 64);
	write_file_mode(file);
	file->bytes.size -= 24;

	assert_aux_spans(file, {0, 40, 24});
	assert_true(file->recording->cut_short);
	assert_note(file, "is cut short");
}

static void records_behind_a_damaged_trace_size_are_not_trace(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_aux(file, 0, 64, 0, at(1));
	memset(add_auxtrace(file, 0, 7, 0, 64) - 40, 0xff, 8);
	add_comm(file, "behind", at(2));

	assert_aux_spans(file, {0, 64, 0});
	assert_note(file, "has a size that points outside the data");
}

static void untimed_moments_widen_by_a_round_each_way(void **state)
{
	struct perf_file *file = *state;
	add_units(file, UNTIMED, ETMV4_MAGIC, 2);
	for (int round = 0; round < 6; round++) { /* records 2 and 3, 4 and 5, and so on */
		add_comm(file, "name", at(0));
		add_round(file);
	}
	uint64_t since = 6;
	uint64_t until = 8;
	recording_widen(load(file), &since, &until);
	assert_true(since == 3 && until == 11);

	since = 4;
	until = 12;
	recording_widen(file->recording, &since, &until);
	assert_true(since == MOMENT_FIRST && until == MOMENT_LAST);
}

static void the_moments_of_one_ring_are_exact(void **state)
{
	struct perf_file *file = *state;
	add_units(file, UNTIMED, ETMV4_MAGIC, 2);
	add_auxtrace(file, NONE, 7, 0, 16);
	uint64_t since = 1;
	uint64_t until = 2;
	recording_widen(load(file), &since, &until);
	assert_true(since == 1 && until == 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    file_test(aux_records_cut_the_rings_of_their_cpus),
	    file_test(a_threads_ring_is_found_by_tid_and_ordered_by_record_number),
	    file_test(the_id_index_names_the_ring_of_a_record_with_no_cpu),
	    file_test(a_span_across_records_is_joined_without_their_padding),
	    file_test(a_span_with_a_hole_resumes_on_a_frame),
	    file_test(spans_that_the_file_lacks_are_counted),
	    file_test(trace_whose_aux_record_was_lost_is_kept),
	    file_test(the_filler_between_runs_of_trbe_is_not_trace),
	    file_test(overlapping_snapshots_give_no_byte_twice),
	    file_test(a_raw_snapshots_padding_does_not_hide_the_next_ones_trace),
	    file_test(snapshots_with_no_aux_records_start_on_frames),
	    file_test(a_snapshot_from_before_the_rings_start_is_trimmed),
	    file_test(records_that_differ_at_one_offset_are_each_kept_whole),
	    file_test(ete_trace_with_no_aux_record_is_raw_unless_it_is_frames),
	    file_test(a_cut_file_keeps_part_of_its_last_trace),
	    file_test(records_behind_a_damaged_trace_size_are_not_trace),
	    file_test(untimed_moments_widen_by_a_round_each_way),
	    file_test(the_moments_of_one_ring_are_exact),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
