/*
 * A whole recording, loaded before anything is decoded. Read-only, so threads share it.
 * load.c makes one, and store.c answers from it.
 */
#ifndef PERFIO_RECORDING_H
#define PERFIO_RECORDING_H

#include "base/notes.h"
#include "perfio/event.h"
#include "perfio/trace.h"

struct record_list;
struct simpleperf;
struct snapshot;

struct recording {
	const char *path;                    /* as given; "-" for standard input */
	const char *folder;                  /* the path if it is a directory, else NULL */
	const struct snapshot *arm_snapshot; /* see snapshot/snapshot.h; NULL for a perf.data */
	const struct simpleperf *simpleperf; /* NULL unless simpleperf wrote it */

	const struct evsel *evsels; /* in file order */
	size_t evsel_count;
	const struct evsel *trace_evsel; /* cs_etm; NULL if there is no CoreSight trace */
	const char *other_trace;         /* names trace of another kind ("Intel PT"), else NULL */

	const struct trace_unit *units;
	size_t unit_count;
	const struct aux_span *aux_spans; /* by ring, then oldest first */
	size_t aux_span_count;
	uint32_t ring_count;

	size_t event_count;  /* see recording_event */
	size_t sample_count; /* how many of them are samples */

	bool timed;         /* records carry times, so moments are kernel time */
	bool timestamps;    /* the trace was set up to carry timestamps */
	bool per_thread;    /* each ring follows a thread, not a CPU */
	bool cpu_wide;      /* each ring traces whatever runs on its CPU */
	bool snapshot_mode; /* recorded with --snapshot */
	bool cut_short;     /* the input ends early or is damaged; a note says where */
	enum tid_source tid_source;
	struct time_conversion clock;
};

/*
 * Loads a file, a directory or, for "-", standard input. A recording with no CoreSight trace
 * loads too. What is skipped or damaged but leaves the rest usable goes into the notes.
 */
struct recording *recording_load(const char *path, struct notes *, struct error *);

/* The same, and lists where each record lies. The list may be NULL. */
struct recording *recording_load_listing(const char *path, struct record_list *, struct notes *,
					 struct error *);

/* The same for a perf.data in memory, which must outlive the recording. */
struct recording *recording_parse(const char *name, struct bytes, struct notes *, struct error *);

void recording_free(struct recording *);

/* Events are in order of moment, then of the file. */
void recording_event(const struct recording *, size_t index, struct event *);
enum event_kind recording_event_kind(const struct recording *, size_t index);
uint64_t recording_event_moment(const struct recording *, size_t index);

/* The unit with that trace ID in the span's sink, or NULL. A raw span ignores the ID. */
const struct trace_unit *recording_unit(const struct recording *, const struct aux_span *,
					uint8_t trace_id);

/*
 * Without times, the file orders the records of two rings only to within a round. Widens the
 * moments to cover any record of another ring that may have been written between them.
 */
void recording_widen(const struct recording *, uint64_t *since, uint64_t *until);

#endif
