/* What Android's simpleperf adds to a perf.data: records from 32768, and features from 128. */
#ifndef PERFIO_SIMPLEPERF_SIMPLEPERF_H
#define PERFIO_SIMPLEPERF_SIMPLEPERF_H

#include "perfio/features.h"
#include "perfio/read/evlist.h"

enum simpleperf_feature {
	SIMPLEPERF_FILE = 128,
	SIMPLEPERF_META_INFO = 129,
	SIMPLEPERF_FILE2 = 132,
	SIMPLEPERF_BRANCH_LIST = 133,
	SIMPLEPERF_INIT_MAP = 134, /* the records of what ran when recording began */
};

enum simpleperf_file_type {
	SIMPLEPERF_KERNEL,
	SIMPLEPERF_MODULE,
	SIMPLEPERF_ELF,
};

/* A binary, with those of its symbols that the recorder kept. */
struct simpleperf_file {
	const char *path;
	uint64_t type;
	uint64_t lowest_address; /* of its code, as linked */
	uint64_t lowest_offset;  /* of the same byte in the file or, in a module, from its start */
	struct bytes symbols;    /* for simpleperf_next_symbol */
	bool protobuf;
};

struct simpleperf_symbol {
	uint64_t address, size;
	struct bytes name; /* not terminated */
};

/* Zeroed is empty. */
struct simpleperf {
	bool present, system_wide;
	const char *version; /* or NULL */
	VEC(struct simpleperf_file) files;
	struct bytes kallsyms; /* the text of /proc/kallsyms, or empty */
	VEC(uint8_t) joined;   /* a long record that is coming in parts */
};

/* False if the record is not one of simpleperf's own. */
bool simpleperf_read_record(struct simpleperf *, struct bytes record, struct evlist *,
			    struct arena *);

/* Also names the evsels. */
void simpleperf_read_features(struct simpleperf *, const struct features *, struct evlist *,
			      struct arena *, struct notes *);

void simpleperf_free(struct simpleperf *);

/* Adds the entries of a `file` or a `file2` feature. False if it is damaged. */
bool simpleperf_read_files(struct simpleperf *, struct bytes, bool protobuf, struct arena *);

/* The entry for that path, or NULL. The first argument may be NULL. */
const struct simpleperf_file *simpleperf_find_file(const struct simpleperf *, const char *path);

/* Start with a cursor over the file's symbols. False at their end. */
bool simpleperf_next_symbol(const struct simpleperf_file *, struct cursor *,
			    struct simpleperf_symbol *);

#endif
