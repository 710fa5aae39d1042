/* What a recording says about itself: the machine, the command, and how it was stored. */
#ifndef PERFIO_FEATURES_H
#define PERFIO_FEATURES_H

#include "base/vec.h"
#include "perfio/format.h"
#include "perfio/read/bpf_code.h"
#include "perfio/recording.h"

struct feature_section {
	bool present; /* some features are only a flag, with no bytes */
	struct bytes bytes;
};

struct feature_pmu {
	uint32_t type;
	const char *name;
};

struct feature_group {
	const char *name;
	uint32_t leader, members; /* the leader indexes recording.evsels; it is not checked */
};

/* One row of the file's table of build-ids, or a BUILD_ID record. */
struct feature_build_id {
	const char *path;
	struct build_id id;
	bool kernel; /* the kernel or a module */
};

struct record_count {
	uint32_t type; /* see format_record_name */
	uint64_t count;
};

struct storage {
	bool pipe;       /* written in pipe mode, whether or not it was read from a pipe */
	bool compressed; /* holds compressed records */
	bool directory;
	bool killed;                     /* the recorder never finished the header */
	uint64_t size;                   /* of all its files, in bytes */
	uint64_t data_offset, data_size; /* of the records in the main file */
	int64_t modified;        /* of the main file, in seconds since 1970; 0 for a stream */
	VEC(struct bytes) files; /* the main one, then each data.N */
};

/* A string is NULL, and a number 0, if the file does not give it. */
struct features {
	struct feature_section sections[FEATURE_COUNT]; /* as recorded, by enum feature_id */

	const char *hostname, *os_release, *perf_version, *arch, *cpu_description, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kib;
	VEC(const char *) command_line;
	VEC(struct feature_pmu) pmus;
	VEC(struct feature_group) groups;
	VEC(struct feature_build_id) build_ids;
	struct bpf_code bpf_code;
	uint64_t first_sample_time, last_sample_time;
	uint64_t clock_resolution; /* in nanoseconds */
	uint64_t directory_version;
	struct {
		uint32_t type, level, ratio; /* type 1 is zstd */
	} compression;
	struct {
		uint32_t clock_id;
		uint64_t wall_time, clock_time; /* one instant on both clocks, in nanoseconds */
	} reference;

	struct storage storage;
	VEC(struct record_count) record_counts; /* by type; records inside compressed ones too */
};

const struct features *recording_features(const struct recording *);

#endif
