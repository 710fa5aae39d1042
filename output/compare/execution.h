/*
 * What each thread ran, in a form that does not depend on where it was read from, nor on where
 * interrupts fell. Each distinct step is kept once, and the threads' lists of them are compressed.
 */
#ifndef OUTPUT_COMPARE_EXECUTION_H
#define OUTPUT_COMPARE_EXECUTION_H

#include "base/arena.h"
#include "base/names.h"
#include "base/spill.h"
#include "base/table.h"
#include "base/text.h"
#include "base/vec.h"
#include "output/compare/digest.h"

#define EXECUTION_UNKNOWN "[unknown]"
#define EXECUTION_ABSENT UINT64_MAX /* a number that the input does not give */

/* Names are from execution_name, or NULL if the input does not give them. */
struct place {
	const char *symbol, *binary; /* the binary's base name */
	uint64_t address, symbol_offset, binary_offset;
};

enum place_field {
	PLACE_SYMBOL = 1,
	PLACE_BINARY = 2,
	PLACE_ADDRESS = 4,
	PLACE_SYMBOL_OFFSET = 8,
	PLACE_BINARY_OFFSET = 16,
};

#define PLACE_NONE                                                                                 \
	((struct place){NULL, NULL, EXECUTION_ABSENT, EXECUTION_ABSENT, EXECUTION_ABSENT})

/* The bits of its address that loading never changes, or EXECUTION_ABSENT. */
static inline uint64_t place_in_page(const struct place *place)
{
	enum {
		PAGE_BYTES = 4096
	};
	uint64_t position =
	    place->address != EXECUTION_ABSENT ? place->address : place->binary_offset;
	return position == EXECUTION_ABSENT ? position : position % PAGE_BYTES;
}

enum step_kind {
	STEP_INSTRUCTION, /* at `from` */
	STEP_BRANCH,
	STEP_GAP,   /* tracing stopped at `from`, and went on at `to`: it may be a branch */
	STEP_START, /* tracing began at `to` */
	STEP_STOP,  /* tracing stopped at `from`; never in a thread's list, nor is the next */
	STEP_INTERRUPT,
};

struct step {
	struct place from, to;
	uint64_t kind; /* enum step_kind; this wide so that the struct has no padding to hash */
};

/* One execution of a step. Only an exact execution keeps more than the step. */
struct visit {
	uint32_t step;
	int32_t cpu;   /* -1 if not given */
	uint64_t time; /* nanoseconds; 0 if not given */
};

struct execution_thread {
	int pid, tid;     /* -1 if not given */
	const char *name; /* its last; may be NULL */
	uint64_t count;   /* of its visits, less those of STEP_START */

	bool stopped;
	struct visit stop;
	struct digest dropped;
	VEC(uint64_t) pages; /* where its older visits are stored: each is a zstd frame */
	struct text newest;
};

/* Zeroed is empty. */
struct execution {
	const char *name;  /* of the input, for messages */
	bool exact;        /* set first: keep times, CPUs and interrupts */
	bool one_thread;   /* set first, or by an input with no tids: threads are not told apart */
	bool streams;      /* set first: it needs no file, but drops its visits if they are many */
	unsigned ignored;  /* set first: the place_fields that its digests leave out */
	bool has_dropped;  /* if so, only its threads' digests say what they ran */
	bool has_branches; /* what the samples are */
	uint64_t period;   /* of instruction samples; 0 if there are none */
	bool coarse_time;  /* times are cut to the microsecond */

	VEC(struct step) steps;
	VEC(struct execution_thread *) threads;

	struct names names;
	VEC(uint32_t) step_index; /* open addressing: 1 + a step's index, or 0 */
	struct table threads_by_tid;
	struct pager *pager;
	struct arena arena;
	struct text held; /* the pages, if it streams */
	struct spill spill;
	struct bytes spilled;
	VEC(struct digest) step_digests;
	bool failed;
	struct error failure;
};

/* The execution's one copy of a name. */
const char *execution_name(struct execution *, const char *, size_t length);

/* The same for the last part of a path. */
const char *execution_base_name(struct execution *, const char *path, size_t length);

/* The step's index. */
uint32_t execution_step(struct execution *, const struct step *);

/* The thread with that tid, added if it is new. */
struct execution_thread *execution_thread(struct execution *, int pid, int tid);
struct execution_thread *execution_new_thread(struct execution *, int pid, int tid);

/* Adds a sample. A stop and the start after it become the branch that they hid, or nothing. */
void execution_add(struct execution *, struct execution_thread *, struct visit);

/* Whether execution_add would put that branch in a thread's list. */
bool execution_lists(const struct execution *, uint32_t step);

/* Adds many such branches at once. Not for an exact execution. */
void execution_add_branches(struct execution *, struct execution_thread *, const uint32_t *steps,
			    size_t count);

/* Call it before reading. Fails if the spill could not be written. */
bool execution_finish(struct execution *, struct error *);
void execution_free(struct execution *);

/* The place_fields that no step has. */
unsigned execution_lacks(const struct execution *);

/* Of all its visits, dropped or not. */
struct digest execution_digest(struct execution *, const struct execution_thread *);

/* Start it with only the execution and the thread. An execution has one reader at a time. */
struct execution_reader {
	const struct execution *execution;
	const struct execution_thread *thread;
	size_t page;
	struct cursor in;
};

bool execution_read(struct execution_reader *, struct visit *);

#endif
