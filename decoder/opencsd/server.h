/*
 * The process in which OpenCSD runs; only server_run and server_report_crash are for the parent to
 * name. It is a fork of a program with threads, so it uses nothing of that program's that locks or
 * allocates, and asks the parent for code.
 */
#ifndef DECODER_OPENCSD_SERVER_H
#define DECODER_OPENCSD_SERVER_H

#include "decoder/opencsd/library.h"
#include "decoder/opencsd/messages.h"

void server_run(void);
void server_report_crash(void);

/* server_output.c: elements wait in a buffer, so that the parent takes many at once. */
void server_put(const struct element *, size_t count);

/* Sends the buffer, and then this. */
void server_send(struct element);

/* Ends the process, with ELEMENT_DONE. */
_Noreturn void server_fail(enum outcome);

/* Where the packet starts that the library is at. */
extern uint32_t server_index;

/* server_code.c: up to `wanted` bytes of code, from a cache or else from the parent. */
uint32_t server_read_code(uint64_t view, uint64_t address, uint32_t wanted, uint8_t *out);

enum packet_class {
	CLASS_OTHER,
	CLASS_ATOMS,
	CLASS_BAD,
};

/* server_monitor.c: what the library's elements leave out, noted from its packets. */
struct monitor {
	const struct trace_unit *unit;
	enum packet_class class; /* of the packet that the library is at */
	unsigned atoms;          /* in that packet, and not yet in a range */

	uint64_t given_address;   /* of a packet that nothing has run from yet, or 0 */
	uint64_t left_at;         /* the given_address at which tracing stopped, or 0 */
	uint64_t last_address;    /* ETMv3: that of the packet before an exception */
	uint64_t branch_address;  /* ETMv3: the newest that a packet gave */
	uint64_t return_address;  /* ETMv4: of the exception that it is walking up to, or 0 */
	bool return_address_due;  /* ETMv4 */
	bool target_due;          /* ETMv4: of an indirect branch */
	bool may_pop;             /* ETMv4: the same, with the return stack on */
	bool must_pop;            /* and the trace has gone on without it */
	bool after_return;        /* ETMv4: from an exception, with no address since */
	bool is_exception_return; /* the packet says so of the last branch */
	bool may_cancel;          /* ETMv3: no address has come since the last atom */
	bool cancels;             /* ETMv3: the packet says that the last instruction did not run */

	/* ETMv4: an exception that is put off until after its address. */
	bool postponed;
	unsigned injections; /* how many stand-in packets are due */
	uint32_t exception_index, exception_type;
};

/* Sees a packet before the decoder, in the library's struct for the protocol. It may change it. */
void monitor_packet(struct monitor *, void *packet);

/* How many bytes the library may take at once, so that injections come at the right place. */
size_t monitor_step(const struct monitor *, struct bytes trace, size_t at);

/* The packet to inject; monitor_packet turns it into another. */
extern const uint8_t monitor_stand_in;

/* server_elements.c: from the library's elements to ours. */
struct translator {
	struct monitor monitor;
	enum tid_source tid_source;
	int tid;
	uint8_t exception_level;
	uint64_t return_address; /* as the parent last heard it */

	/*
	 * A range that a later packet may correct, and what came after it: an M-profile branch may
	 * prove an exception return, and ETMv3 may cancel any instruction.
	 */
	struct element held[8];
	size_t held_count;
};

void translate_packet(struct translator *, void *packet);

/* False if the context has changed, so that the library must pause. */
bool translate_element(struct translator *, uint32_t index, const ocsd_generic_trace_elem *);

/* Puts out what is held back. */
void translate_flush(struct translator *);

#endif
