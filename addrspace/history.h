/* Threads, their names and their mappings, over time. Read-only once built, so threads share it. */
#ifndef ADDRSPACE_HISTORY_H
#define ADDRSPACE_HISTORY_H

#include "addrspace/space.h"
#include "binaries/image_set.h"
#include "perfio/recording.h"

struct history;

enum thread_state_cause {
	THREAD_STATE_FIRST,  /* the first that is known of this tid */
	THREAD_STATE_FORK,   /* the tid was given to a new thread */
	THREAD_STATE_EXEC,   /* a new address space and name */
	THREAD_STATE_RENAME, /* only the name changed */
};

/* A stretch of a thread's life with one name and one address space. */
struct thread_state {
	uint64_t since; /* MOMENT_FIRST for a tid's first thread state */
	enum thread_state_cause cause;
	int pid, tid;              /* -1 if unknown */
	const char *comm;          /* ":TID" only if no record ever names the thread */
	const struct space *space; /* never NULL; may be empty */
	uint32_t thread; /* counts from 0; shared by a thread's thread states, new when a tid is
			    reused */
	const struct thread_state *next; /* of this tid, or NULL */
};

/* From this moment, this thread ran on the CPU. */
struct cpu_turn {
	uint64_t since;
	int tid;
};

struct cpu_turns {
	const struct cpu_turn *items; /* oldest first; neighbours differ in tid */
	size_t count;
	bool complete; /* from switch records, not only from ITRACE_START */
};

/* A recording with more mappings than this, JIT code and kernel patches included, is refused. */
enum {
	HISTORY_MAPPINGS_MAX = 1 << 24
};

/* The images take names from the history: once it is freed, they can only be freed too. */
struct history *history_build(const struct recording *, struct image_set *, struct notes *,
			      struct error *);
void history_free(struct history *);

/* Never NULL: a tid that no record mentions gets a thread state of its own, with an empty space. */
const struct thread_state *history_thread_state(const struct history *, int tid, uint64_t moment);

/*
 * For trace that names `traced` though only `owner` can have run it. That is the owner, with a
 * note, if no record gives the process of the other.
 */
int history_identify(const struct history *, int traced, int owner);

/* The kernel, its modules and its generated code. Never NULL. */
const struct space *history_kernel(const struct history *);

/* Who ran on a CPU. A switch out starts no turn: the trace up to the next switch in stays. */
struct cpu_turns history_cpu_turns(const struct history *, int cpu);

/* What a thread, or the kernel, had at that address. */
struct location history_locate(const struct history *, const struct thread_state *,
			       uint64_t address, uint64_t moment);

/* The same, but code goes before data, as it does for the decoder. */
struct location history_locate_code(const struct history *, const struct thread_state *,
				    uint64_t address, uint64_t moment);

/* Every space but the kernel's, oldest first. */
size_t history_space_count(const struct history *);
const struct space *history_space(const struct history *, size_t index);

#endif
