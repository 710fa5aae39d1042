/*
 * Edge coverage, as a fuzzer takes it: many bare buffers of trace against the same code. Prints,
 * for each buffer, how many cells of the bitmap it hit, and how many of them no earlier one did.
 *
 *	cc -O2 -o edges edges.c $(pkg-config --cflags --libs etmdecode)
 *	./edges code.bin 0x80001000 run1.trace run2.trace
 */
#include <etmdecode.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAP_BITS = 16,
	MAP_SIZE = 1 << MAP_BITS,
	LARGEST_FILE = 64 << 20,
};

/* Gives the size, or exits. */
static size_t load(const char *path, uint8_t *bytes)
{
	FILE *file = fopen(path, "rb");
	size_t size = file ? fread(bytes, 1, LARGEST_FILE, file) : 0;
	if (!file || !feof(file)) {
		fprintf(stderr, "edges: cannot read all of %s\n", path);
		exit(1);
	}
	fclose(file);
	return size;
}

/* An edge is a pair of ranges, one straight after the other. `last` is 0 after a gap. */
static void mark_edges(const struct etm_batch *batch, uint8_t *map, uint64_t *last)
{
	for (size_t i = 0; i < batch->run_count; i++) {
		const struct etm_run *run = &batch->runs[i];
		for (uint32_t j = 0; j < run->range_count; j++) {
			uint64_t hash =
			    batch->ranges[run->first_range + j].address * 0x9e3779b97f4a7c15;
			if (*last)
				map[(hash ^ *last >> 1) >> (64 - MAP_BITS)] = 1;
			*last = hash;
		}
		if (run->end != ETM_END_CONTINUES)
			*last = 0;
	}
}

static void report(const char *name, const uint8_t *map, uint8_t *seen)
{
	unsigned hit = 0, fresh = 0;
	for (size_t i = 0; i < MAP_SIZE; i++) {
		hit += map[i];
		fresh += map[i] && !seen[i];
		seen[i] |= map[i];
	}
	printf("%s: %u edges, %u new\n", name, hit, fresh);
}

int main(int argc, char **argv)
{
	static uint8_t text[LARGEST_FILE], trace[LARGEST_FILE], map[MAP_SIZE], seen[MAP_SIZE];
	if (argc < 4) {
		fprintf(stderr, "usage: edges CODE ADDRESS TRACE...\n");
		return 2;
	}
	struct etm_code code = {strtoull(argv[2], NULL, 16), text, load(argv[1], text), argv[1]};
	struct etm_recording *recording;
	struct etm_batch *batch = NULL;

	/* A fuzzer should pass --framing, which is otherwise worked out for each buffer. */
	int status = etm_open_memory(&code, 1, NULL, &recording);
	for (int i = 3; i < argc && status >= 0; i++) {
		uint64_t last = 0;
		memset(map, 0, sizeof map);
		status = etm_start_buffer(recording, ETM_RANGES, trace, load(argv[i], trace));
		while (status == ETM_OK && (status = etm_next(recording, &batch)) == ETM_OK)
			mark_edges(batch, map, &last);
		if (status == ETM_NONE)
			report(argv[i], map, seen);

		struct etm_loss loss;
		for (uint32_t j = 0;
		     status == ETM_NONE && etm_get_loss(recording, j, &loss) == ETM_OK; j++)
			fprintf(stderr, "edges: %s: %s\n", argv[i], loss.message);
	}
	if (status < 0)
		fprintf(stderr, "edges: %s\n", etm_error());
	etm_batch_free(batch);
	etm_close(recording);
	return status < 0;
}
