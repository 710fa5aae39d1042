#include "perf_file.h"

#define ETMV3_MAGIC UINT64_C(0x3030303030303030)
#define PLACEHOLDER UINT64_C(0x80000000)

static struct text *begin_metadata(struct perf_file *file, uint64_t version, uint32_t cpus)
{
	add_attr(file, (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .sample_type = TIMED});
	add_attr(file, (struct perf_event_attr){.type = CS_ETM, .sample_type = TIMED});
	put(begin(file, RECORD_AUXTRACE_INFO, 0), 3, version, pair(cpus, CS_ETM), 0);
	return &file->records;
}

static void add_hw_id(struct perf_file *file, uint32_t cpu, uint64_t hw_id)
{
	put(begin(file, PERF_RECORD_AUX_OUTPUT_HW_ID, 0), hw_id);
	end_stamped(file, (struct stamp){.cpu = cpu});
}

static uint64_t in_sink(uint64_t sink, uint8_t id)
{
	return UINT64_C(1) << 56 | sink << 8 | id;
}

/* The CPU whose unit has that ID in the AUX span, or -1. */
static int cpu_of(const struct recording *recording, size_t aux_span, uint8_t id)
{
	assert_true(aux_span < recording->aux_span_count);
	const struct trace_unit *unit =
	    recording_unit(recording, &recording->aux_spans[aux_span], id);
	return unit ? unit->cpu : -1;
}

static void version_0_has_blocks_of_a_fixed_size_for_each_kind(void **state)
{
	struct perf_file *file = *state;
	struct text *out = begin_metadata(file, 0, 3);
	put(out, ETMV3_MAGIC, 0, 0x10000000, 0x10, 0x344008f2, 0x410cf250);
	put(out, ETMV3_MAGIC, 1, 0, 0x12, 0x34c01ac2, 0x411cf312);
	put(out, ETMV4_MAGIC, 5, 0x41, 0x1a, 0xa0, 0xa1, 0xa2, 0xa8, 0xcc);
	end(file);

	const struct recording *got = load(file);
	const struct trace_unit *units = got->units;
	assert_int_equal(got->unit_count, 3);
	assert_true(units[0].protocol == PROTOCOL_ETMV3 && units[0].ccer == 0x344008f2);
	assert_true(units[1].protocol == PROTOCOL_PTM && units[1].trace_id == 0x12);
	assert_true(units[2].protocol == PROTOCOL_ETMV4 && units[2].cpu == 5);
	assert_true(units[2].idr0 == 0xa0 && units[2].idr1 == 0xa1 && units[2].idr2 == 0xa2);
	assert_true(units[2].idr8 == 0xa8 && units[2].configr == 0x41);
	assert_true(got->timestamps && got->tid_source == TID_IN_CONTEXTID);
	assert_ptr_equal(got->trace_evsel, &got->evsels[1]);
}

static void later_versions_count_their_parameters(void **state)
{
	struct perf_file *file = *state;
	struct text *out = begin_metadata(file, 2, 4);
	put(out, ETE_MAGIC, 0, 11, 0x8081, 0x10, 0, 0, 0, 0, 0, 0x47705a13, 1, 77, 77);
	put(out, ETMV4_MAGIC, 1, 8, 0x8081, 0x12, 0, 0, 0, 0, 0, UINT64_MAX);
	put(out, ETMV4_MAGIC, 3, 7, 0x8081, 0x16, 0, 0, 0, 0, 0);
	put(out, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0); /* offline */
	end(file);

	const struct recording *got = load(file);
	assert_int_equal(got->unit_count, 3);
	assert_true(got->units[0].devarch == 0x47705a13 && got->units[0].stamps_kernel_clock);
	assert_false(got->units[1].stamps_kernel_clock || got->units[2].stamps_kernel_clock);
	assert_true(!got->timestamps && got->tid_source == TID_IN_VMID);
}

