/* The library's interface under the sanitizers. test_python_package.py checks what it hands over.
 */
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "api/etmdecode.h"
#include "base/table.h"

#define FOLDER "fixtures/recordings/threads/"

static struct etm_recording *open_with(const char *option, uint64_t flags)
{
	const char *arguments[] = {"--symfs", FOLDER "sysroot", option, NULL};
	struct etm_options options = {
	    .size = sizeof options, .arguments = arguments, .flags = flags};
	struct etm_recording *recording = NULL;
	etm_open(FOLDER "perf.data", &options, &recording);
	return recording;
}

static void assert_refused(int status, const char *words)
{
	assert_int_equal(status, ETM_ERROR_USAGE);
	if (!strstr(etm_error(), words))
		fail_msg("'%s' lacks '%s'", etm_error(), words);
}

static void null_is_an_error(void **state)
{
	(void)state;
	struct etm_recording *recording = open_with(NULL, 0), *none = recording;
	struct etm_batch *batch = NULL;
	const char *name;
	assert_refused(etm_open(NULL, NULL, &none), "path is NULL");
	assert_null(none);
	assert_refused(etm_open("x", NULL, NULL), "recording is NULL");
	assert_refused(etm_open_memory(NULL, 1, NULL, &none), "code is NULL");
	assert_refused(etm_start(NULL, ETM_RUNS), "recording is NULL");
	assert_refused(etm_start_buffer(NULL, ETM_RUNS, "", 0), "recording is NULL");
	assert_refused(etm_next(NULL, &batch), "recording is NULL");
	assert_refused(etm_next(recording, NULL), "batch is NULL");
	assert_refused(etm_locate(NULL, 0, 0, 0, &(struct etm_location){0}), "NULL");
	assert_refused(etm_find_symbol(NULL, 0, 0, &(struct etm_symbol){0}), "NULL");
	assert_refused(etm_find_line(recording, 0, 0, NULL), "NULL");
	assert_refused(etm_find_bytes(NULL, 0, 0, &(struct etm_bytes){0}), "NULL");
	assert_refused(etm_get_binary(NULL, 0, &(struct etm_binary){0}), "NULL");
	assert_refused(etm_get_thread(recording, 0, NULL), "NULL");
	assert_refused(etm_get_mapping(NULL, 0, &(struct etm_mapping){0}), "NULL");
	assert_refused(etm_get_event(NULL, 0, &name), "NULL");
	assert_refused(etm_get_account(NULL, &(struct etm_account){0}), "NULL");
	assert_refused(etm_get_loss(NULL, 0, &(struct etm_loss){0}), "NULL");
	assert_refused(etm_get_note(NULL, 0, &name), "NULL");
	etm_batch_free(NULL);
	etm_close(NULL);
	etm_close(recording);
}

static void options_of_another_release_are_refused(void **state)
{
	(void)state;
	struct etm_recording *recording;
	struct etm_options newer[2] = {{.size = sizeof newer[0] + 8}};
	assert_refused(etm_open(FOLDER "perf.data", newer, &recording), "newer");
	assert_refused(etm_open(FOLDER "perf.data", &newer[1], &recording), "size");
	assert_null(open_with(NULL, 1 << 20));
	assert_non_null(strstr(etm_error(), "flag"));
	assert_null(open_with("--time=x", 0));
	assert_int_equal(etm_open("absent", NULL, &recording), ETM_ERROR_INPUT);
}

static void calls_out_of_order_are_refused(void **state)
{
	(void)state;
	struct etm_recording *recording = open_with("--itrace=l", 0);
	struct etm_batch *batch = NULL;
	assert_refused(etm_next(recording, &batch), "not been started");
	assert_refused(etm_get_account(recording, &(struct etm_account){0}), "started");
	assert_refused(etm_start(recording, 0), "none of");
	assert_refused(etm_start_buffer(recording, ETM_RUNS, "x", 1), "etm_open_memory");
	assert_int_equal(etm_start(recording, ETM_RUNS), ETM_OK);
	assert_refused(etm_start(recording, ETM_SAMPLES), "add 'i'");
	assert_refused(etm_next(recording, &batch), "not been started");
	etm_close(recording);
}

static uint64_t mix(uint64_t digest, const void *data, size_t size)
{
	return digest * 31 + (size ? table_hash(data, size) : 0);
}

