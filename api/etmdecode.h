/*
 * libetmdecode: Arm CoreSight trace, decoded into the instructions that ran.
 * Build with `pkg-config --cflags --libs etmdecode`. This header is the reference.
 *
 *	struct etm_recording *recording;
 *	struct etm_batch *batch = NULL;
 *	etm_open("perf.data", NULL, &recording);
 *	etm_start(recording, ETM_RANGES);
 *	while (etm_next(recording, &batch) > 0)
 *		for (size_t i = 0; i < batch->range_count; i++)
 *			use(&batch->ranges[i]);
 *	etm_batch_free(batch);
 *	etm_close(recording);
 *
 * A function that gives an int gives ETM_OK, ETM_NONE where it says so, or a negative error, which
 * etm_error words. It fills in its last argument only with ETM_OK, unless it says otherwise.
 *
 * One thread at a time may use a recording. Different recordings share nothing.
 * Strings and bytes that come from a recording are valid until it is closed. Names are the
 * recording's own bytes: they need not be UTF-8, and may hold control characters.
 *
 * Later releases add functions, constants and flags, and members at the end of etm_options and
 * etm_batch. No other struct will change, and none has hidden padding.
 */
#ifndef ETMDECODE_H
#define ETMDECODE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum etm_status {
	ETM_OK = 1,
	ETM_NONE = 0,          /* there is no such thing, or no more */
	ETM_ERROR_USAGE = -1,  /* a bad argument or option, or a call out of order */
	ETM_ERROR_INPUT = -2,  /* a file cannot be used, or the options do not suit it */
	ETM_ERROR_DECODE = -3, /* decoding stopped: a limit, --engine=verify or --strict */
};

/* Why this thread's last failing call failed. Valid until its next one. Never NULL. */
const char *etm_error(void);

/* Of the library that is loaded: "0.1.0". */
const char *etm_version(void);

/* ---- Opening ---- */

struct etm_recording;

enum etm_open_flag {
	/*
	 * Reads the recording and the binaries into memory. Otherwise they are mapped, and one that
	 * shrinks while it is open raises SIGBUS.
	 */
	ETM_COPY_FILES = 1 << 0,

	/* Uses $HOME/.debug, $DEBUGINFOD_URLS and $TMPDIR, as the command does. */
	ETM_USE_ENVIRONMENT = 1 << 1,
};

/* Zero it, and set size. The library copies what it needs. */
struct etm_options {
	size_t size; /* sizeof(struct etm_options). A library older than the header refuses more. */

	/*
	 * The command's options for input, decoding and filtering, spelt out and ended by NULL:
	 * {"--symfs", "sysroot", "--itrace=i100i", "-j2", NULL}. May be NULL.
	 */
	const char *const *arguments;

	uint64_t flags; /* enum etm_open_flag */

	/* If memory runs out, this is called on any thread unless it is NULL, and then abort(). */
	void (*out_of_memory)(void);
};

/*
 * Opens whatever the command does: a perf.data or its directory, a simpleperf recording, an Arm
 * snapshot, a pack or a bare buffer. The options may be NULL. A failure sets *recording to NULL.
 */
int etm_open(const char *path, const struct etm_options *options, struct etm_recording **recording);

/* Code as it lay in the traced machine's memory. */
struct etm_code {
	uint64_t address;
	const void *bytes; /* not copied: they must not change or go until etm_close */
	size_t size;
	const char *name; /* of the binary that it becomes; may be NULL */
};

/*
 * Opens a recording with no trace yet, for buffers that come from memory: see etm_start_buffer.
 * The code is that given here, which must not overlap, and that of any --image. It decodes on the
 * caller's thread alone unless --jobs is given.
 */
int etm_open_memory(const struct etm_code *code, size_t count, const struct etm_options *options,
		    struct etm_recording **recording);

/* NULL is allowed. */
void etm_close(struct etm_recording *recording);

/* ---- Records ---- */

/* Binaries, threads and events are known by index: see etm_get_binary and its kin. */
#define ETM_NO_INDEX UINT32_C(0xffffffff)

/* An address, and the code that was there. */
struct etm_location {
	uint64_t address;
	uint64_t offset; /* in the binary; what the lookups take */
	uint32_t binary; /* ETM_NO_INDEX if nothing was mapped */
	uint32_t reserved;
};

enum etm_isa {
	ETM_ISA_A64 = 0,
	ETM_ISA_A32 = 1,
	ETM_ISA_T32 = 2,
};

/* What a range's last instruction is. */
enum etm_waypoint {
	ETM_WAYPOINT_NONE = 0,    /* an ordinary one: an exception came next, for example */
	ETM_WAYPOINT_BARRIER = 1, /* ISB and the like */
	ETM_WAYPOINT_JUMP = 2,
	ETM_WAYPOINT_CALL = 3,
	ETM_WAYPOINT_INDIRECT_JUMP = 4,
	ETM_WAYPOINT_INDIRECT_CALL = 5,
	ETM_WAYPOINT_RETURN = 6,
	ETM_WAYPOINT_EXCEPTION_RETURN = 7,
};

