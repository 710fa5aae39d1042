/* Where each record lies in the input. It is kept only on request, and outlasts a failed load. */
#ifndef PERFIO_READ_RECORD_LIST_H
#define PERFIO_READ_RECORD_LIST_H

#include "base/vec.h"
#include "perfio/format.h"
#include "perfio/recording.h"

struct listed_file {
	char *name;
	uintptr_t base; /* where its first byte was mapped */
};

struct listed_record {
	uint64_t offset;   /* in its file; if compressed, that of the record which completes it */
	uintptr_t address; /* of its bytes: the same as its event's record */
	struct record_header header;
	uint32_t file;
	bool compressed;
	struct {
		uint64_t size, offset;
		uint32_t index;
		int tid, cpu;
	} auxtrace;
};

/* Zeroed is empty. */
struct record_list {
	VEC(struct listed_file) files;
	VEC(struct listed_record) records; /* in the order of the input */
};

void record_list_add(struct record_list *, const struct data_section *, struct bytes record,
		     uint64_t file_offset);

/* The file that has the AUX span whole at its file_offset. NULL if it was joined or unpacked. */
const char *record_list_file_of(const struct record_list *, const struct recording *,
				const struct aux_span *);

void record_list_free(struct record_list *);

#endif