static void hundreds_of_cpus_load_and_only_valid_ids_count(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 512);
	add_hw_id(file, 511, 0x10);
	add_auxtrace(file, 300, 7, 0, 16);

	const struct recording *got = load(file);
	assert_int_equal(got->unit_count, 512);
	assert_true(cpu_of(got, 0, 0x10) == 511 && cpu_of(got, 0, 0x6e) == 47);
	assert_true(got->units[0].trace_id == 0 && got->units[64].trace_id == 0);
}

static void bad_metadata_is_refused_by_name(void **state)
{
	static const struct {
		uint64_t version, magic, cpu, count;
		const char *words;
	} cases[] = {
	    {3, ETMV4_MAGIC, 0, 7, "has version 3"},
	    {0, 0x6060, 0, 7, "unknown magic 0x6060"},
	    {1, 0x6060, 0, 7, "unknown magic 0x6060"},
	    {1, ETMV4_MAGIC, 0, 6, "cut short"},
	    {1, ETMV4_MAGIC, 0, UINT64_C(1) << 61, "cut short"},
	    {1, ETMV4_MAGIC, 1 << 20, 7, "past the limit"},
	};
	struct perf_file *file = *state;
	for (size_t i = 0; i < COUNT_OF(cases); i++, reset(file)) {
		put(begin_metadata(file, cases[i].version, 1), cases[i].magic, cases[i].cpu,
		    cases[i].count, 1, 0x10, 0, 0, 0, 0, 0);
		end(file);
		assert_refused(file, cases[i].words);
	}
}

static void one_unit_of_an_unknown_kind_leaves_the_others_usable(void **state)
{
	struct perf_file *file = *state;
	put(begin_metadata(file, 1, 2), 0x6060, 0, 2, 0, 0, ETMV4_MAGIC, 1, 7, 1, 0x12, 0, 0, 0, 0,
	    0);
	end(file);
	assert_int_equal(load(file)->unit_count, 1);
	assert_note(file, "CPU 0 has the unknown magic 0x6060");
}

static void a_placeholder_id_holds_until_the_kernel_announces_any(void **state)
{
	struct perf_file *file = *state;
	for (int announced = 0; announced < 2; announced++, reset(file)) {
		struct text *out = begin_metadata(file, 2, 2);
		put(out, ETMV4_MAGIC, 0, 7, 1, PLACEHOLDER | 0x10, 0, 0, 0, 0, 0);
		put(out, ETMV4_MAGIC, 1, 7, 1, PLACEHOLDER | 0x12, 0, 0, 0, 0, 0);
		end(file);
		if (announced)
			add_hw_id(file, 1, 0x33);
		const struct trace_unit *units = load(file)->units;
		assert_int_equal(units[0].trace_id, announced ? 0 : 0x10);
		assert_int_equal(units[1].trace_id, announced ? 0x33 : 0x12);
	}
}

static void add_two_sinks(struct perf_file *file)
{
	add_units(file, TIMED, ETMV4_MAGIC, 4);
	add_hw_id(file, 0, in_sink(0xabcd0001, 1));
	add_hw_id(file, 1, in_sink(0xabcd0001, 2));
	add_hw_id(file, 2, in_sink(0xabcd0002, 1));
}

static void an_id_means_the_unit_in_the_aux_spans_sink(void **state)
{
	struct perf_file *file = *state;
	add_two_sinks(file);
	add_auxtrace(file, 1, 7, 0, 16);
	add_auxtrace(file, 2, 7, 0, 16);

	const struct recording *got = load(file);
	assert_true(cpu_of(got, 0, 1) == 0 && cpu_of(got, 0, 2) == 1);
	assert_true(cpu_of(got, 1, 1) == 2 && cpu_of(got, 1, 2) == -1 &&
		    cpu_of(got, 1, 0x16) == -1);
	assert_int_equal(got->units[2].sink, 0xabcd0002);
}

