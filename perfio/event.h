/* A side-band record or a sample, parsed. Strings and views point into the recording. */
#ifndef PERFIO_EVENT_H
#define PERFIO_EVENT_H

#include "base/build_id.h"
#include "base/cursor.h"

/* As in perf, an event that was selected with -e: a perf_event_attr, its name and its ids. */
struct evsel {
	const char *name; /* as perf prints it: "cycles:u" */
	uint32_t type;
	uint64_t config, sample_type, branch_sample_type, period;
	uint64_t read_format, user_registers, interrupt_registers; /* they shape its samples */
	bool exclude_user, exclude_kernel, exclude_hv;
	bool sample_id_all; /* its other records end in a sample's tid, time, id and CPU */
	struct bytes attr;  /* as recorded */
	const uint64_t *ids;
	size_t id_count;
};

enum event_kind {
	EVENT_MMAP, /* MMAP and MMAP2 */
	EVENT_COMM,
	EVENT_FORK,
	EVENT_EXIT,
	EVENT_SWITCH, /* SWITCH and SWITCH_CPU_WIDE */
	EVENT_ITRACE_START,
	EVENT_AUX,
	EVENT_LOST, /* LOST and LOST_SAMPLES */
	EVENT_KSYMBOL,
	EVENT_TEXT_POKE,
	EVENT_SAMPLE,
	EVENT_ROUND, /* FINISHED_ROUND; it takes the latest moment before it in the file */
	EVENT_OTHER, /* a kernel record that only passes through */
};

struct mmap_event {
	uint64_t start, size, file_offset;
	const char *path;
	bool kernel, executable;
	struct build_id build_id; /* from the record, else from the file's table, else none */
	uint32_t major, minor, protection, flags; /* MMAP2 only */
	uint64_t inode, inode_generation;         /* MMAP2 only */
};

struct sample_event {
	uint64_t ip, address, period;
	struct bytes callchain; /* 64-bit entries, context markers included */
	struct bytes branches;  /* 24-byte entries: from, to, flags */
	struct bytes counters;  /* PERF_SAMPLE_READ, laid out by the evsel's read_format */
	struct bytes aux;       /* PERF_SAMPLE_AUX */
};

struct event {
	enum event_kind kind;
	uint32_t type; /* PERF_RECORD_* */
	uint16_t misc;
	struct bytes record;       /* whole, with its header */
	const struct evsel *evsel; /* NULL only for EVENT_ROUND */

	uint64_t id; /* of the kernel's event that wrote it; 0 if not recorded */
	uint64_t moment;
	uint64_t time; /* 0 if not recorded */
	int cpu;       /* -1 if not recorded */
	int ring_cpu;  /* the same, else the CPU that its event was opened on; else -1 */
	int pid, tid;  /* whom it is about: for a fork, the child; -1 if not recorded */
	int running_pid, running_tid; /* who ran when it was written; -1 if not recorded */

	union {
		struct mmap_event mmap;
		struct sample_event sample;
		struct {
			const char *name;
			bool exec;
		} comm;
		struct {
			int parent_pid, parent_tid;
		} task; /* fork and exit */
		struct {
			bool out, preempted;
			int other_pid, other_tid; /* next or previous; -1 unless CPU-wide */
		} context_switch;
		struct {
			uint64_t offset, size, flags;
		} aux;
		struct {
			uint64_t id, count;
		} lost;
		struct {
			uint64_t address;
			uint32_t size;
			uint16_t type;
			bool removed;
			const char *name;
		} ksymbol;
		struct {
			uint64_t address;
			struct bytes old_code, new_code;
		} text_poke;
	};
};

#endif
