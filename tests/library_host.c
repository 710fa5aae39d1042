/*
 * A program that watches what libetmdecode does to it: library_host FILE [OPTION]...
 * It prints the number of instructions, and before that a line for each liberty taken.
 */
#undef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../api/etmdecode.h"

static pid_t host;

/* Stands in for a function of libc, under another name so that its header does not object. */
#define WATCH(name)                                                                                \
	long watch_##name(long a, long b, long c, long d, long e) __asm__(#name);                  \
	long watch_##name(long a, long b, long c, long d, long e)                                  \
	{                                                                                          \
		long (*real)(long, long, long, long, long);                                        \
		*(void **)&real = dlsym(RTLD_NEXT, #name);                                         \
		if (getpid() == host)                                                              \
			puts("called " #name);                                                     \
		return real(a, b, c, d, e);                                                        \
	}

WATCH(dup2)
WATCH(getenv)
WATCH(mallopt)
WATCH(prctl)
WATCH(secure_getenv)
WATCH(setitimer)
WATCH(setrlimit)
WATCH(sigaction)
WATCH(signal)

static size_t count_files(const char *pattern)
{
	glob_t found = {0};
	glob(pattern, 0, NULL, &found);
	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

static void check_new_handler(void)
{
	void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
	void *(*get)(void) = NULL;
	if (library)
		*(void **)&get = dlsym(library, "_ZSt15get_new_handlerv");
	if (get && get())
		puts("set a new-handler");
}

static uint64_t decode(struct etm_recording *recording)
{
	struct etm_batch *batch = NULL;
	uint64_t instructions = 0;
	etm_start(recording, ETM_RANGES);
	while (etm_next(recording, &batch) == ETM_OK) {
		for (size_t i = 0; i < batch->range_count; i++) {
			const struct etm_range *range = &batch->ranges[i];
			instructions += range->instructions;
			etm_find_symbol(recording, range->binary, range->offset,
					&(struct etm_symbol){0});
			etm_find_line(recording, range->binary, range->offset,
				      &(struct etm_line){0});
		}
	}
	etm_batch_free(batch);
	return instructions;
}

int main(int argc, const char **argv)
{
	size_t descriptors = count_files("/proc/self/fd/*");
	struct etm_options options = {.size = sizeof options, .arguments = argv + 2};
	struct etm_recording *recording;
	host = getpid();
	if (argc < 2 || etm_open(argv[1], &options, &recording) != ETM_OK)
		return 1;
	uint64_t instructions = decode(recording);
	check_new_handler();
	etm_close(recording);
	if (count_files("/proc/self/fd/*") != descriptors)
		puts("left a file open");
	if (waitpid(-1, NULL, WNOHANG) >= 0)
		puts("left a child");
	printf("%" PRIu64 "\n", instructions);
	return 0;
}
