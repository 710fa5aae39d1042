/*
 * A child process for code that may crash or hang, joined to its parent by a socket. The parent's
 * signal handlers, timers and limits are left alone, and it may have other threads.
 */
#ifndef DECODER_OPENCSD_SANDBOX_H
#define DECODER_OPENCSD_SANDBOX_H

#include <signal.h>
#include <sys/types.h>

#include "base/cursor.h"
#include "base/error.h"

struct sandbox {
	pid_t pid;
	int socket;
};

/*
 * Forks, and runs `serve` in the child. That has no other thread and no other open file, and must
 * take none of the program's locks. If it faults or stops making progress, a signal handler calls
 * `on_failure` and ends it.
 */
bool sandbox_start(struct sandbox *, void (*serve)(void), void (*on_failure)(void), struct error *);

/* Waits for the child, which ends when it next uses the socket. */
void sandbox_stop(struct sandbox *);

/* The child's view of the sandbox. */
extern const struct sandbox sandbox_parent;

/* These two fail once the other side has gone. The second waits for `least` bytes, or gives 0. */
bool sandbox_send(const struct sandbox *, struct bytes head, struct bytes tail);
size_t sandbox_receive(const struct sandbox *, void *buffer, size_t least, size_t most);

/* In the child: how long it has gone without progress. It is negative while it waits. */
extern volatile sig_atomic_t sandbox_stalled_ms;

static inline void sandbox_note_progress(void)
{
	sandbox_stalled_ms = 0;
}

#endif
