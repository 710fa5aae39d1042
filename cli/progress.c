#include "cli/progress.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/monotonic.h"
#include "cli/message.h"

enum {
	QUIET_MILLISECONDS = 500,
	UPDATE_MILLISECONDS = 100,
	LINE_WIDTH = 60,
};

/* There is one, as there is one standard error. */
static struct progress {
	bool visible, drawn;
	bool watches_output;
	uint64_t due; /* milliseconds */
} line;

static uint64_t milliseconds(void)
{
	return monotonic_nanoseconds() / 1000000;
}

/* Behind a narrow filter the next write, which would find this out, may be a long way off. */
static bool reader_left(void)
{
	struct pollfd output = {.fd = STDOUT_FILENO};
	return poll(&output, 1, 0) == 1 && (output.revents & POLLERR);
}

static void update(void *context, uint64_t done, uint64_t total)
{
	struct progress *progress = context;
	uint64_t now = milliseconds();
	if (now < progress->due || !total)
		return;
	progress->due = now + UPDATE_MILLISECONDS;
	if (progress->watches_output && reader_left()) {
		progress_end();
		raise(SIGPIPE);
	}
	if (progress->visible) {
		/* The cursor goes back, so that whatever comes next writes over the line. */
		fprintf(stderr, PROGRAM_NAME ": decoded %3.0f%% of %.1f MiB\r",
			100.0 * (double)done / (double)total, (double)total / (1 << 20));
		progress->drawn = true;
	}
}

bool progress_decode(struct session *session, enum progress_output output, struct error *err)
{
	bool streams = output == OUTPUT_STREAMS;
	line = (struct progress){
	    .visible = isatty(STDERR_FILENO) && !(streams && isatty(STDOUT_FILENO)),
	    .watches_output = streams,
	    .due = milliseconds() + QUIET_MILLISECONDS,
	};
	bool ok = session_decode(session, update, &line, err);
	message_set_threaded(ok && pool_size(session->pool) > 1);
	return ok;
}

void progress_end(void)
{
	if (line.drawn)
		fprintf(stderr, "%*s\r", LINE_WIDTH, "");
	line.drawn = false;
	message_set_threaded(false);
}
