/* The same bytes as frames, as packets, and as the trace of a recording. */
#include "base/memory.h"
#include "decoder/protocol/deformatter.h"
#include "decoder/protocol/packet.h"
#include "scene.h"

/* Reading an ID's bytes, in steps of any size, gives as many as the census counted. */
static void check_frames(struct bytes frames, size_t step)
{
	struct frame_counts census;
	deformatter_count(frames, &census);
	scene_require(census.start <= census.size && census.size <= frames.size);
	struct bytes counted = {frames.data + census.start, census.size - census.start};
	uint8_t *out = memory_resize(NULL, step + 2 * (size_t)FRAME_SIZE, 1);
	for (size_t i = 0; i < MIN(census.id_count, 4); i++) {
		uint8_t id = census.ids[i];
		if (!frame_id_is_source(id))
			continue;
		struct deformatter reader = deformatter_open(counted, id);
		uint64_t total = 0;
		for (size_t size; (size = deformatter_read(&reader, out, step));)
			total += size;
		scene_require(total == census.bytes[id]);
	}
	free(out);
}

/* Packets tile the bytes, and only the last can be incomplete. */
static void check_packets(struct bytes trace, uint8_t choice)
{
	struct packet_parser parser = packet_parser_for(&(struct trace_unit){
	    .protocol = choice & 1 ? PROTOCOL_ETE : PROTOCOL_ETMV4,
	    .idr0 = choice & 2 ? 0x28000ea1 : 0x08000ea1,
	    .idr2 = choice & 4 ? 0x1088 : 0x488,
	});
	uint8_t *padded = memory_zeroed(trace.size + PACKET_LONGEST, 1);
	memcpy(padded, trace.data, trace.size);
	for (struct bytes left = {padded, trace.size}; left.size;) {
		struct packet packet = packet_parse(&parser, left);
		scene_require(packet.size && packet.size <= MIN(left.size, PACKET_LONGEST));
		scene_require(packet.kind != PACKET_INCOMPLETE || packet.size == left.size);
		left = (struct bytes){left.data + packet.size, left.size - packet.size};
	}
	free(padded);
	scene_require(packet_find_async(trace, PACKET_ASYNC_SIZE) <= trace.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	struct bytes trace = {data + 1, size - 1};
	check_frames(trace, data[0] + 1U);
	check_packets(trace, data[0]);

	/* Bad trace is loss to report, and no reason to fail. */
	scene_require(scene_play_with(data[0], trace) == STATUS_DONE);
	return 0;
}
