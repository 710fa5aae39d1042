#include "base/interrupt.h"

#include "base/memory.h"

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

struct interrupt_hold interrupt_hold(void)
{
	sigset_t held;
	sigemptyset(&held);
	for (size_t i = 0; i < COUNT_OF(interrupts); i++)
		sigaddset(&held, interrupts[i]);
	struct interrupt_hold hold;
	pthread_sigmask(SIG_BLOCK, &held, &hold.before);
	return hold;
}

/* A held signal is pending even if it is ignored, as under nohup. */
static bool is_ignored(int number)
{
	struct sigaction action;
	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

bool interrupt_pending(void)
{
	sigset_t pending;
	sigpending(&pending);
	for (size_t i = 0; i < COUNT_OF(interrupts); i++)
		if (sigismember(&pending, interrupts[i]) && !is_ignored(interrupts[i]))
			return true;
	return false;
}

void interrupt_release(const struct interrupt_hold *hold)
{
	pthread_sigmask(SIG_SETMASK, &hold->before, NULL);
}
