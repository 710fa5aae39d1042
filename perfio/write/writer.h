/*
 * Writes a perf.data that is made from a recording: in file mode if the output is a file, else in
 * pipe mode. A reader that sorts by time still acts on the records in the order of writing.
 */
#ifndef PERFIO_WRITE_WRITER_H
#define PERFIO_WRITE_WRITER_H

#include "base/output.h"
#include "perfio/format.h"
#include "perfio/recording.h"

struct writer;

/* A hardware event that the recording does not have. It takes the trace's modifiers. */
struct writer_event {
	enum perf_hw_id config;
	uint64_t period;
	uint64_t sample_type; /* any of TIME, CPU, ADDR, CALLCHAIN and BRANCH_STACK */
};

struct writer_plan {
	const struct recording *recording;
	const struct writer_event *events;
	size_t event_count;
	bool strip;           /* leave out the recording's own events; needs a new one */
	uint64_t added_parts; /* CALLCHAIN and BRANCH_STACK, for own events that lack them */
};

/* Which event writes a record, and when, where and in which thread. */
struct writer_stamp {
	const struct writer_evsel *evsel;
	uint64_t id, time;
	int pid, tid, cpu;
};

struct writer_sample {
	bool in_kernel;
	uint64_t ip, address, period;
	struct bytes callchain, branches; /* as in struct sample_event */
};

struct writer *writer_new(struct output *, const struct writer_plan *, struct notes *);

/* After a failure nothing more is written, and writer_finish tells why. */
bool writer_failed(const struct writer *);

/* Frees the writer. The output is then ready to commit. */
bool writer_finish(struct writer *, struct error *);

/* Of one of the plan's events, with nothing else known yet; and of a record of the recording. */
struct writer_stamp writer_stamp_new(const struct writer *, size_t event);
struct writer_stamp writer_stamp_of(const struct writer *, const struct event *);

/* Copies a record. A sample takes the plan's added parts from `added`; for others it is NULL. */
void writer_copy(struct writer *, const struct event *, const struct writer_sample *added);

/* Each of these is about the stamp's thread. */
void writer_sample(struct writer *, const struct writer_stamp *, const struct writer_sample *);
void writer_mmap(struct writer *, const struct writer_stamp *, const struct mmap_event *);
void writer_comm(struct writer *, const struct writer_stamp *, const char *name);
void writer_fork(struct writer *, const struct writer_stamp *); /* from its process's leader */
void writer_trace_error(struct writer *, const struct writer_stamp *, uint32_t code, uint64_t ip,
			const char *message);

#endif
