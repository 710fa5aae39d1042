#include "unit.h"

#include "output/export/export.h"

static const char *const samples[][2] = {
    {"autofdo", "2\n10-18:3\n20-20:1\n0\n1\n18->10:2\n// build_id: 0xabcd\n// /bin/app\n\n"},
    {"autofdo",
     "1\n10-18:3\n0\n1\n18->0:2\n// segment: offset 0x8 address 0x90 size 0x18\n// /a\n\n"},
    {"llvm", "1\n10-18:3\n2\n0->10:1\n18->10:2\n"},
    {"bolt", "B 18 10 2 0\nF 10 18 3\n"},
    {"lcov", "TN:\nSF:/a.c\nFN:1,f\nFNDA:3,f\nFNF:1\nFNH:1\nBRDA:2,0,0,1\nBRDA:2,0,1,0\nBRF:2\n"
	     "BRH:1\nDA:1,3\nDA:2,1\nLF:2\nLH:2\nend_of_record\n"},
};

/* What merge writes for these bytes; empty if it refuses them. */
static struct text merged(const char *name, const char *data, size_t size)
{
	struct error err = {{0}};
	struct export_job job = {.notes = notes_new()};
	const struct export_format *format = export_find(name, &err);
	void *profile = format->start(&job);
	uint8_t *exact = memcpy(memory_resize(NULL, size, 1), data, size);
	if (!export_add_saved(format, profile, "saved", (struct bytes){exact, size}, &err))
		assert_memory_equal(err.message, "saved", strlen("saved"));
	else if (!format->finish(profile, &err))
		assert_non_null(strstr(err.message, "no profile was written"));
	free(exact);
	format->free(profile);
	notes_free(job.notes);
	return job.out;
}

static void assert_refused_or_stable(const char *name, const char *data, size_t size)
{
	struct text once = merged(name, data, size);
	if (once.size) {
		struct text twice = merged(name, once.data, once.size);
		assert_string_equal(text_terminated(&twice), text_terminated(&once));
		text_free(&twice);
	}
	text_free(&once);
}

static void each_sample_is_recognised_and_written_back(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		const char *name = samples[i][0], *text = samples[i][1];
		struct bytes bytes = {(const uint8_t *)text, strlen(text)};
		assert_string_equal(export_recognise(bytes)->name, name);
		struct text out = merged(name, text, bytes.size);
		assert_string_equal(text_terminated(&out), text);
		text_free(&out);
	}
}

static void damaged_profile_is_refused_or_gives_one_that_reads_back(void **state)
{
	(void)state;
	static const char bytes[] = "09f-:, \n\r/\x01\xff"; /* and its terminator */
	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		char *text = memory_string(samples[i][1]);
		size_t size = strlen(text);
		for (size_t at = 0; at < size; at++) {
			assert_refused_or_stable(samples[i][0], text, at);
			for (size_t byte = 0; byte < sizeof bytes; byte++) {
				text[at] = bytes[byte];
				assert_refused_or_stable(samples[i][0], text, size);
			}
			text[at] = samples[i][1][at];
		}
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(each_sample_is_recognised_and_written_back),
	    cmocka_unit_test(damaged_profile_is_refused_or_gives_one_that_reads_back),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
