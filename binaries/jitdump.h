/* Reads the file in which a JIT compiler lists the code that it makes and moves. */
#ifndef BINARIES_JITDUMP_H
#define BINARIES_JITDUMP_H

#include "base/cursor.h"
#include "base/error.h"

struct jitdump {
	bool counter_stamps; /* stamps are the processor's counter, not CLOCK_MONOTONIC */
	bool damaged;        /* reading stopped at a record that is cut short or malformed */
	size_t offset;       /* of the next record, or of the damaged one */
	struct bytes file;
};

/* Code was loaded at an address, or moved to it. Views point into the file. */
struct jitdump_record {
	bool moved;
	uint64_t stamp;
	int pid, tid;
	uint64_t address, size;
	uint64_t index;    /* a move has that of the load */
	const char *name;  /* of the function; loads only */
	struct bytes code; /* loads only */
};

/* Whether a mapped file's path ends in /jit-PID.dump. */
bool jitdump_is_named(const char *path);

/* The error completes a sentence that starts with the file's name. */
bool jitdump_open(struct jitdump *, struct bytes file, struct error *);

/* The next load or move. False at the end, or at damage. */
bool jitdump_next(struct jitdump *, struct jitdump_record *);

#endif
