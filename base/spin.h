/* A short busy wait ahead of a sleep: tasks last tens of microseconds, and so does waking up. */
#ifndef BASE_SPIN_H
#define BASE_SPIN_H

#include <pthread.h>
#include <sched.h>

enum {
	SPIN_ROUNDS = 8000,
	SPIN_ROUNDS_PER_YIELD = 256, /* for when there are more threads than cores */
};

static inline void spin_pause(int round)
{
	if (round % SPIN_ROUNDS_PER_YIELD == 0)
		sched_yield();
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("isb");
#endif
}

/* A mutex that is held so briefly that a thread does best to spin for it before it sleeps. */
static inline void spin_lock_init(pthread_mutex_t *lock)
{
	pthread_mutexattr_t adaptive;
	pthread_mutexattr_init(&adaptive);
	pthread_mutexattr_settype(&adaptive, PTHREAD_MUTEX_ADAPTIVE_NP);
	pthread_mutex_init(lock, &adaptive);
	pthread_mutexattr_destroy(&adaptive);
}

/* May give up with the condition still false. */
#define SPIN_UNTIL(condition)                                                                      \
	for (int spin_round = 1; spin_round < SPIN_ROUNDS && !(condition); spin_round++)           \
	spin_pause(spin_round)

#endif
