/*
 * Makes a recording from its parts, in any order. A reader for a kind of input walks that input
 * and feeds the builder. Views must last as long as the recording: see builder_keep.
 */
#ifndef PERFIO_READ_BUILDER_H
#define PERFIO_READ_BUILDER_H

#include "perfio/aux/auxtrace.h"
#include "perfio/features.h"

struct builder;
struct record_list;

struct builder *builder_new(const char *path, struct notes *);

/* In place of LIMIT_RECORDS. */
void builder_limit_records(struct builder *, uint32_t most);

/*
 * The reader is done. Fails if what it found is no recording. simpleperf keeps some records in a
 * header feature: `records` is set to those, for the caller to add before builder_finish.
 */
bool builder_end_input(struct builder *, struct bytes *records, struct error *);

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
bool builder_add_evsel(struct builder *, struct bytes attr, struct bytes ids, struct error *);

void builder_add_feature(struct builder *, uint64_t id, struct bytes);

/* Any whole record, in the order of the file. What follows outside its size is added apart. */
bool builder_add_record(struct builder *, struct bytes record, struct error *);

/* The trace behind the AUXTRACE record that was added last. */
void builder_add_buffer(struct builder *, const struct auxtrace *);

#endif
