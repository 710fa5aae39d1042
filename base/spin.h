/* A short busy wait ahead of a sleep: tasks last tens of microseconds, and so does waking up. */
#ifndef BASE_SPIN_H
#define BASE_SPIN_H

#include <pthread.h>
#include <stdbool.h>

enum {
	SPIN_ROUNDS = 8000,
	SPIN_ROUNDS_PER_YIELD = 256,
};

/* What is waited for may need this very core. False if it is better to sleep. */
bool spin_yield(void);

static inline bool spin_pause(int round)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("isb");
#endif
	return round % SPIN_ROUNDS_PER_YIELD || (round < SPIN_ROUNDS && spin_yield());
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
	for (int spin_round = 1; !(condition) && spin_pause(spin_round);)                          \
	spin_round++

#endif