static uint64_t look_up(struct etm_recording *recording, const struct etm_range *range)
{
	struct etm_symbol symbol = {.name = ""};
	struct etm_line line = {0};
	const char *note;
	etm_find_symbol(recording, range->binary, range->offset, &symbol);
	etm_find_line(recording, range->binary, range->offset, &line);
	etm_get_note(recording, 0, &note);
	return mix(line.number, symbol.name, strlen(symbol.name));
}

struct reading {
	const char *option;
	uint64_t flags, digest, instructions;
};

/* Each pass is first left halfway. It asserts nothing, since cmocka knows only one thread. */
static void *read_all(void *argument)
{
	struct reading *reading = argument;
	struct etm_recording *recording = open_with(reading->option, reading->flags);
	struct etm_batch *batch = NULL;
	for (enum etm_records records = ETM_RUNS; records <= ETM_SAMPLES; records++) {
		etm_start(recording, records);
		etm_next(recording, &batch);
		etm_start(recording, records);
		while (etm_next(recording, &batch) == ETM_OK) {
			for (size_t i = 0; i < batch->run_count; i++)
				reading->instructions += batch->runs[i].instructions;
			for (size_t i = 0; i < batch->range_count; i++)
				reading->digest += look_up(recording, &batch->ranges[i]);
			reading->digest = mix(reading->digest, batch->samples,
					      batch->sample_count * sizeof *batch->samples);
		}
	}
	etm_start(recording, ETM_SAMPLES);
	etm_next(recording, &batch);
	etm_close(recording);
	etm_batch_free(batch);
	return NULL;
}

static void two_recordings_are_read_in_two_threads(void **state)
{
	(void)state;
	struct reading alone = {.option = "-j1"};
	struct reading both[] = {{.option = "-j3"},
				 {.option = "--jobs=2", .flags = ETM_COPY_FILES}};
	pthread_t threads[2];
	for (size_t i = 0; i < 2; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, read_all, &both[i]), 0);
	read_all(&alone);
	assert_true(alone.instructions > 1000);
	for (size_t i = 0; i < 2; i++) {
		pthread_join(threads[i], NULL);
		assert_int_equal(both[i].instructions, alone.instructions);
		assert_int_equal(both[i].digest, alone.digest);
	}
}

static uint64_t count_in(struct etm_recording *recording, enum etm_records records,
			 const uint8_t *trace, size_t size)
{
	struct etm_batch *batch = NULL;
	uint64_t instructions = 0;
	uint8_t *copy =
	    memcpy(malloc(size), trace, size); /* so that ASan sees a late or long read */
	assert_int_equal(etm_start_buffer(recording, records, copy, size), ETM_OK);
	while (etm_next(recording, &batch) == ETM_OK)
		for (size_t i = 0; i < batch->run_count; i++)
			instructions += batch->runs[i].instructions;
	etm_batch_free(batch);
	assert_int_equal(etm_start_buffer(recording, ETM_SAMPLES, trace, size), ETM_OK);
	free(copy);
	return instructions;
}

static void buffers_are_decoded_again_and_again(void **state)
{
	(void)state;
	static const uint32_t loop[] = {0xd503201f, 0x17ffffff}; /* nop; b back */
	/* A-sync, trace info, trace on, the address 0x1000 with an A64 context; then E atoms. */
	uint8_t trace[4096] = {[11] = 0x80, 0x01, 0x00, 0x04, 0x85, 0x00, 0x08, [24] = 0x10};
	memset(trace + 25, 0xf7, sizeof trace - 25);
	struct etm_code code = {0x1000, loop, sizeof loop, NULL};
	struct etm_options options = {.size = sizeof options,
				      .arguments = (const char *[]){"-j2", NULL}};
	struct etm_recording *recording;
	assert_int_equal(etm_open_memory(&code, 1, &options, &recording), ETM_OK);
	for (size_t atoms = 1; atoms < 4000; atoms = atoms * 2 + 1)
		for (enum etm_records records = ETM_RUNS; records <= ETM_RANGES; records++)
			assert_int_equal(count_in(recording, records, trace, 25 + atoms),
					 2 * atoms);
	assert_refused(etm_start_buffer(recording, ETM_RUNS, NULL, 1), "trace is NULL");
	etm_close(recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(null_is_an_error),
	    cmocka_unit_test(options_of_another_release_are_refused),
	    cmocka_unit_test(calls_out_of_order_are_refused),
	    cmocka_unit_test(two_recordings_are_read_in_two_threads),
	    cmocka_unit_test(buffers_are_decoded_again_and_again),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
