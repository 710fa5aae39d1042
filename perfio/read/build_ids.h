/* Finds the build-id that the file's table gives for a mapping. Zeroed is empty. */
#ifndef PERFIO_READ_BUILD_IDS_H
#define PERFIO_READ_BUILD_IDS_H

#include "base/table.h"
#include "perfio/features.h"

struct build_ids {
	struct table by_path; /* to a struct feature_build_id */
	const struct feature_build_id *kernel;
};

void build_ids_index(struct build_ids *, const struct features *, struct notes *);

/* Of size 0 if the table has none. */
struct build_id build_ids_find(const struct build_ids *, const struct mmap_event *);

void build_ids_free(struct build_ids *);

#endif
