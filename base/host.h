/*
 * What the program that hosts the decoder allows it. A thread has one host at a time, and a pool's
 * workers have that of the thread that made the pool, so two recordings can differ in this.
 */
#ifndef BASE_HOST_H
#define BASE_HOST_H

#include <stdbool.h>

/* Zeroed is the command's. */
struct host {
	bool copies_files; /* so that one that shrinks cannot raise SIGBUS */
	bool hides_environment;
	void (*out_of_memory)(void); /* may be NULL */
};

/* Never NULL. */
const struct host *host_current(void);

/* Makes it this thread's, and gives the one that it replaces. */
const struct host *host_enter(const struct host *);

/* getenv, if the host allows it; else NULL. */
const char *host_variable(const char *name);

#endif
