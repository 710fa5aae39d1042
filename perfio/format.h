/* The numbers of the perf.data format that the kernel's own header does not give. */
#ifndef PERFIO_FORMAT_H
#define PERFIO_FORMAT_H

#include <linux/perf_event.h>

#include "base/cursor.h"

#define FORMAT_MAGIC "PERFILE2"

enum {
	FORMAT_MAGIC_SIZE = 8,
	FORMAT_PIPE_HEADER_SIZE = 16,
	FORMAT_FILE_HEADER_SIZE = 104,
	FORMAT_SECTION_SIZE = 16,
	FORMAT_RECORD_HEADER_SIZE = 8,
	FORMAT_AUXTRACE_SIZE = 48,
	FORMAT_ALIGNMENT = 8,
	FORMAT_BRANCH_SIZE = 24,
	FORMAT_FRAME_SIZE = 16, /* of the CoreSight formatter */
};

/* Records that perf writes itself. The kernel's are PERF_RECORD_*. */
enum record_type {
	RECORD_CALLCHAIN_DEFERRED = 22, /* the kernel's, but newer than some of its headers */
	RECORD_FIRST_OF_PERF = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_BPF_METADATA = 84,
	RECORD_SCHEDSTAT_CPU = 85,
	RECORD_SCHEDSTAT_DOMAIN = 86,
	RECORD_TYPE_COUNT,
};

enum feature_id {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHE = 20,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_BPF_PROG_INFO = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PMU_CAPS = 31,
	FEATURE_CPU_DOMAIN_INFO = 32,
	FEATURE_E_MACHINE = 33,
	FEATURE_CLN_SIZE = 34,
	FEATURE_KNOWN_COUNT,
	FEATURE_COUNT_IN_6_12 = 32, /* what is written and listed is as that perf has it */
	FEATURE_COUNT = 256,
};

/* Inside records. */
enum {
	BUILD_ID_HAS_SIZE = 1 << 15, /* in the misc of a BUILD_ID */
	BUILD_ID_RESERVED = 3,       /* bytes after a build-id's size, there and in an MMAP2 */
	UPDATE_NAME = 2,             /* the kind of EVENT_UPDATE */
};

/* What ends every kernel record but a sample. */
#define FORMAT_TRAILER_FIELDS                                                                      \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Bits of the word of flags in a perf_event_attr. */
enum attr_flag {
	ATTR_INHERIT = 1 << 1,
	ATTR_EXCLUDE_USER = 1 << 4,
	ATTR_EXCLUDE_KERNEL = 1 << 5,
	ATTR_EXCLUDE_HV = 1 << 6,
	ATTR_PRECISE_IP_ONE = 1 << 15,
	ATTR_PRECISE_IP = 3 << 15,
	ATTR_SAMPLE_ID_ALL = 1 << 18,
	ATTR_EXCLUDE_HOST = 1 << 19,
	ATTR_EXCLUDE_GUEST = 1 << 20,
	ATTR_CONTEXT_SWITCH = 1 << 26,
};

#define ATTR_BUILD_ID (UINT64_C(1) << 34)

struct record_header {
	uint32_t type;
	uint16_t misc, size;
};

static inline struct record_header format_record_header(struct cursor *in)
{
	struct record_header header;
	header.type = cursor_u32(in);
	header.misc = cursor_u16(in);
	header.size = cursor_u16(in);
	return header;
}

/* Records, back to back: the data of a perf.data, or a data.N file. */
struct data_section {
	const char *name; /* of its file */
	struct bytes bytes;
	uint64_t file_offset;
	bool whole; /* the header vouches for its size, so a record that overruns it is damaged */
};

/* The next count items. A count too large for the product to hold overruns like any other. */
static inline struct bytes format_array(struct cursor *in, uint64_t count, size_t item_size)
{
	return cursor_bytes(in, count > UINT64_MAX / item_size ? UINT64_MAX : count * item_size);
}

/* The word at that offset in a perf_event_attr; 0 if the attr is older than the field. */
uint64_t format_attr_word(struct bytes attr, size_t offset);

/* Its enum attr_flag bits. */
static inline uint64_t format_attr_flags(struct bytes attr)
{
	return format_attr_word(attr,
				offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t));
}

/* The size of a word for each bit that is set. */
static inline size_t format_words_size(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits) * sizeof(uint64_t);
}

/* A feature's string: a length, then that many bytes. "" if it has no terminator. */
const char *format_string(struct cursor *);

/* As perf names them ("MMAP2", "CPU_TOPOLOGY"), or NULL for one that is newer than this reader. */
const char *format_record_name(uint32_t type);
const char *format_feature_name(uint32_t id);

#endif