static void in_a_threads_ring_the_aux_records_cpu_tells_the_unit(void **state)
{
	struct perf_file *file = *state;
	add_two_sinks(file);
	add_aux(file, 0, 16, 0, (struct stamp){7, 2, 1});
	add_aux(file, 16, 16, 0, (struct stamp){7, 0, 2});
	add_aux(file, 32, 16, PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW, (struct stamp){7, 3, 3});
	add_auxtrace(file, NONE, 7, 0, 48);

	const struct recording *got = load(file);
	assert_true(cpu_of(got, 0, 1) == 2 && cpu_of(got, 1, 1) == 0 && cpu_of(got, 2, 0) == 3);
	assert_note(file, NULL);
}

static void raw_trace_from_an_unknown_cpu_is_not_placed_in_silence(void **state)
{
	struct perf_file *file = *state;
	add_units(file, UNTIMED & ~PERF_SAMPLE_CPU, ETE_MAGIC, 2);
	add_aux(file, 0, 16, PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW, (struct stamp){.tid = 7});
	add_auxtrace(file, NONE, 7, 0, 16);

	assert_int_equal(cpu_of(load(file), 0, 0), 0);
	assert_note(file, "--sample-cpu");
}

static void an_announcement_of_an_unknown_version_is_skipped(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_hw_id(file, 0, UINT64_C(1) << 60 | 5);
	assert_int_equal(load(file)->units[0].trace_id, 0x10);
	assert_note(file, "unknown version 1");
}

static void trace_of_another_kind_is_named(void **state)
{
	struct perf_file *file = *state;
	add_attr(file, (struct perf_event_attr){.sample_type = TIMED});
	add_record(file, RECORD_AUXTRACE_INFO, 4, 0);
	add_auxtrace(file, 0, 7, 0, 16);

	const struct recording *got = load(file);
	assert_string_equal(got->other_trace, "Arm SPE");
	assert_true(!got->trace_evsel && !got->aux_span_count);
}

static void trace_with_no_metadata_is_refused(void **state)
{
	struct perf_file *file = *state;
	add_attr(file, (struct perf_event_attr){.sample_type = TIMED});
	add_auxtrace(file, 0, 7, 0, 16);
	assert_refused(file, "not the AUXTRACE_INFO record");
}

static void time_conversion_has_a_short_and_a_long_form(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_record(file, RECORD_TIME_CONV, 4, 40, 1000); /* 2.5 ns a tick */
	assert_int_equal(time_convert(&load(file)->clock, 0x102), 1000 + 645);

	reset(file);
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_record(file, RECORD_TIME_CONV, 4, 40, 1000, 0x2f0, 0xff, 0x0101);
	assert_int_equal(time_convert(&load(file)->clock, 0x02), 1000 + 0x302 * 5 / 2);

	reset(file);
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_record(file, RECORD_TIME_CONV, 64, 40, 1000);
	assert_false(load(file)->clock.known);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    file_test(version_0_has_blocks_of_a_fixed_size_for_each_kind),
	    file_test(later_versions_count_their_parameters),
	    file_test(hundreds_of_cpus_load_and_only_valid_ids_count),
	    file_test(bad_metadata_is_refused_by_name),
	    file_test(one_unit_of_an_unknown_kind_leaves_the_others_usable),
	    file_test(a_placeholder_id_holds_until_the_kernel_announces_any),
	    file_test(an_id_means_the_unit_in_the_aux_spans_sink),
	    file_test(in_a_threads_ring_the_aux_records_cpu_tells_the_unit),
	    file_test(raw_trace_from_an_unknown_cpu_is_not_placed_in_silence),
	    file_test(an_announcement_of_an_unknown_version_is_skipped),
	    file_test(trace_of_another_kind_is_named),
	    file_test(trace_with_no_metadata_is_refused),
	    file_test(time_conversion_has_a_short_and_a_long_form),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
