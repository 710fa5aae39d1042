#ifndef PERFIO_AUX_AUXTRACE_H
#define PERFIO_AUX_AUXTRACE_H

#include "base/cursor.h"

/* Bytes of an AUX ring, as one AUXTRACE record carries them. */
struct auxtrace {
	struct bytes bytes;   /* may end in padding */
	uint64_t offset;      /* in the ring, counted from its first byte ever */
	uint64_t file_offset; /* of bytes */
	int cpu, tid;         /* cpu is -1 for a thread's ring, tid for a whole CPU's */
	bool overlong;        /* its size is damaged: only what AUX records describe is trace */
};

#endif
