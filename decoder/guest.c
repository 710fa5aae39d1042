#include "decoder/guest.h"

#include "decoder/protocol/packet.h"

enum {
	CHUNKS_READ = 8,
	BYTES_READ = 8192, /* of each; more than lie between two A-syncs */
};

/* A hypervisor that is apart from the kernel runs at addresses in the lower half. */
static bool has_kernel_at_el2(const struct trace_chunk *chunk)
{
	uint8_t start[BYTES_READ + 2 * FRAME_SIZE + PACKET_LONGEST] = {0};
	struct chunk_reader reader = chunk_open(chunk);
	struct cursor in =
	    cursor_over((struct bytes){start, chunk_read(&reader, start, BYTES_READ)}, 0);
	cursor_skip(&in, packet_find_async((struct bytes){in.at, in.left}, PACKET_ASYNC_SIZE));
	struct packet_parser parser = packet_parser_for(chunk->unit);
	while (in.left) {
		struct packet packet = packet_parse(&parser, (struct bytes){in.at, in.left});
		if (packet_loses_sync(packet.kind))
			return false;
		if (packet.has_address && packet.has_context &&
		    parser.context.exception_level == 2 && parser.addresses[0] >> 63)
			return true;
		cursor_skip(&in, packet.size);
	}
	return false;
}

/*
 * Only a kernel at EL2 has its thread IDs traced as VMIDs. Without thread IDs, the trace itself
 * tells: where it includes the kernel, it starts there, in the driver.
 */
bool guest_runs_at_el1(const struct plan *plan)
{
	const struct recording *recording = plan->recording;
	if (recording->tid_source != TID_NOT_TRACED || recording->arm_snapshot ||
	    !recording->trace_evsel || recording->trace_evsel->exclude_kernel)
		return recording->tid_source == TID_IN_VMID && !recording->arm_snapshot;
	for (size_t i = 0; i < MIN(plan->chunks.count, CHUNKS_READ); i++)
		if (plan->chunks.items[i].unit->protocol >= PROTOCOL_ETMV4 &&
		    has_kernel_at_el2(&plan->chunks.items[i]))
			return true;
	return false;
}
