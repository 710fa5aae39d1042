/* Which thread ran on each CPU, from switch and ITRACE_START records. */
#ifndef ADDRSPACE_TURNS_H
#define ADDRSPACE_TURNS_H

#include "base/table.h"
#include "perfio/event.h"

/* Where a thread was before a turn. */
enum turn_origin {
	TURN_FROM_ELSEWHERE, /* on another CPU, or no record says */
	TURN_FROM_HERE,      /* its last turn was on this CPU */
	TURN_FROM_FORK,      /* it had never run */
};

/* From this moment until the next turn, this thread ran on the CPU. */
struct cpu_turn {
	uint64_t since;
	int tid;
	enum turn_origin origin;
};

struct cpu_turns {
	const struct cpu_turn *items; /* oldest first; neighbours differ in tid */
	size_t count;
	bool complete; /* from switch records, not only from ITRACE_START */
};

/* An ITRACE_START record: the CPU's trace unit was turned on. */
struct cpu_start {
	uint64_t moment;
	int tid;
	bool has_aux; /* the thread wrote an AUX record before it started again */
};

struct cpu_starts {
	const struct cpu_start *items; /* oldest first */
	size_t count;
};

/* Zeroed is empty. */
struct turns {
	struct table cpus;    /* from a number to its turns and starts */
	struct table threads; /* what is known of each tid so far */
};

/* Takes every event, in order. */
void turns_add(struct turns *, const struct event *);

struct cpu_turns turns_of(const struct turns *, int cpu);
struct cpu_starts turns_starts(const struct turns *, int cpu);

void turns_free(struct turns *);

#endif
