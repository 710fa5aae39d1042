/* Reads one perf.data, in file mode or pipe mode, into a builder. */
#ifndef PERFIO_READ_CONTAINER_H
#define PERFIO_READ_CONTAINER_H

#include "perfio/read/builder.h"

/* Whether an input that begins so is a perf.data. It looks at FORMAT_MAGIC_SIZE bytes. */
bool container_check_magic(const char *name, struct bytes start, struct error *);

/* Whether it is one, or is some other kind of file that container_check_magic can name. */
bool container_knows_magic(struct bytes start);

bool container_read(struct builder *, struct bytes file, struct notes *, struct error *);

#endif
