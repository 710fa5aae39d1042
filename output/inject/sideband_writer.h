/*
 * Writes the COMM and MMAP records of an injected perf.data. perf knows one name for each thread
 * and one mapping at each address: the last that it read. This models that state, and writes the
 * records that a sample needs just before the sample.
 */
#ifndef OUTPUT_INJECT_SIDEBAND_WRITER_H
#define OUTPUT_INJECT_SIDEBAND_WRITER_H

#include "analysis/samples/sample.h"
#include "perfio/write/writer.h"

struct sideband_writer;

struct sideband_writer *sideband_writer_new(const struct recording *, const struct history *,
					    struct writer *);
void sideband_writer_free(struct sideband_writer *);

/* Copies one of the recording's side-band records to the writer. */
void sideband_writer_copy(struct sideband_writer *, const struct event *);

/* Writes what the reader lacks for the sample. The moment is a hint of when it was taken. */
void sideband_writer_prepare(struct sideband_writer *, const struct writer_stamp *,
			     const struct sample *, uint64_t moment);

/* Whether the reader has this code right, in the process that was last prepared for. */
bool sideband_writer_knows(struct sideband_writer *, const struct location *);

/* The JIT code that samples have needed so far: its images, each once. */
struct image *const *sideband_writer_jit_images(const struct sideband_writer *, size_t *count);

#endif
