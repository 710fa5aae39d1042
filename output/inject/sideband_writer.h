/*
 * Keeps the reader of a written perf.data informed. perf knows one name for each thread and one
 * mapping at each address: the last that it read. This follows what it knows, and writes the
 * records that a sample needs just before the sample.
 */
#ifndef OUTPUT_INJECT_SIDEBAND_WRITER_H
#define OUTPUT_INJECT_SIDEBAND_WRITER_H

#include "perfio/write/writer.h"
#include "analysis/samples/sample.h"

struct briefing;

struct briefing *briefing_new(const struct recording *, const struct history *, struct writer *);
void briefing_free(struct briefing *);

/* Copies one of the recording's side-band records to the writer. */
void briefing_copy(struct briefing *, const struct event *);

/* Writes what the reader lacks for the sample. The moment is a hint of when it was taken. */
void briefing_prepare(struct briefing *, const struct writer_stamp *, const struct sample *,
		      uint64_t moment);

/* Whether the reader has this code right, in the process that was last prepared for. */
bool briefing_knows(struct briefing *, const struct location *);

/* The JIT code that samples have needed so far: its images, each once. */
struct image *const *briefing_jit_images(const struct briefing *, size_t *count);

#endif
