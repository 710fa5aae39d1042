#include "decoder/protocol/sync_point.h"

#include "decoder/protocol/packet.h"
#include "decoder/protocol/registers.h"

static struct packet next_packet(struct packet_parser *parser, struct bytes bytes, size_t *at)
{
	struct packet packet =
	    packet_parse(parser, (struct bytes){bytes.data + *at, bytes.size - *at});
	*at += packet.size;
	return packet;
}

static bool ends_scan(enum packet_kind kind)
{
	return packet_loses_sync(kind) || kind == PACKET_INCOMPLETE;
}

/* The size of the sync point at the start of bytes, or 0 if it is none. */
static size_t sync_point_size(struct packet_parser *parser, const struct trace_unit *unit,
			      enum tid_source tid_source, struct bytes bytes)
{
	size_t at = PACKET_ASYNC_SIZE;
	if (next_packet(parser, bytes, &at).kind != PACKET_TRACE_INFO)
		return 0;
	bool has_address = false;
	while (!has_address || !parser->context.known) {
		enum packet_kind kind = next_packet(parser, bytes, &at).kind;
		/* Real units put an atom first, but a call there would be on the return stack. */
		bool harmless =
		    kind == PACKET_ATOMS && !has_address && !unit_has_return_stack(unit);
		if (ends_scan(kind) || kind == PACKET_ASYNC || kind == PACKET_TRACE_INFO ||
		    kind == PACKET_TRANSACTION || (packet_is_p0(kind) && !harmless))
			return 0;
		has_address = has_address || kind == PACKET_ADDRESS;
	}
	bool names_thread =
	    tid_source == TID_NOT_TRACED || packet_tid(&parser->context, tid_source) >= 0;
	return names_thread ? at : 0;
}

static uint64_t next_stamp(struct packet_parser *parser, struct bytes bytes, size_t at)
{
	for (;;) {
		enum packet_kind kind = next_packet(parser, bytes, &at).kind;
		if (kind == PACKET_TIMESTAMP)
			return parser->timestamp;
		if (ends_scan(kind))
			return 0;
	}
}

bool sync_point_find(const struct trace_unit *unit, enum tid_source tid_source, struct bytes bytes,
		     size_t from, struct sync_point *sync_point)
{
	for (size_t start = from; start + SYNC_POINT_LOOKAHEAD <= bytes.size;
	     start += PACKET_ASYNC_SIZE) {
		start += packet_find_async((struct bytes){bytes.data + start, bytes.size - start},
					   PACKET_ASYNC_SIZE);
		if (start + SYNC_POINT_LOOKAHEAD > bytes.size)
			break;
		struct bytes near = {bytes.data + start, SYNC_POINT_LOOKAHEAD};
		struct packet_parser parser = packet_parser_for(unit);
		size_t size = sync_point_size(&parser, unit, tid_source, near);
		if (size) {
			*sync_point = (struct sync_point){start, start + size,
							  next_stamp(&parser, near, size)};
			return true;
		}
	}
	return false;
}
