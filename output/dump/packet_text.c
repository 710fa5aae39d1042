#include "output/dump/packet_text.h"

#include <inttypes.h>

static const char *const names[] = {
    [PACKET_MALFORMED] = "malformed",
    [PACKET_INCOMPLETE] = "incomplete",
    [PACKET_ASYNC] = "a-sync",
    [PACKET_TRACE_INFO] = "trace-info",
    [PACKET_TRACE_ON] = "trace-on",
    [PACKET_OVERFLOW] = "overflow",
    [PACKET_DISCARD] = "discard",
    [PACKET_ATOMS] = "atoms",
    [PACKET_ADDRESS] = "address",
    [PACKET_CONTEXT] = "context",
    [PACKET_EXCEPTION] = "exception",
    [PACKET_EXCEPTION_RETURN] = "exception-return",
    [PACKET_SOURCE_ADDRESS] = "source-address",
    [PACKET_Q] = "q",
    [PACKET_TIMESTAMP] = "timestamp",
    [PACKET_TIMESTAMP_MARKER] = "timestamp-marker",
    [PACKET_CYCLE_COUNT] = "cycles",
    [PACKET_EVENT] = "event",
    [PACKET_INSTRUMENTATION] = "instrumentation",
    [PACKET_IGNORE] = "ignore",
    [PACKET_COMMIT] = "commit",
    [PACKET_CANCEL] = "cancel-or-mispredict",
    [PACKET_TRANSACTION] = "transaction",
    [PACKET_DATA_OR_CONDITION] = "data-or-condition",
};

static void add_value(uint64_t value, struct text *out)
{
	text_string(out, " 0x");
	text_hex(out, value, 0);
}

static void add_context(const struct packet_context *context, struct text *out)
{
	text_printf(out, " el%u %s %s", context->exception_level,
		    context->aarch64 ? "aarch64" : "aarch32",
		    context->non_secure ? "non-secure" : "secure");
	if (context->has_context_id)
		text_printf(out, " cid=0x%" PRIx32, context->context_id);
	if (context->has_vmid)
		text_printf(out, " vmid=0x%" PRIx32, context->vmid);
}

void packet_text_add(const struct packet_parser *parser, const struct packet *packet,
		     struct text *out)
{
	text_string(out, names[packet->kind]);
	switch (packet->kind) {
	case PACKET_ATOMS:
		text_char(out, ' ');
		for (unsigned i = 0; i < (packet->value & 0xff); i++)
			text_char(out, packet->value >> (8 + i) & 1 ? 'E' : 'N');
		break;
	case PACKET_TIMESTAMP:
		add_value(parser->timestamp, out);
		break;
	case PACKET_TRACE_INFO:
		if (parser->cycle_threshold)
			text_printf(out, " threshold=%" PRIu32, parser->cycle_threshold);
		break;
	case PACKET_EXCEPTION:
	case PACKET_EVENT:
	case PACKET_INSTRUMENTATION:
		add_value(packet->value, out);
		break;
	default:
		if (packet->has_address)
			add_value(parser->addresses[0], out);
		if (packet->has_context)
			add_context(&parser->context, out);
		if (packet->has_count)
			text_printf(out, " count=%" PRIu64, packet->value);
	}
}
