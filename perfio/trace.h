/*
 * The trace in a recording: the units that made it, and the AUX spans that hold it.
 *
 * A moment orders trace against side-band records. It is kernel time in nanoseconds where the
 * records carry times, and otherwise a record's number in the file, from 1.
 */
#ifndef PERFIO_TRACE_H
#define PERFIO_TRACE_H

#include "base/cursor.h"

#define MOMENT_FIRST ((uint64_t)0)
#define MOMENT_LAST UINT64_MAX

enum trace_protocol {
	PROTOCOL_ETMV3,
	PROTOCOL_PTM,
	PROTOCOL_ETMV4,
	PROTOCOL_ETE,
};

enum core_profile {
	PROFILE_A,
	PROFILE_R,
	PROFILE_M,
};

/* One CPU's trace unit. */
struct trace_unit {
	enum trace_protocol protocol;
	enum core_profile profile;
	int cpu;
	uint8_t trace_id; /* after AUX_OUTPUT_HW_ID; 0 if it never got one */
	uint32_t sink;    /* trace IDs are unique within one sink */

	uint32_t configr, idr0, idr1, idr2, idr8, devarch; /* ETMv4 and ETE */
	uint32_t etmcr, ccer, idr;                         /* ETMv3 and PTM */

	bool stamps_kernel_clock; /* TS_SOURCE is 1 */
};

/* Which context field holds the tid. */
enum tid_source {
	TID_NOT_TRACED,
	TID_IN_CONTEXTID,
	TID_IN_VMID,
};

/*
 * An AUX span: the trace that one AUX record describes, which a sink wrote between a start and a
 * stop. It decodes on its own, and no byte is in two spans. A span with no bytes only stands for
 * trace that is missing or truncated.
 */
struct aux_span {
	struct bytes bytes;
	uint64_t file_offset; /* of bytes, in the input as it was given */
	uint64_t missing;     /* bytes that the sink wrote but the file does not hold */
	uint32_t ring;        /* its AUX ring, below recording.ring_count */
	int cpu;              /* of the ring; -1 for a thread's ring */
	int tid;              /* of a thread's ring, else whose stop drained the sink; or -1 */
	int stop_cpu;         /* on which the sink was stopped, in a thread's ring too; or -1 */

	uint64_t until;        /* all of it ran before this moment, that of its AUX record */
	uint64_t thread_since; /* the AUX record of tid before that, on any ring; or MOMENT_FIRST */
	uint64_t time;         /* of its AUX record, in nanoseconds; 0 if records carry none */

	/* The next three are set only in an Arm snapshot. */
	uint64_t stripped;   /* a trace port's syncs and a probe's own words */
	uint64_t unframed;   /* bytes that lie in no whole frame */
	bool seek_alignment; /* its first frame may begin at any byte */

	bool raw;       /* one unit's bytes, with no formatter frames */
	bool truncated; /* the sink wrapped or filled: trace was lost before it or, if raw, after */
	bool estimated; /* it has no AUX record: until and time are guessed from its place */
};

/* TIME_CONV: from the counter that stamps the trace to kernel time. */
struct time_conversion {
	bool known;
	bool short_counter; /* cycles and mask apply */
	uint16_t shift;
	uint32_t mult;
	uint64_t zero, cycles, mask;
};

/* The stamp itself if no conversion is known. */
static inline uint64_t time_convert(const struct time_conversion *by, uint64_t stamp)
{
	if (!by->known)
		return stamp;
	if (by->short_counter)
		stamp = by->cycles + ((stamp - by->cycles) & by->mask);
	uint64_t fraction = stamp & ((UINT64_C(1) << by->shift) - 1);
	return by->zero + (stamp >> by->shift) * by->mult + (fraction * by->mult >> by->shift);
}

#endif
