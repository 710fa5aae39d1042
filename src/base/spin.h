/* A short busy wait ahead of a sleep: tasks last tens of microseconds, and so does waking up. */
#ifndef BASE_SPIN_H
#define BASE_SPIN_H

enum {
	SPIN_ROUNDS = 4000
};

static inline void spin_pause(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("isb");
#endif
}

/* May give up with the condition still false. */
#define SPIN_UNTIL(condition)                                                                      \
	for (int spin_round = 0; spin_round < SPIN_ROUNDS && !(condition); spin_round++)           \
	spin_pause()

#endif
