#include "perf_file.h"

#include <sys/mman.h>

static void add_cycles(struct perf_file *file, uint64_t sample_type)
{
	add_attr(file, (struct perf_event_attr){.sample_type = sample_type, .sample_period = 4000});
}

static uint64_t word_of(struct bytes bytes, size_t index)
{
	struct cursor in = cursor_over(bytes, 0);
	cursor_skip(&in, 8 * index);
	return cursor_u64(&in);
}

static void events_are_in_order_of_time_then_of_the_file(void **state)
{
	struct perf_file *file = *state;
	add_cycles(file, TIMED);
	add_comm(file, "third", (struct stamp){7, 1, 30});
	add_comm(file, "first", (struct stamp){7, 0, 10});
	add_round(file);
	add_comm(file, "second", (struct stamp){7, 0, 10});

	assert_true(load(file)->timed);
	assert_string_equal(event_at(file, 0).comm.name, "first");
	assert_string_equal(event_at(file, 1).comm.name, "second");
	assert_true(event_at(file, 2).cpu == 1 && event_at(file, 2).moment == 30);
	assert_int_equal(recording_event_kind(file->recording, 3), EVENT_ROUND);
	assert_int_equal(recording_event_moment(file->recording, 3), 30);
}

static void one_event_with_no_times_makes_moments_record_numbers(void **state)
{
	struct perf_file *file = *state;
	add_cycles(file, UNTIMED);
	add_cycles(file, TIMED);
	add_record(file, PERF_RECORD_SAMPLE, FIRST_ID + 1, 0x400, pair(7, 7), 900, 0);
	add_comm(file, "name", (struct stamp){.tid = 7});

	assert_false(load(file)->timed);
	assert_true(event_at(file, 0).moment == 1 && event_at(file, 0).time == 900);
	assert_true(event_at(file, 1).moment == 2 && event_at(file, 1).time == 0);
}

static void side_band_records_give_their_fields(void **state)
{
	struct perf_file *file = *state;
	const struct stamp by = {.tid = 5};
	add_cycles(file, UNTIMED);
	put(begin(file, PERF_RECORD_FORK, 0), pair(1, 2), pair(3, 4), 0);
	end_stamped(file, by);
	put(begin(file, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT), pair(8, 9));
	end_stamped(file, by);
	put(begin(file, PERF_RECORD_LOST, 0), 77, 12);
	end_stamped(file, by);
	put(begin(file, PERF_RECORD_KSYMBOL, 0), 0xf000, pair(64, 1 << 16 | 2), 'f');
	end_stamped(file, by);
	put(begin(file, PERF_RECORD_TEXT_POKE, 0), 0xf000, pair(3 << 16 | 1, 0x0c0b0a01));
	end_stamped(file, by);
	load(file);

	struct event got = event_at(file, 0);
	assert_true(got.kind == EVENT_FORK && got.pid == 1 && got.tid == 3 && got.running_tid == 5);
	assert_true(got.task.parent_pid == 2 && got.task.parent_tid == 4);
	got = event_at(file, 1);
	assert_true(got.tid == 5 && got.context_switch.out && got.context_switch.other_tid == 9);
	got = event_at(file, 2);
	assert_true(got.lost.id == 77 && got.lost.count == 12);
	got = event_at(file, 3);
	assert_true(got.ksymbol.size == 64 && got.ksymbol.type == 2 && got.ksymbol.removed);
	assert_string_equal(got.ksymbol.name, "f");
	got = event_at(file, 4);
	assert_true(got.text_poke.old_code.size == 1 && got.text_poke.new_code.size == 3);
	assert_memory_equal(got.text_poke.new_code.data, "\x0a\x0b\x0c", 3);
}

static void add_mmap2(struct perf_file *file, uint16_t misc, uint64_t identity, uint32_t protection,
		      const char *path)
{
	put(begin(file, PERF_RECORD_MMAP2, misc), pair(7, 7), 0x1000, 0x2000, 0x3000, identity, 0,
	    0, pair(protection, MAP_PRIVATE));
	put_string(&file->records, path);
	end_stamped(file, (struct stamp){0});
}

/* A build-id of 8 bytes. */
static void put_build_id(struct text *out, uint16_t mode, uint32_t start, const char *path)
{
	uint32_t size = (uint32_t)(36 + strlen(path) / 8 * 8 + 8);
	put(out, pair(RECORD_BUILD_ID, size << 16 | 0x8000 | mode), pair(NONE, start), 0, 0);
	put_u32(out, 8);
	put_string(out, path);
}

