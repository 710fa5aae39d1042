/* Defers SIGINT and the like while something exists that must not be left behind. */
#ifndef BASE_INTERRUPT_H
#define BASE_INTERRUPT_H

#include <signal.h>
#include <stdbool.h>

struct interrupt_hold {
	sigset_t before;
};

/* For this thread, and for those that it starts meanwhile. Holds can nest. */
struct interrupt_hold interrupt_hold(void);

/* Whether a held signal has come: clean up, then release. */
bool interrupt_pending(void);

/* A signal that came takes effect now. */
void interrupt_release(const struct interrupt_hold *);

#endif
