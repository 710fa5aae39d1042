#include "decoder/protocol/packet.h"

#include "base/memory.h"
#include "decoder/protocol/registers.h"

#define ATOMS(count, bits) ((uint32_t)(bits) << 8 | (count))
#define TAKEN(count) ((UINT32_C(1) << (count)) - 1)
#define FORMAT_6(n, last) ATOMS((n) + 4, TAKEN((n) + 3 + (last)))
#define SEVEN(n, last)                                                                             \
	FORMAT_6(n, last), FORMAT_6((n) + 1, last), FORMAT_6((n) + 2, last),                       \
	    FORMAT_6((n) + 3, last), FORMAT_6((n) + 4, last), FORMAT_6((n) + 5, last),             \
	    FORMAT_6((n) + 6, last)

/* clang-format off */
const uint32_t packet_atoms[64] = {
	SEVEN(0, 1), SEVEN(7, 1), SEVEN(14, 1),                     /* 0xc0: format 6, last E */
	ATOMS(5, 0x00), ATOMS(5, 0x0a), ATOMS(5, 0x15),             /* 0xd5: format 5 */
	ATOMS(2, 0), ATOMS(2, 1), ATOMS(2, 2), ATOMS(2, 3),         /* 0xd8: format 2 */
	ATOMS(4, 0xe), ATOMS(4, 0x0), ATOMS(4, 0xa), ATOMS(4, 0x5), /* 0xdc: format 4 */
	SEVEN(0, 0), SEVEN(7, 0), SEVEN(14, 0),                     /* 0xe0: format 6, last N */
	ATOMS(5, 0x1e),                                             /* 0xf5: format 5 */
	ATOMS(1, 0), ATOMS(1, 1),                                   /* 0xf6: format 1 */
	ATOMS(3, 0), ATOMS(3, 1), ATOMS(3, 2), ATOMS(3, 3),         /* 0xf8: format 3 */
	ATOMS(3, 4), ATOMS(3, 5), ATOMS(3, 6), ATOMS(3, 7),
};
/* clang-format on */

enum address_form {
	NO_ADDRESS,
	EXACT_MATCH,
	SHORT_IS0,
	SHORT_IS1,
	LONG_32_IS0,
	LONG_32_IS1,
	LONG_64_IS0,
	LONG_64_IS1,
};

/* A packet's payload is its address, its context, then its count: whichever it has. */
struct header {
	uint8_t kind;    /* enum packet_kind */
	uint8_t address; /* enum address_form */
	bool context, count, ete_only;
};

#define TWO(at, ...) [at] = {__VA_ARGS__}, [(at) + 1] = {__VA_ARGS__}
#define THREE(at, ...) TWO(at, __VA_ARGS__), [(at) + 2] = {__VA_ARGS__}
#define FOUR(at, ...) TWO(at, __VA_ARGS__), TWO((at) + 2, __VA_ARGS__)
#define EIGHT(at, ...) FOUR(at, __VA_ARGS__), FOUR((at) + 4, __VA_ARGS__)
#define SIXTEEN(at, ...) EIGHT(at, __VA_ARGS__), EIGHT((at) + 8, __VA_ARGS__)

