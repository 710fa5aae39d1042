/* What passes between the program (the client) and OpenCSD's process (the server). */
#ifndef DECODER_OPENCSD_MESSAGES_H
#define DECODER_OPENCSD_MESSAGES_H

#include "base/memory.h"
#include "decoder/run.h"

enum {
	REQUEST_MOST_TRACE = 8 << 10,
	CODE_PAGE = 16 << 10,
	CODE_MOST = CODE_PAGE + 4, /* an instruction may start in the page and end past it */
	LISTED_MOST_BYTES = 1 << 10,
	LISTED_MOST_WORDS = 1 << 10,
};

enum request_type {
	REQUEST_DECODER, /* these two drop what was open; a struct setup follows */
	REQUEST_LISTER,
	REQUEST_TRACE, /* also resumes after a pause */
	REQUEST_END,
};

/* `size` bytes follow it. Elements answer it, of which ELEMENT_DONE is the last. */
struct request {
	uint64_t view;  /* names the code, which stays the same but for spans that are fleeting */
	uint64_t epoch; /* changes whenever those may have */
	uint32_t index; /* the low bits of the first byte's position */
	uint16_t size;
	uint16_t type;
};

struct setup {
	struct trace_unit unit;
	enum tid_source tid_source;
};

/* The answer to ELEMENT_NEEDS_CODE. `size` bytes follow. If none do, no code lies up to `last`. */
struct code_span {
	uint64_t address, last;
	uint32_t size;
	uint32_t is_fleeting; /* a kernel site that is patched while the trace runs */
};

/* OpenCSD's elements, in a form that is the same for all its versions and all protocols. */
enum element_type {
	ELEMENT_RANGE,           /* from address to end; count instructions */
	ELEMENT_CONTEXT,         /* count is the tid, detail the exception level */
	ELEMENT_TIMESTAMP,       /* in address */
	ELEMENT_MARKER,          /* of a timestamp */
	ELEMENT_CYCLES,          /* nothing but what any element can have */
	ELEMENT_UNKNOWN,         /* a newer library's */
	ELEMENT_EXCEPTION_AHEAD, /* it returns to end, or there is none; address was given before */
	ELEMENT_LAST_ADDRESS,    /* it was given, and then tracing stopped before anything ran */

	/* After these, the trace restates the address. */
	ELEMENT_NO_SYNC,
	ELEMENT_GAP,         /* detail is set after an overflow */
	ELEMENT_LOSS,        /* detail is the cause */
	ELEMENT_NO_CODE,     /* at address */
	ELEMENT_ADDRESS_DUE, /* atoms came where an address should have */
	ELEMENT_NO_RETURN,   /* the same, and the return stack was empty; an A-sync is awaited */
	ELEMENT_EXCEPTION, /* detail is its number; it returns to end, or else perhaps to address */

	/* From a lister: a packet of count bytes. Those follow, and its words, in `end` elements.
	 */
	ELEMENT_PACKET,

	ELEMENT_NEEDS_CODE, /* at address */
	ELEMENT_DONE,       /* count bytes were taken; detail is the outcome */
};

enum outcome {
	OUTCOME_OK,
	OUTCOME_PAUSED,    /* after a new context, for which the view may be another */
	OUTCOME_REJECTED,  /* a setup, or a packet; the decoder then awaits an A-sync */
	OUTCOME_NO_RETURN, /* the same, since PTM's return stack was empty */
	OUTCOME_CRASHED,   /* or hung, in the packet at index */
	OUTCOME_NO_MEMORY,
	OUTCOME_DISAPPEARED, /* with no word of where */
};

struct element {
	uint64_t address, end;
	uint32_t index; /* the low bits of its packet's position */
	uint32_t count, cycles;
	uint8_t type;   /* enum element_type */
	uint8_t detail; /* a range's enum waypoint_kind */
	uint8_t last_size;
	uint8_t isa : 2, taken : 1, conditional : 1;
};

/* How many elements' room that many bytes take. */
#define ELEMENTS_FOR(size) (((size) + sizeof(struct element) - 1) / sizeof(struct element))

enum {
	ELEMENTS_PER_SEND = 1 << 12, /* few wake-ups, and yet it fits a socket's buffer */
	ELEMENTS_PER_PACKET = 1 + ELEMENTS_FOR(LISTED_MOST_BYTES + LISTED_MOST_WORDS),
};

#endif
