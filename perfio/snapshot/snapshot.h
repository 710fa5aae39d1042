/* An Arm snapshot directory: cores with dumps of memory, and buffers of their trace. */
#ifndef PERFIO_SNAPSHOT_SNAPSHOT_H
#define PERFIO_SNAPSHOT_SNAPSHOT_H

#include "base/arena.h"
#include "base/vec.h"
#include "perfio/recording.h"
#include "perfio/snapshot/port.h"

/* Its place among the cores is its CPU number. */
struct snapshot_core {
	const char *name;
	const char *type; /* "Cortex-A53", or "" */
};

/* A core's code is that of one thread, which is a process of its own. */
static inline int snapshot_tid(int cpu)
{
	return cpu + 1;
}

/* No two of one core overlap. */
struct snapshot_dump {
	int cpu;
	const char *name; /* of its file, as the snapshot spells it */
	const char *elf;  /* the file's path, if this is one of an ELF file's segments; else NULL */
	uint64_t address, file_offset;
	struct bytes bytes; /* never empty; the same part of a file is at the same place */
};

/* Its place among the buffers is its AUX span's ring, and its units' sink. */
struct snapshot_buffer {
	const char *name;
	const char *format;
	const char *path;
};

/* A trace source, as one buffer has it. */
struct snapshot_source {
	const char *name, *type;
	uint32_t buffer;
	int unit;         /* an index into the recording's units; -1 if it traces no instructions */
	uint8_t trace_id; /* 0 if it is not given */
	bool doubtful;    /* of a bare buffer: only the code can tell whether it is a core */
};

/* A file that was read. */
struct snapshot_file {
	const char *path;
	const char *name; /* the path from the snapshot's folder; NULL if it was given in full */
};

struct snapshot {
	VEC(struct snapshot_file) files; /* one may repeat */
	VEC(struct snapshot_core) cores;
	VEC(struct snapshot_dump) dumps;
	VEC(struct snapshot_buffer) buffers;
	VEC(struct snapshot_source) sources; /* by buffer */

	/* The recording has these. */
	VEC(struct trace_unit) units;
	VEC(struct aux_span) aux_spans;
	struct time_conversion clock;
	struct arena arena;

	/* See bare.h. */
	bool bare;
	enum framing framing;
	struct bytes source, copy; /* the buffer, and what port_read_buffer made of it */
};

/* Fills in the recording's trace, from the AUX spans that the snapshot has now. */
void snapshot_publish(const struct snapshot *, struct recording *);

/* Who wrote the bytes with that ID in the AUX span, or NULL. A raw AUX span ignores the ID. */
const struct snapshot_source *snapshot_source_of(const struct snapshot *, const struct aux_span *,
						 uint8_t trace_id);

void snapshot_free(struct snapshot *);

#endif