static const struct header headers[PACKET_FIRST_ATOM_HEADER] = {
    [0x00] = {.kind = PACKET_ASYNC}, /* any extension packet */
    [0x01] = {.kind = PACKET_TRACE_INFO},
    TWO(0x02, .kind = PACKET_TIMESTAMP),
    [0x04] = {.kind = PACKET_TRACE_ON},
    [0x06] = {.kind = PACKET_EXCEPTION},
    [0x07] = {.kind = PACKET_EXCEPTION_RETURN},
    [0x09] = {.kind = PACKET_INSTRUMENTATION, .ete_only = true},
    TWO(0x0a, .kind = PACKET_TRANSACTION, .ete_only = true),
    FOUR(0x0c, .kind = PACKET_CYCLE_COUNT),
    SIXTEEN(0x10, .kind = PACKET_CYCLE_COUNT),
    EIGHT(0x20, .kind = PACKET_DATA_OR_CONDITION),
    FOUR(0x28, .kind = PACKET_DATA_OR_CONDITION),
    [0x2c] = {.kind = PACKET_DATA_OR_CONDITION},
    [0x2d] = {.kind = PACKET_COMMIT, .count = true},
    TWO(0x2e, .kind = PACKET_CANCEL, .count = true),
    SIXTEEN(0x30, .kind = PACKET_CANCEL),
    SIXTEEN(0x40, .kind = PACKET_DATA_OR_CONDITION),
    SIXTEEN(0x50, .kind = PACKET_DATA_OR_CONDITION),
    EIGHT(0x68, .kind = PACKET_DATA_OR_CONDITION),
    SIXTEEN(0x70, .kind = PACKET_EVENT), /* with no bits, Ignore */
    [0x80] = {.kind = PACKET_CONTEXT},
    [0x81] = {.kind = PACKET_CONTEXT, .context = true},
    [0x82] = {.kind = PACKET_ADDRESS, .address = LONG_32_IS0, .context = true},
    [0x83] = {.kind = PACKET_ADDRESS, .address = LONG_32_IS1, .context = true},
    [0x85] = {.kind = PACKET_ADDRESS, .address = LONG_64_IS0, .context = true},
    [0x86] = {.kind = PACKET_ADDRESS, .address = LONG_64_IS1, .context = true},
    [0x88] = {.kind = PACKET_TIMESTAMP_MARKER},
    THREE(0x90, .kind = PACKET_ADDRESS, .address = EXACT_MATCH),
    [0x95] = {.kind = PACKET_ADDRESS, .address = SHORT_IS0},
    [0x96] = {.kind = PACKET_ADDRESS, .address = SHORT_IS1},
    [0x9a] = {.kind = PACKET_ADDRESS, .address = LONG_32_IS0},
    [0x9b] = {.kind = PACKET_ADDRESS, .address = LONG_32_IS1},
    [0x9d] = {.kind = PACKET_ADDRESS, .address = LONG_64_IS0},
    [0x9e] = {.kind = PACKET_ADDRESS, .address = LONG_64_IS1},
    THREE(0xa0, .kind = PACKET_Q, .address = EXACT_MATCH, .count = true),
    [0xa5] = {.kind = PACKET_Q, .address = SHORT_IS0, .count = true},
    [0xa6] = {.kind = PACKET_Q, .address = SHORT_IS1, .count = true},
    [0xaa] = {.kind = PACKET_Q, .address = LONG_32_IS0, .count = true},
    [0xab] = {.kind = PACKET_Q, .address = LONG_32_IS1, .count = true},
    [0xac] = {.kind = PACKET_Q, .count = true},
    [0xaf] = {.kind = PACKET_Q},
    THREE(0xb0, .kind = PACKET_SOURCE_ADDRESS, .address = EXACT_MATCH, .ete_only = true),
    [0xb4] = {.kind = PACKET_SOURCE_ADDRESS, .address = SHORT_IS0, .ete_only = true},
    [0xb5] = {.kind = PACKET_SOURCE_ADDRESS, .address = SHORT_IS1, .ete_only = true},
    [0xb6] = {.kind = PACKET_SOURCE_ADDRESS, .address = LONG_32_IS0, .ete_only = true},
    [0xb7] = {.kind = PACKET_SOURCE_ADDRESS, .address = LONG_32_IS1, .ete_only = true},
    [0xb8] = {.kind = PACKET_SOURCE_ADDRESS, .address = LONG_64_IS0, .ete_only = true},
    [0xb9] = {.kind = PACKET_SOURCE_ADDRESS, .address = LONG_64_IS1, .ete_only = true},
};

static uint64_t replace_bits(uint64_t old, uint64_t bits, unsigned shift, unsigned width)
{
	uint64_t mask = (width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX) << shift;
	return (old & ~mask) | (bits << shift & mask);
}