static void a_mapping_takes_its_own_build_id_or_else_the_tables(void **state)
{
	struct perf_file *file = *state;
	add_cycles(file, UNTIMED);
	add_mmap2(file, PERF_RECORD_MISC_MMAP_BUILD_ID, pair(2, 0xbbaa), PROT_EXEC, "/bin/a");
	add_mmap2(file, PERF_RECORD_MISC_USER, pair(8, 1), PROT_EXEC, "/bin/a");
	add_mmap2(file, PERF_RECORD_MISC_KERNEL, 0, PROT_EXEC, "[kernel.kallsyms]_text");
	add_mmap2(file, PERF_RECORD_MISC_USER, 0, PROT_EXEC, "/bin/b");
	add_mmap2(file, PERF_RECORD_MISC_USER, 0, PROT_READ, "/bin/c");
	struct text *table = &file->features[FEATURE_BUILD_ID];
	put_build_id(table, PERF_RECORD_MISC_USER, 0x11, "/bin/a");
	put_build_id(table, PERF_RECORD_MISC_KERNEL, 0x22, "/lib/modules/ext4.ko");
	put_build_id(table, PERF_RECORD_MISC_KERNEL, 0x33, "/boot/vmlinux");
	put_build_id(&file->records, PERF_RECORD_MISC_USER, 0x44, "/bin/b");
	load(file);

	const char *ids[] = {"aabb", "1100000000000000", "3300000000000000", "4400000000000000",
			     ""};
	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		struct mmap_event got = event_at(file, i).mmap;
		struct build_id_text id = build_id_text(&got.build_id);
		assert_string_equal(id.hex, ids[i]);
		assert_true(got.start == 0x1000 && got.size == 0x2000 && got.file_offset == 0x3000);
		assert_true(got.kernel == (i == 2) && got.executable == (i != 4));
		assert_int_equal(got.major, i == 1 ? 8 : 0);
	}
}

static void a_sample_with_every_field_is_read_to_its_end(void **state)
{
	struct perf_file *file = *state;
	add_units(file, TIMED, ETMV4_MAGIC, 1);
	add_attr(file, (struct perf_event_attr){
			   .sample_type = (PERF_SAMPLE_WEIGHT_STRUCT << 1) - 1 - PERF_SAMPLE_WEIGHT,
			   .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
			   .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
			   .sample_regs_user = 5,
			   .sample_regs_intr = 1,
		       });
	struct text *out = begin(file, PERF_RECORD_SAMPLE, 0);
	put(out, FIRST_ID + 1, 0x400, pair(6, 7), 900, 0xadd, FIRST_ID + 1, 0, 3, 50);
	put(out, 1, 1);                 /* counter */
	put(out, 2, 0xc1, 0xc2);        /* call chain */
	put(out, pair(4, 0));           /* raw */
	put(out, 1, 0, 0xb1, 0xb2, 0);  /* branches */
	put(out, 2, 1, 1, 8, 1, 8);     /* user registers and stack */
	put(out, 1, 1, 1, 2, 1);        /* weight to interrupt registers */
	put(out, 1, 1, 1, 1, 8, 0xa0c); /* physical address to AUX */
	end(file);
	assert_int_equal(load(file)->sample_count, 1);

	struct event got = event_at(file, 0);
	assert_true(got.pid == 6 && got.tid == 7 && got.time == 900 && got.cpu == 3);
	assert_true(got.sample.ip == 0x400 && got.sample.address == 0xadd &&
		    got.sample.period == 50);
	assert_true(got.sample.callchain.size == 16 && word_of(got.sample.callchain, 1) == 0xc2);
	assert_true(got.sample.branches.size == 24 && word_of(got.sample.branches, 1) == 0xb2);
	assert_true(got.sample.aux.size == 8 && word_of(got.sample.aux, 0) == 0xa0c);
	assert_note(file, "the trace inside 1 sample is not decoded");
}

static void a_plain_id_finds_the_evsel_of_samples_and_other_records(void **state)
{
	struct perf_file *file = *state;
	add_cycles(file, PERF_SAMPLE_IP | PERF_SAMPLE_ID | PERF_SAMPLE_CPU);
	add_cycles(file, PERF_SAMPLE_IP | PERF_SAMPLE_ID | PERF_SAMPLE_CPU);
	add_record(file, PERF_RECORD_SAMPLE, 0x400, FIRST_ID + 1, 0);
	add_record(file, PERF_RECORD_LOST_SAMPLES, 3, FIRST_ID + 1, 0);
	add_record(file, PERF_RECORD_SAMPLE, 0x400, FIRST_ID + 2, 0);

	const struct recording *got = load(file);
	assert_int_equal(got->event_count, 2);
	assert_ptr_equal(event_at(file, 0).evsel, &got->evsels[1]);
	assert_ptr_equal(event_at(file, 1).evsel, &got->evsels[1]);
	assert_true(event_at(file, 0).sample.period == 4000 && event_at(file, 0).tid == -1);
	assert_note(file, "skipped 1 sample of events that it does not describe");
}

