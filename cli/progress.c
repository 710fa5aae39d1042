#include "cli/progress.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"

enum {
	QUIET_MILLISECONDS = 500,
	UPDATE_MILLISECONDS = 100,
	LINE_WIDTH = 60,
};

static uint64_t milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void progress_start(struct progress *progress, bool streams_output)
{
	*progress = (struct progress){
	    .visible = isatty(STDERR_FILENO) && !(streams_output && isatty(STDOUT_FILENO)),
	    .watches_output = streams_output,
	    .due = milliseconds() + QUIET_MILLISECONDS,
	};
}

/* Behind a narrow filter the next write, which would find this out, may be a long way off. */
static bool reader_left(void)
{
	struct pollfd output = {.fd = STDOUT_FILENO};
	return poll(&output, 1, 0) == 1 && (output.revents & POLLERR);
}

void progress_update(void *context, uint64_t done, uint64_t total)
{
	struct progress *progress = context;
	uint64_t now = milliseconds();
	if (now < progress->due || !total)
		return;
	progress->due = now + UPDATE_MILLISECONDS;
	if (progress->watches_output && reader_left()) {
		progress_end(progress);
		raise(SIGPIPE);
	}
	if (progress->visible) {
		/* The cursor goes back, so that whatever comes next writes over the line. */
		fprintf(stderr, PROGRAM_NAME ": decoded %3.0f%% of %.1f MiB\r",
			100.0 * (double)done / (double)total, (double)total / (1 << 20));
		progress->drawn = true;
	}
}

void progress_end(struct progress *progress)
{
	if (progress->drawn)
		fprintf(stderr, "%*s\r", LINE_WIDTH, "");
	progress->drawn = false;
}
