/* Decompresses the zstd stream that runs through a file's COMPRESSED records. */
#ifndef PERFIO_READ_INFLATE_H
#define PERFIO_READ_INFLATE_H

#include "base/spill.h"

struct inflater;

enum inflate_result {
	INFLATE_OK,
	INFLATE_DAMAGED, /* what came before is good */
	INFLATE_FAILED,  /* past a limit, or the spill cannot be written */
};

struct inflater *inflate_new(void);
void inflate_free(struct inflater *);

/* Appends all that the next bytes of the stream yield. The error is set unless it is OK. */
enum inflate_result inflate_next(struct inflater *, struct bytes input, struct spill *,
				 struct error *);

#endif