static void a_sample_that_reads_its_group_is_one_for_each_counter_that_moved(void **state)
{
	struct perf_file *file = *state;
	add_attr(file, (struct perf_event_attr){
			   .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_READ,
			   .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
		       });
	add_cycles(file, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR);
	add_record(file, PERF_RECORD_SAMPLE, FIRST_ID, 2, 1000, FIRST_ID, 30, FIRST_ID + 1);
	add_record(file, PERF_RECORD_SAMPLE, FIRST_ID, 2, 2100, FIRST_ID, 30, FIRST_ID + 1);

	assert_int_equal(load(file)->sample_count, 3);
	const uint64_t periods[] = {1000, 30, 1100};
	for (size_t i = 0; i < COUNT_OF(periods); i++) {
		struct event got = event_at(file, i);
		assert_ptr_equal(got.evsel, &file->recording->evsels[i % 2]);
		assert_true(got.sample.period == periods[i] && got.sample.address == 0);
	}
}

static void records_too_short_for_their_fields_are_skipped(void **state)
{
	struct perf_file *file = *state;
	add_cycles(file, TIMED | PERF_SAMPLE_CALLCHAIN);
	add_record(file, PERF_RECORD_SWITCH, 0);
	add_record(file, PERF_RECORD_SAMPLE, FIRST_ID, 0, 0, 0, 0, UINT64_C(1) << 61);
	put(begin(file, PERF_RECORD_COMM, 0), 0, UINT64_MAX); /* the name has no end */
	end_stamped(file, (struct stamp){0});
	add_comm(file, "whole", (struct stamp){0});

	assert_int_equal(load(file)->event_count, 1);
	assert_note(file, "skipped 3 damaged records");
}

static void descriptions_and_then_updates_name_the_evsels(void **state)
{
	struct perf_file *file = *state;
	struct text *descriptions = &file->features[FEATURE_EVENT_DESC];
	put(descriptions, pair(2, 0));
	for (unsigned i = 2; i--;) {
		add_cycles(file, TIMED);
		put_u32(descriptions, 1);
		put_counted_string(descriptions, i ? "second" : "first");
		put(descriptions, FIRST_ID + i);
	}
	add_record(file, RECORD_EVENT_UPDATE, 2, FIRST_ID + 1, 'n');
	add_record(file, RECORD_EVENT_UPDATE, 0, FIRST_ID, 'u'); /* a unit */

	assert_string_equal(load(file)->evsels[0].name, "first");
	assert_string_equal(file->recording->evsels[1].name, "n");
}

/* The names are those that `perf evlist` gives. */
static void unnamed_evsels_are_named_as_perf_does(void **state)
{
	static const struct {
		struct perf_event_attr attr;
		const char *name;
	} cases[] = {
	    {{.exclude_guest = 1}, "cycles"},
	    {{.config = 1}, "instructions:HG"},
	    {{.exclude_kernel = 1, .exclude_hv = 1}, "cycles:u"},
	    {{.exclude_user = 1, .precise_ip = 2, .exclude_guest = 1}, "cycles:khppH"},
	    {{.type = PERF_TYPE_SOFTWARE, .config = 9, .exclude_host = 1}, "dummy:G"},
	    {{.type = PERF_TYPE_HW_CACHE, .config = 0x10002, .exclude_guest = 1},
	     "LLC-load-misses"},
	    {{.type = PERF_TYPE_RAW, .config = 0x1b, .exclude_guest = 1}, "raw 0x1b"},
	    {{.type = PERF_TYPE_BREAKPOINT, .bp_type = 3, .bp_addr = 0x10, .exclude_guest = 1},
	     "mem:0x10:rw"},
	    {{.type = 8}, "unknown attr type: 8"},
	};
	struct perf_file *file = *state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		add_attr(file, cases[i].attr);
	load(file);
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(file->recording->evsels[i].name, cases[i].name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    file_test(events_are_in_order_of_time_then_of_the_file),
	    file_test(one_event_with_no_times_makes_moments_record_numbers),
	    file_test(side_band_records_give_their_fields),
	    file_test(a_mapping_takes_its_own_build_id_or_else_the_tables),
	    file_test(a_sample_with_every_field_is_read_to_its_end),
	    file_test(a_plain_id_finds_the_evsel_of_samples_and_other_records),
	    file_test(a_sample_that_reads_its_group_is_one_for_each_counter_that_moved),
	    file_test(records_too_short_for_their_fields_are_skipped),
	    file_test(descriptions_and_then_updates_name_the_evsels),
	    file_test(unnamed_evsels_are_named_as_perf_does),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
