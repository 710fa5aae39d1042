/* The decoder's product: runs of ranges, each range one execution of a block. */
#ifndef DECODER_RUN_H
#define DECODER_RUN_H

#include <stdatomic.h>

#include "addrspace/history.h"
#include "arch-arm64/waypoint.h"
#include "decoder/loss.h"

/*
 * Instructions in a row, of which only the last can be a waypoint. Processes that map the same
 * code share its blocks, wherever they load it. A block lives as long as the decoder.
 */
struct block {
	struct block *_Atomic next[2]; /* the native engine's links: not taken, taken */
	uint64_t offset;               /* of the first instruction, in the image */
	uint32_t instructions;
	uint8_t kind;         /* enum waypoint_kind of the last instruction */
	uint8_t isa;          /* enum isa */
	uint8_t last_size;    /* of the last instruction, in bytes */
	bool conditional : 1; /* the last instruction is */
	bool shaped : 1;      /* the trace gave its end; it may then pass branches not taken */
	uint32_t size;        /* in bytes */
	uint32_t id;          /* from 0, with few gaps, in an order that varies from run to run */
	struct image *image;  /* never NULL */
	const uint8_t *code;  /* size bytes */
	int32_t displacement; /* from the last instruction to its direct target; A64 only */
	uint32_t window;      /* see blocks.h */
};

struct range {
	const struct block *block;
	uint64_t start_and_taken; /* use the functions below */
};

static inline uint64_t range_start(const struct range *range)
{
	return range->start_and_taken & ~(uint64_t)1;
}

/* The address after the last instruction. */
static inline uint64_t range_end(const struct range *range)
{
	return range_start(range) + range->block->size;
}

/* Whether the last instruction is a branch that was taken. */
static inline bool range_taken(const struct range *range)
{
	return range->start_and_taken & 1;
}

/* The place that many bytes into the range. */
static inline struct location range_location(const struct range *range, uint32_t distance)
{
	return (struct location){range_start(range) + distance, range->block->image,
				 range->block->offset + distance};
}

static inline struct location range_last(const struct range *range)
{
	return range_location(range, range->block->size - range->block->last_size);
}

/* The size of the instruction that many bytes into the block. */
static inline uint32_t block_instruction_size(const struct block *block, uint32_t distance)
{
	return isa_instruction_size(block->isa, (uint16_t)(block->code[distance + 1] << 8));
}

/* ETMv4's numbers for A-profile exceptions. Other protocols' are translated to them. */
enum exception {
	EXCEPTION_RESET = 0,
	EXCEPTION_DEBUG_HALT = 1,
	EXCEPTION_CALL = 2,
	EXCEPTION_TRAP = 3,
	EXCEPTION_SYSTEM_ERROR = 4,
	EXCEPTION_INSTRUCTION_DEBUG = 6,
	EXCEPTION_DATA_DEBUG = 7,
	EXCEPTION_ALIGNMENT = 10,
	EXCEPTION_INSTRUCTION_FAULT = 11,
	EXCEPTION_DATA_FAULT = 12,
	EXCEPTION_IRQ = 14,
	EXCEPTION_FIQ = 15,
};

/* An M-profile exception that follows another at once has this for its return address. */
#define EXCEPTION_TAIL_CHAIN UINT64_C(0xfffffffe)

/* What happened after a run's last range. */
enum run_end {
	RUN_CONTINUES,        /* nothing: the stream's next range ran next */
	RUN_EXCEPTION,        /* the stream's next range is the handler, unless a gap comes first */
	RUN_EXCEPTION_RETURN, /* AArch32: the last range returned from one. A64 blocks say so. */
	RUN_GAP,              /* tracing stopped, as it does for code that is filtered out */
	RUN_LOSS,             /* a gap in which trace was lost */
	RUN_AUX_SPAN_END,     /* a gap: the sink stopped */
	RUN_STREAM_END,       /* the same, for the last time */
};

static inline bool run_end_is_gap(enum run_end end)
{
	return end >= RUN_GAP;
}

/* At which timestamps a run ends, beside those at which another stream goes first. */
enum run_split {
	SPLIT_AT_TIMES,  /* those that change its time: the default */
	SPLIT_AT_STAMPS, /* those that change decoder_stamp */

	/* These are for a consumer that reads no time. They also make runs long. */
	SPLIT_FOR_ORDER, /* at no others */

	/*
	 * Only at its last timestamp, if another stream goes before that. The starts and the ends
	 * of runs are then in order, but what lies between is not, even for one thread.
	 */
	SPLIT_AT_ENDS,
	SPLIT_NEVER, /* runs are in order only within their stream */
};

/* The moments of the earliest and the latest version of the code that fit. Mostly they are one. */
struct versions {
	uint64_t first, last;
};

/*
 * Ranges that ran one after another, in one thread and at one time. A run may hold none and only
 * say how the stream went on. A taken branch's target is the start of the stream's next range,
 * which may be in its next run, unless an exception or a gap comes first.
 */
struct run {
	const struct range *ranges;
	uint32_t count;
	uint32_t instructions;
	const struct thread_state *thread_state; /* the thread; never NULL */
	struct versions versions;
	uint64_t time;    /* nanoseconds; never falls within a stream; see decoder_has_time */
	uint64_t address; /* where an exception returns, a loss began or a gap led; 0 if unknown */
	uint32_t cycles;  /* a cycle count that came at its end: since the stream's last one */
	uint32_t stream;  /* a CPU or, in a per-thread recording, a thread: decoder_stream_count */
	int32_t cpu;
	uint8_t end;    /* enum run_end */
	uint8_t detail; /* RUN_EXCEPTION: enum exception. RUN_LOSS: enum loss_cause. */
	uint8_t exception_level;
	bool uncertain;  /* the evidence allows another thread or name */
	bool ends_batch; /* else the stream's next run has its ranges right behind these */
	uint16_t stamps; /* for the merge: how many timestamps came between its ranges */
};

/* Whether it ends where the trace goes on whole, through code that cannot be read. */
static inline bool run_lacks_only_code(const struct run *run)
{
	return run->end == RUN_LOSS &&
	       (run->detail == LOSS_NO_MAPPING || run->detail == LOSS_BINARY_NOT_FOUND ||
		run->detail == LOSS_BUILD_ID_MISMATCH || run->detail == LOSS_UNKNOWN_THREAD ||
		run->detail == LOSS_UNDECIDED_PATCH);
}

/* Where the address was while the run ran. False if its versions differ there. */
static inline bool run_locate(const struct run *run, const struct history *history,
			      uint64_t address, struct location *at)
{
	*at = history_locate_code(history, run->thread_state, address, run->versions.first);
	struct location later =
	    history_locate_code(history, run->thread_state, address, run->versions.last);
	bool same = at->image == later.image && at->offset == later.offset;
	*at = same ? *at : (struct location){.address = address};
	return same;
}

#endif
