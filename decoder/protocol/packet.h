/* The packets of ETMv4 and ETE instruction trace (Arm IHI 0064, and ETE in the Arm ARM). */
#ifndef DECODER_PROTOCOL_PACKET_H
#define DECODER_PROTOCOL_PACKET_H

#include "perfio/trace.h"

enum {
	PACKET_ASYNC_SIZE = 12,
	PACKET_LONGEST = 32, /* the parser may read this far from a header, even past the end */
	PACKET_FIRST_ATOM_HEADER = 0xc0,
	PACKET_IGNORE_HEADER = 0x70,
};

enum packet_kind {
	PACKET_MALFORMED,  /* its size is 1 */
	PACKET_INCOMPLETE, /* its size is all that is left */
	PACKET_ASYNC,
	PACKET_TRACE_INFO,
	PACKET_TRACE_ON,
	PACKET_OVERFLOW,
	PACKET_DISCARD,
	PACKET_ATOMS,
	PACKET_ADDRESS, /* perhaps with a context */
	PACKET_CONTEXT,
	PACKET_EXCEPTION,
	PACKET_EXCEPTION_RETURN,
	PACKET_SOURCE_ADDRESS,
	PACKET_Q,
	PACKET_TIMESTAMP,
	PACKET_TIMESTAMP_MARKER,
	PACKET_CYCLE_COUNT,
	PACKET_EVENT,
	PACKET_INSTRUMENTATION,
	PACKET_IGNORE,
	PACKET_COMMIT,
	PACKET_CANCEL, /* and mispredict */
	PACKET_TRANSACTION,
	PACKET_DATA_OR_CONDITION, /* its size is 1: the payload is not parsed */
};

/* What follows an exception packet. */
enum exception_address {
	EXCEPTION_HAS_NO_ADDRESS,
	EXCEPTION_RETURNS_TO_ADDRESS,
	EXCEPTION_AT_BRANCH_TARGET, /* the return address is also the last branch's target */
};

struct packet {
	enum packet_kind kind;
	size_t size;
	bool has_address; /* it is in the parser's addresses[0] */
	bool has_context; /* it is in the parser's context */
	bool has_count;
	enum exception_address exception_address;
	uint64_t value; /* a count, an exception's number, an event's bits, or a payload */
};

struct packet_context {
	bool known, aarch64, non_secure, has_context_id, has_vmid;
	uint8_t exception_level;
	uint32_t context_id, vmid;
};

/* What later packets are compressed against. */
struct packet_parser {
	uint64_t addresses[3]; /* newest first */
	uint64_t timestamp;
	uint32_t cycle_threshold;
	struct packet_context context;

	uint8_t context_id_size, vmid_size;
	bool ete, cycle_counts_commit;
};

/* By header less PACKET_FIRST_ATOM_HEADER: the atoms, oldest in bit 0, then 8 bits of count. */
extern const uint32_t packet_atoms[64];

struct packet_parser packet_parser_for(const struct trace_unit *);

/* Parses the packet at the start of bytes. An incomplete one leaves the parser as it was. */
struct packet packet_parse(struct packet_parser *, struct bytes);

/* Where the first whole A-sync of that size starts, or bytes.size. */
size_t packet_find_async(struct bytes, size_t async_size);

/* The tid in the parser's context, or -1. */
int packet_tid(const struct packet_context *, enum tid_source);

static inline void packet_push_address(struct packet_parser *parser, uint64_t address)
{
	parser->addresses[2] = parser->addresses[1];
	parser->addresses[1] = parser->addresses[0];
	parser->addresses[0] = address;
}

/* Whether the packet says that instructions ran, or that an exception was taken. */
static inline bool packet_is_p0(enum packet_kind kind)
{
	return kind == PACKET_ATOMS || kind == PACKET_EXCEPTION || kind == PACKET_SOURCE_ADDRESS ||
	       kind == PACKET_Q;
}

/* Whether nothing after the packet can be trusted until the next A-sync. */
static inline bool packet_loses_sync(enum packet_kind kind)
{
	return kind == PACKET_MALFORMED || kind == PACKET_OVERFLOW || kind == PACKET_DISCARD ||
	       kind == PACKET_DATA_OR_CONDITION;
}

#endif