/* Instructions that lie in a row and ran in a row. Only the last can be a branch that was taken. */
struct etm_range {
	uint64_t address; /* of the first */
	uint64_t offset;  /* of the first, in the binary */
	uint32_t binary;
	uint32_t size; /* in bytes */
	uint32_t instructions;
	uint8_t waypoint;  /* enum etm_waypoint */
	uint8_t isa;       /* enum etm_isa */
	uint8_t last_size; /* of the last instruction, in bytes */
	uint8_t taken;     /* 1 if that is a branch that was taken, else 0 */
};

/* What happened after a run. */
enum etm_end {
	ETM_END_CONTINUES = 0, /* nothing: the stream's next range ran next */
	ETM_END_EXCEPTION = 1, /* its next range is the handler, unless a gap comes first */
	ETM_END_GAP = 2,       /* tracing was off for a while, or for good */
	ETM_END_LOSS = 3,      /* a gap in which trace was lost */
};

enum etm_run_flag {
	ETM_RUN_UNCERTAIN_THREAD = 1 << 0, /* the recording allows another thread or name */
};

/*
 * Ranges that ran one after another, in one thread and at one time. A run may have none, and only
 * say how its stream went on. Do not rely on where a run ends with ETM_END_CONTINUES.
 */
struct etm_run {
	uint64_t time;    /* in nanoseconds; without timestamps, that of its AUX record, or 0 */
	uint64_t moment;  /* see etm_locate */
	uint64_t address; /* where an exception returns to, or where trace was lost; else 0 */
	uint64_t instructions;
	uint32_t first_range; /* an index into the batch's ranges */
	uint32_t range_count;
	uint32_t cycles; /* since the stream's last run that had any; 0 if not traced */
	uint32_t thread;
	uint32_t stream;       /* from 0. A CPU or, in a per-thread recording, a thread. */
	int32_t pid, tid, cpu; /* -1 if unknown */
	uint32_t flags;        /* enum etm_run_flag */
	uint16_t code;         /* an exception's type as ETMv4 numbers it, or etm_loss.code; or 0 */
	uint8_t end;           /* enum etm_end */
	uint8_t exception_level;
};

enum etm_sample_kind {
	ETM_SAMPLE_BRANCH = 0,
	ETM_SAMPLE_INSTRUCTION = 1,
	ETM_SAMPLE_LOSS = 2,     /* with --itrace=e */
	ETM_SAMPLE_RECORDED = 3, /* of another event, recorded beside the trace */
};

/* The same as perf's PERF_IP_FLAG_*. */
enum etm_sample_flag {
	ETM_FLAG_BRANCH = 1 << 0,
	ETM_FLAG_CALL = 1 << 1,
	ETM_FLAG_RETURN = 1 << 2,
	ETM_FLAG_CONDITIONAL = 1 << 3,
	ETM_FLAG_SYSCALL = 1 << 4,
	ETM_FLAG_ASYNC = 1 << 5,
	ETM_FLAG_INTERRUPT = 1 << 6,
	ETM_FLAG_TRACE_BEGIN = 1 << 8,
	ETM_FLAG_TRACE_END = 1 << 9,
};

/* One line of `etmdecode script`. Where a binary is ETM_NO_INDEX, its offset is 0. */
struct etm_sample {
	uint64_t time, period;
	uint64_t address, offset;               /* perf's ip */
	uint64_t target_address, target_offset; /* perf's addr */
	uint32_t binary, target_binary;
	uint32_t thread;
	int32_t pid, tid, cpu; /* -1 if unknown */
	uint32_t flags;        /* enum etm_sample_flag */
	uint32_t event;        /* of a recorded sample, else ETM_NO_INDEX */

	/* Indexes into the batch's locations. The chain starts with the sample's own address. */
	uint32_t first_frame, frame_count;
	/* Newest first. Each branch takes two locations: from, and to. */
	uint32_t first_branch, branch_count;

	uint16_t code;             /* ETM_SAMPLE_LOSS: etm_loss.code. Else 0. */
	uint8_t kind;              /* enum etm_sample_kind */
	uint8_t isa;               /* enum etm_isa */
	uint32_t instruction_size; /* at the address; 0 if unknown */
};

/* ---- Decoding ---- */

/* What batches are to hold. */
enum etm_records {
	ETM_RUNS = 1,    /* runs with their counts, but not their ranges: the fastest */
	ETM_RANGES = 2,  /* runs and their ranges */
	ETM_SAMPLES = 3, /* those that --itrace asks for, or else branches */
};

/*
 * Some thousands of records, in order of time where the trace gives it. Only etm_next makes one.
 * It belongs to the caller, and may outlive the recording.
 */
struct etm_batch {
	const struct etm_run *runs;
	size_t run_count;
	const struct etm_range *ranges; /* those of all its runs, in order */
	size_t range_count;
	const struct etm_sample *samples;
	size_t sample_count;
	const struct etm_location *locations; /* the samples' call chains and branch stacks */
	size_t location_count;
};

