/*
 * At a wrong alignment, each frame's last byte passes for data, and a data byte gives the others
 * their bit 0. That breaks sync sequences and packets, and makes the bytes more varied.
 */
#include "decoder/protocol/alignment.h"

#include "base/vec.h"
#include "decoder/protocol/deformatter.h"
#include "decoder/protocol/packet.h"

enum {
	SAMPLE_SIZE = 32 << 10,
	AARCH32_SYNC_SIZE = 7,
};

struct fit {
	uint64_t syncs;    /* A-syncs with the packet that must follow */
	uint64_t faults;   /* malformed packets, and IDs that no source has */
	uint64_t sameness; /* pairs of equal bytes */
};

static void count_syncs(struct fit *fit, const struct trace_unit *unit, struct bytes trace)
{
	static const uint8_t etmv4[PACKET_ASYNC_SIZE + 1] = {[PACKET_ASYNC_SIZE - 1] = 0x80, 0x01};
	static const uint8_t aarch32[AARCH32_SYNC_SIZE] = {[AARCH32_SYNC_SIZE - 2] = 0x80, 0x08};
	struct bytes sync = unit->protocol >= PROTOCOL_ETMV4
				? (struct bytes){etmv4, sizeof etmv4}
				: (struct bytes){aarch32, sizeof aarch32};
	const uint8_t *end = trace.data + trace.size;
	for (const uint8_t *at = trace.data;
	     (at = memmem(at, (size_t)(end - at), sync.data, sync.size)); at += sync.size)
		fit->syncs++;
}

static void count_malformed(struct fit *fit, const struct trace_unit *unit, struct bytes trace)
{
	struct packet_parser parser = packet_parser_for(unit);
	for (size_t at = packet_find_async(trace, PACKET_ASYNC_SIZE); at < trace.size;) {
		struct packet packet =
		    packet_parse(&parser, (struct bytes){trace.data + at, trace.size - at});
		fit->faults += packet.kind == PACKET_MALFORMED;
		at += packet.size;
	}
}

static void count_sameness(struct fit *fit, struct bytes trace)
{
	uint32_t seen[UINT8_MAX + 1] = {0};
	for (size_t i = 0; i < trace.size; i++)
		fit->sameness += seen[trace.data[i]]++;
}

static struct fit try_lead(const struct recording *recording, const struct aux_span *aux_span,
			   size_t lead, uint8_t *scratch)
{
	struct bytes frames = {aux_span->bytes.data + lead,
			       MIN(aux_span->bytes.size - lead, SAMPLE_SIZE)};
	struct frame_counts counts;
	deformatter_count(frames, &counts);
	struct fit fit = {0};
	for (size_t i = 0; i < counts.id_count; i++) {
		uint8_t id = counts.ids[i];
		const struct trace_unit *unit =
		    frame_id_is_source(id) ? recording_unit(recording, aux_span, id) : NULL;
		fit.faults += !unit && frame_id_is_source(id);
		if (!unit)
			continue;
		struct deformatter reader = deformatter_open(frames, id);
		struct bytes trace = {scratch, deformatter_read(&reader, scratch, SAMPLE_SIZE)};
		count_syncs(&fit, unit, trace);
		count_sameness(&fit, trace);
		if (unit->protocol >= PROTOCOL_ETMV4)
			count_malformed(&fit, unit, trace);
	}
	return fit;
}

size_t alignment_find(const struct recording *recording, const struct aux_span *aux_span)
{
	size_t size = aux_span->bytes.size, best = 0;
	if (size < (size_t)2 * FRAME_SIZE)
		return 0;
	uint8_t *scratch = memory_zeroed(SAMPLE_SIZE + FRAME_SIZE + PACKET_LONGEST, 1);
	struct fit most = try_lead(recording, aux_span, 0, scratch);
	bool plainly_aligned = size % FRAME_SIZE == 0 && most.syncs && !most.faults;
	for (size_t lead = 1; !plainly_aligned && lead < FRAME_SIZE; lead++) {
		struct fit fit = try_lead(recording, aux_span, lead, scratch);
		int order = fit.syncs != most.syncs ? COMPARE(fit.syncs, most.syncs)
						    : COMPARE(most.faults, fit.faults);
		/* A dump mostly keeps one of its ends, so it takes more to move away from that. */
		bool was_at_end = !best || best == size % FRAME_SIZE;
		bool at_end = lead == size % FRAME_SIZE;
		if (!order)
			order = at_end != was_at_end ? COMPARE(at_end, was_at_end)
						     : COMPARE(fit.sameness, most.sameness);
		if (fit.syncs && order > 0) {
			most = fit;
			best = lead;
		}
	}
	free(scratch);
	return best;
}
