/* Threads, their names and their mappings, over time. Read-only once built, so threads share it. */
#ifndef ADDRSPACE_HISTORY_H
#define ADDRSPACE_HISTORY_H

#include "addrspace/thread_state.h"
#include "addrspace/turns.h"
#include "binaries/image_set.h"
#include "perfio/recording.h"

struct history;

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

/* Those that the records give, by tid and then oldest first. */
const struct thread_state *history_thread_states(const struct history *, size_t *count);

/* The kernel, its modules and its generated code. Never NULL. */
const struct space *history_kernel(const struct history *);

const struct turns *history_turns(const struct history *);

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