/*
 * Starts to decode from the beginning; it may be called again at any time. Filters leave records
 * out and change no others. --dsos and --symbols judge a range by its first instruction.
 */
int etm_start(struct etm_recording *recording, enum etm_records records);

/*
 * The same for a recording from etm_open_memory, with this trace in place of the last. What was
 * learnt of the code is kept. The bytes must stay until the next start, or etm_close.
 */
int etm_start_buffer(struct etm_recording *recording, enum etm_records records, const void *trace,
		     size_t size);

/*
 * Refills *batch, or first makes one if that is NULL. ETM_NONE at the end of the trace. Whatever
 * the result, *batch is still the caller's to free. Lost trace is no error: see etm_get_account.
 */
int etm_next(struct etm_recording *recording, struct etm_batch **batch);

/* NULL is allowed. */
void etm_batch_free(struct etm_batch *batch);

/* ---- Code. Each gives ETM_NONE if it finds nothing, as for a binary of ETM_NO_INDEX. ---- */

/*
 * What a thread had at an address. A moment orders what happened in one recording: take it from a
 * run, a thread or a mapping. 0 is before all others, and UINT64_MAX after.
 */
int etm_locate(struct etm_recording *recording, uint32_t thread, uint64_t moment, uint64_t address,
	       struct etm_location *location);

struct etm_symbol {
	const char *name;      /* demangled, unless --no-demangle */
	uint64_t offset, size; /* in the binary */
};

int etm_find_symbol(struct etm_recording *recording, uint32_t binary, uint64_t offset,
		    struct etm_symbol *symbol);

struct etm_line {
	const char *path;
	uint64_t number;
};

int etm_find_line(struct etm_recording *recording, uint32_t binary, uint64_t offset,
		  struct etm_line *line);

struct etm_bytes {
	const uint8_t *data;
	size_t size;
};

/* The code from the offset on, as far as it is contiguous. */
int etm_find_bytes(struct etm_recording *recording, uint32_t binary, uint64_t offset,
		   struct etm_bytes *bytes);

/* ---- Lists. Indexes count from 0, and each gives ETM_NONE past the last. ---- */

/* A file, the kernel, a module, or code in memory. Several may have one name. */
struct etm_binary {
	const char *name;     /* perf's dso */
	const char *file;     /* from which its code is read, or NULL */
	const char *build_id; /* in hexadecimal, or NULL */
	const char *problem;  /* why its code cannot be read, and the remedy; or NULL */
};

int etm_get_binary(struct etm_recording *recording, uint32_t index, struct etm_binary *binary);

/*
 * A thread under one name and in one address space: an exec or a new name starts another.
 * Those that only the trace mentions join the end of the list as they are met.
 */
struct etm_thread {
	const char *name;
	uint64_t since; /* a moment */
	int32_t pid, tid;
};

int etm_get_thread(struct etm_recording *recording, uint32_t index, struct etm_thread *thread);

/* Code that was mapped, with what each process had from its parent. */
struct etm_mapping {
	uint64_t start, end;   /* end is the first address past it */
	uint64_t offset;       /* of start, in the binary */
	uint64_t since, until; /* moments. It ends when it is replaced, or with its process. */
	uint32_t binary;
	int32_t pid; /* -1 for the kernel */
};

int etm_get_mapping(struct etm_recording *recording, uint32_t index, struct etm_mapping *mapping);

/* The name of a recorded event, as perf prints it: "cycles:u". */
int etm_get_event(struct etm_recording *recording, uint32_t index, const char **name);

/* ---- What was lost, of all that was decoded since the last start. Filters do not apply. ---- */

/* Once etm_next has given ETM_NONE, decoded, padding and lost add up to total. */
struct etm_account {
	uint64_t total_bytes, decoded_bytes, padding_bytes, lost_bytes;
	uint64_t unsaved_bytes; /* traced, but not in the recording, nor in total */
	uint64_t instructions;
	uint64_t uncertain_instructions; /* those whose thread is not certain */
	uint64_t cut_short; /* 1 if the recording ends early or is damaged: a note says where */
};

int etm_get_account(struct etm_recording *recording, struct etm_account *account);

/* One cause in one binary. Those that cost most bytes come first. */
struct etm_loss {
	const char *name;    /* as in `etmdecode info --json`: "binary_not_found" */
	const char *message; /* the cause and the remedy */
	uint64_t bytes;      /* may be 0: an overflow loses trace that was never written */
	uint64_t count;      /* how often it happened */
	uint64_t address;    /* the lowest at which it did, or 0 */
	uint32_t binary;     /* at fault, or ETM_NO_INDEX */
	uint32_t code;       /* from 1; one for each name, as in `etmdecode script --itrace=e` */
};

int etm_get_loss(struct etm_recording *recording, uint32_t index, struct etm_loss *loss);

/* The warnings that the command would print. Index 0 takes a new look at the list. */
int etm_get_note(struct etm_recording *recording, uint32_t index, const char **note);

#ifdef __cplusplus
}
#endif

#endif