/* Seven bits to a byte, in five bytes at most. */
static uint32_t read_count(struct cursor *in)
{
	uint32_t count = 0;
	for (unsigned shift = 0; shift < 35; shift += 7) {
		uint8_t byte = cursor_u8(in);
		count |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return count;
}

static void read_address(struct packet_parser *parser, struct cursor *in, enum address_form form,
			 uint8_t header)
{
	if (form == EXACT_MATCH) {
		packet_push_address(parser, parser->addresses[header & 3]);
		return;
	}
	unsigned shift = form == SHORT_IS0 || form == LONG_32_IS0 || form == LONG_64_IS0 ? 2 : 1;
	uint8_t first = cursor_u8(in);
	uint64_t address =
	    replace_bits(parser->addresses[0], (first & 0x7fU) << shift, 0, 7 + shift);
	if (form >= LONG_32_IS0) {
		unsigned rest = form >= LONG_64_IS0 ? 6 : 2;
		address = replace_bits(address, cursor_u8(in), 7 + shift, 9 - shift);
		address = replace_bits(address, cursor_number(in, rest), 16, 8 * rest);
	} else if (first & 0x80) {
		address = replace_bits(address, cursor_u8(in), 7 + shift, 8);
	}
	packet_push_address(parser, address);
}

static void read_context(struct packet_parser *parser, struct cursor *in)
{
	struct packet_context *context = &parser->context;
	uint8_t info = cursor_u8(in);
	context->known = true;
	context->exception_level = info & 3;
	context->aarch64 = info & 0x10;
	context->non_secure = info & 0x20;
	if (info & 0x40) {
		context->has_vmid = true;
		context->vmid = (uint32_t)cursor_number(in, parser->vmid_size);
	}
	if (info & 0x80) {
		context->has_context_id = true;
		context->context_id = (uint32_t)cursor_number(in, parser->context_id_size);
	}
}

static enum packet_kind read_extension(struct cursor *in)
{
	uint8_t subtype = cursor_u8(in);
	if (subtype)
		return subtype == 3   ? PACKET_DISCARD
		       : subtype == 5 ? PACKET_OVERFLOW
				      : PACKET_MALFORMED;
	for (int i = 2; i < PACKET_ASYNC_SIZE - 1; i++)
		if (cursor_u8(in))
			return PACKET_MALFORMED;
	return cursor_u8(in) == 0x80 ? PACKET_ASYNC : PACKET_MALFORMED;
}

static void read_trace_info(struct packet_parser *parser, struct cursor *in)
{
	enum {
		CYCT_SECTION = 3,
		SECTIONS = 5
	};
	memset(parser->addresses, 0, sizeof parser->addresses);
	parser->timestamp = 0;
	parser->cycle_threshold = 0;
	uint32_t present = read_count(in);
	for (unsigned section = 0; section < SECTIONS; section++) {
		uint32_t value = present >> section & 1 ? read_count(in) : 0;
		if (section == CYCT_SECTION)
			parser->cycle_threshold = value;
	}
}

static void read_timestamp(struct packet_parser *parser, struct cursor *in, uint8_t header)
{
	uint64_t bits = 0;
	unsigned width = 0;
	for (bool more = true; more;) {
		uint8_t byte = cursor_u8(in);
		bool ninth = width == 56;
		bits |= (uint64_t)(ninth ? byte : byte & 0x7f) << width;
		width += ninth ? 8 : 7;
		more = !ninth && byte >= 0x80;
	}
	parser->timestamp = replace_bits(parser->timestamp, bits, 0, width);
	if (header & 1) /* places the stamp within the cycles that the next count covers */
		read_count(in);
}

static void read_cycle_count(const struct packet_parser *parser, struct cursor *in, uint8_t header,
			     struct packet *packet)
{
	packet->has_count = header != 0x0f;
	if (header >= 0x10) {
		packet->value = header & 3;
	} else if (header <= 0x0d) {
		packet->value = cursor_u8(in) & 0xf;
	} else {
		if (parser->cycle_counts_commit)
			read_count(in);
		if (packet->has_count)
			packet->value = read_count(in);
	}
	packet->value += parser->cycle_threshold;
}

static void read_exception(const struct packet_parser *parser, struct cursor *in,
			   struct packet *packet)
{
	enum {
		PE_RESET = 0,
		TRANSACTION_FAILURE = 0x18
	};
	uint8_t info = cursor_u8(in);
	packet->value = info >> 1 & 0x1f;
	if (info & 0x80)
		packet->value |= (cursor_u8(in) & 0x1fU) << 5;
	packet->exception_address = info & 0x40 ? EXCEPTION_AT_BRANCH_TARGET
				    : info & 1  ? EXCEPTION_RETURNS_TO_ADDRESS
						: EXCEPTION_HAS_NO_ADDRESS;
	if (parser->ete && packet->value == PE_RESET)
		packet->exception_address = EXCEPTION_HAS_NO_ADDRESS;
	if (parser->ete && packet->value == TRANSACTION_FAILURE)
		packet->kind = PACKET_TRANSACTION;
}

static void read_payload(struct packet_parser *parser, struct cursor *in, uint8_t header,
			 struct packet *packet)
{
	switch (packet->kind) {
	case PACKET_ASYNC:
		packet->kind = read_extension(in);
		break;
	case PACKET_TRACE_INFO:
		read_trace_info(parser, in);
		break;
	case PACKET_TIMESTAMP:
		read_timestamp(parser, in, header);
		break;
	case PACKET_CYCLE_COUNT:
		read_cycle_count(parser, in, header, packet);
		break;
	case PACKET_EXCEPTION:
		read_exception(parser, in, packet);
		break;
	case PACKET_INSTRUMENTATION:
		cursor_skip(in, 1);
		packet->value = cursor_u64(in);
		break;
	case PACKET_EVENT:
		packet->value = header & 0xf;
		packet->kind = packet->value ? PACKET_EVENT : PACKET_IGNORE;
		break;
	default:
		if (packet->has_address)
			read_address(parser, in, headers[header].address, header);
		if (packet->has_context)
			read_context(parser, in);
		if (packet->has_count)
			packet->value = read_count(in);
	}
}

struct packet packet_parse(struct packet_parser *parser, struct bytes bytes)
{
	struct cursor in = cursor_over(bytes, 0);
	uint8_t byte = cursor_u8(&in);
	if (byte >= PACKET_FIRST_ATOM_HEADER)
		return (struct packet){.kind = PACKET_ATOMS,
				       .size = 1,
				       .value = packet_atoms[byte - PACKET_FIRST_ATOM_HEADER]};

	const struct header *header = &headers[byte];
	struct packet packet = {.kind = header->kind,
				.has_address = header->address != NO_ADDRESS,
				.has_context = header->context,
				.has_count = header->count};
	if (parser->ete ? packet.kind == PACKET_EXCEPTION_RETURN : header->ete_only)
		return (struct packet){.kind = PACKET_MALFORMED, .size = 1};

	struct packet_parser before = *parser;
	read_payload(parser, &in, byte, &packet);
	if (!cursor_ok(&in)) {
		*parser = before;
		return (struct packet){.kind = PACKET_INCOMPLETE, .size = bytes.size};
	}
	/* Member by member: a wide copy of narrow stores stalled for half of the parser's time. */
	return (struct packet){
	    packet.kind,        packet.kind == PACKET_MALFORMED ? 1 : bytes.size - in.left,
	    packet.has_address, packet.has_context,
	    packet.has_count,   packet.exception_address,
	    packet.value};
}

struct packet_parser packet_parser_for(const struct trace_unit *unit)
{
	bool commit_optimized = (unit->idr0 & TRCIDR0_COMMOPT) && (unit->idr0 & TRCIDR0_TRCCCI);
	return (struct packet_parser){
	    .context_id_size = (uint8_t)MIN(register_field(unit->idr2, TRCIDR2_CIDSIZE), 4),
	    .vmid_size = (uint8_t)MIN(register_field(unit->idr2, TRCIDR2_VMIDSIZE), 4),
	    .ete = unit->protocol == PROTOCOL_ETE,
	    .cycle_counts_commit = !commit_optimized,
	};
}

size_t packet_find_async(struct bytes bytes, size_t async_size)
{
	static const uint8_t async[PACKET_ASYNC_SIZE] = {[PACKET_ASYNC_SIZE - 1] = 0x80};
	const uint8_t *found = bytes.size ? memmem(bytes.data, bytes.size,
						   async + sizeof async - async_size, async_size)
					  : NULL;
	return found ? (size_t)(found - bytes.data) : bytes.size;
}

int packet_tid(const struct packet_context *context, enum tid_source source)
{
	if (source == TID_IN_CONTEXTID && context->has_context_id)
		return (int)(context->context_id & INT32_MAX);
	if (source == TID_IN_VMID && context->has_vmid)
		return (int)(context->vmid & INT32_MAX);
	return -1;
}
