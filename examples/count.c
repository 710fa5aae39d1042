/*
 * Prints how many instructions ran.
 *
 *	cc -O2 -o count count.c $(pkg-config --cflags --libs etmdecode)
 *	./count perf.data sysroot
 */
#include <etmdecode.h>
#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	if (argc != 3) {
		fprintf(stderr, "usage: count FILE SYMFS\n");
		return 2;
	}
	const char *arguments[] = {"--symfs", argv[2], NULL};
	struct etm_options options = {
	    .size = sizeof options, .arguments = arguments, .flags = ETM_USE_ENVIRONMENT};
	struct etm_recording *recording;
	struct etm_batch *batch = NULL;
	uint64_t instructions = 0;

	int status = etm_open(argv[1], &options, &recording);
	if (status == ETM_OK)
		status = etm_start(recording, ETM_RUNS);
	while (status == ETM_OK && (status = etm_next(recording, &batch)) == ETM_OK)
		for (size_t i = 0; i < batch->run_count; i++)
			instructions += batch->runs[i].instructions;

	if (status == ETM_NONE)
		printf("%" PRIu64 "\n", instructions);
	else
		fprintf(stderr, "count: %s\n", etm_error());
	etm_batch_free(batch);
	etm_close(recording);
	return status == ETM_NONE ? 0 : 1;
}
