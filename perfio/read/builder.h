/*
 * Makes a recording from its parts, in any order. A reader for a kind of input walks that input
 * and feeds the builder. Views must last as long as the recording: see builder_keep.
 */
#ifndef PERFIO_READ_BUILDER_H
#define PERFIO_READ_BUILDER_H

#include "perfio/features.h"

struct builder;
struct record_list;

/* Bytes of an AUX ring, as one AUXTRACE record carries them. */
struct auxtrace {
	struct bytes bytes;   /* may end in padding */
	uint64_t offset;      /* in the ring, counted from its first byte ever */
	uint64_t file_offset; /* of bytes */
	int cpu, tid;         /* cpu is -1 for a thread's ring, tid for a whole CPU's */
	bool overlong;        /* its size is damaged: only what AUX records describe is trace */
};

struct builder *builder_new(const char *path, struct notes *);

/* In place of LIMIT_RECORDS. */
void builder_limit_records(struct builder *, uint32_t most);

/* Each ends the builder. A failure gives NULL. */
struct recording *builder_finish(struct builder *, struct error *);
void builder_abandon(struct builder *);

/* What messages call the input. */
const char *builder_name(const struct builder *);

/* The recording unmaps this when it is freed. */
void builder_keep(struct builder *, struct bytes mapping);

/* Where to list each record; the list is NULL unless one is put there. */
struct record_list **builder_list(struct builder *);

/* For the reader to fill in. */
struct storage *builder_storage(struct builder *);

/* Makes the recording that of an Arm snapshot. The reader puts its units and AUX spans in this. */
struct snapshot *builder_snapshot(struct builder *);

/* Notes that the input ends early or is damaged. Only the first of these is kept. */
void builder_cut_short(struct builder *, const char *format, ...) PRINTF_LIKE(2);

/* A perf_event_attr, and its 64-bit ids. */
bool builder_add_source(struct builder *, struct bytes attr, struct bytes ids, struct error *);

void builder_add_feature(struct builder *, uint64_t id, struct bytes);

/* Any whole record, in the order of the file. What follows outside its size is added apart. */
bool builder_add_record(struct builder *, struct bytes record, struct error *);

/* The trace behind the record that was added last. */
void builder_add_buffer(struct builder *, const struct auxtrace *);

#endif
