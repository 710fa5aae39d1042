#include "output/dump/dump.h"

#include <inttypes.h>

#include "base/memory.h"
#include "decoder/opencsd/lister.h"
#include "decoder/protocol/alignment.h"
#include "decoder/protocol/deformatter.h"
#include "output/dump/packet_text.h"

enum {
	OFFSET_WIDTH = 10,
	BYTES_WIDTH = 3 * PACKET_ASYNC_SIZE,
	BATCH = 4096,
	REMEMBERED = 4 * BATCH, /* more than a batch, and any packet that began before it */
};

struct text *dump_begin_line(struct dump *dump, uint64_t offset)
{
	if (dump->failed || offset < dump->first || offset > dump->last)
		return NULL;
	struct text *line = &dump->line;
	text_add(line, dump->heading.data, dump->heading.size);
	dump->heading.size = 0;
	size_t start = line->size;
	text_string(line, "0x");
	text_hex(line, offset, 0);
	text_repeat(line, ' ', 1 + OFFSET_WIDTH - MIN(line->size - start, OFFSET_WIDTH));
	return line;
}

void dump_end_line(struct dump *dump)
{
	text_char(&dump->line, '\n');
	dump->failed =
	    !output_write(dump->output, dump->line.data, dump->line.size, &dump->failure);
	dump->line.size = 0;
}

static void add_byte(uint8_t byte, struct text *out)
{
	text_hex(out, byte >> 4, 0);
	text_hex(out, byte & 15, 0);
}

static void add_id(uint8_t id, struct text *out)
{
	text_string(out, id == FRAME_NO_ID ? "id=none" : "id=0x");
	if (id != FRAME_NO_ID)
		add_byte(id, out);
}

static void add_bytes(struct bytes bytes, struct text *out)
{
	for (size_t i = 0; i < bytes.size; i++) {
		text_char(out, ' ');
		add_byte(bytes.data[i], out);
	}
}

/* One trace ID's bytes, on their way to being packets. */
struct source {
	struct dump *dump;
	uint8_t id;
	struct opencsd_lister opencsd; /* open for ETMv3 and PTM */
	struct packet_parser parser;
	bool synced;
	uint64_t skipped, skipped_offset; /* since sync was lost */

	uint64_t position; /* of bytes[0], among the ID's bytes */
	size_t size;
	uint8_t bytes[BATCH + PACKET_LONGEST];
	uint64_t offsets[REMEMBERED]; /* by position */
};

static struct text *begin_packet(struct source *source, uint64_t offset, struct bytes bytes)
{
	struct text *line = dump_begin_line(source->dump, offset);
	if (line) {
		add_id(source->id, line);
		add_bytes(bytes, line);
		text_repeat(line, ' ', 2 + BYTES_WIDTH - MIN(3 * bytes.size, BYTES_WIDTH));
	}
	return line;
}

static void take_opencsd_packet(void *context, uint32_t position, struct bytes bytes,
				const char *words)
{
	struct source *source = context;
	struct text *line = begin_packet(source, source->offsets[position % REMEMBERED], bytes);
	if (line) {
		text_name(line, words);
		dump_end_line(source->dump);
	}
}

/* Gives how many bytes to pass over. */
static size_t seek_sync(struct source *source, struct bytes left, uint64_t offset, bool last)
{
	size_t size = packet_find_async(left, PACKET_ASYNC_SIZE);
	source->synced = size < left.size;
	if (!source->synced && !last)
		size -= PACKET_ASYNC_SIZE - 1;
	if (!source->skipped)
		source->skipped_offset = offset;
	source->skipped += size;
	if (!source->skipped || !(source->synced || last))
		return size;
	struct text *line = begin_packet(source, source->skipped_offset, (struct bytes){0});
	if (line) {
		text_printf(line, "not-synced bytes=%" PRIu64, source->skipped);
		dump_end_line(source->dump);
	}
	source->skipped = 0;
	return size;
}

static size_t list_packet(struct source *source, struct bytes left, uint64_t offset)
{
	struct packet packet = packet_parse(&source->parser, left);
	struct text *line = begin_packet(source, offset, (struct bytes){left.data, packet.size});
	if (line) {
		packet_text_add(&source->parser, &packet, line);
		dump_end_line(source->dump);
	}
	/* After these, the next packet's start is unknown. */
	source->synced = packet.kind != PACKET_MALFORMED && packet.kind != PACKET_DATA_OR_CONDITION;
	return packet.size;
}

static void drain(struct source *source, bool last)
{
	size_t at = 0;
	if (source->opencsd.pool) {
		at = source->size;
		opencsd_lister_feed(&source->opencsd, (uint32_t)source->position,
				    (struct bytes){source->bytes, at});
	}
	while (source->size - at > (last ? 0 : PACKET_LONGEST)) {
		struct bytes left = {source->bytes + at, source->size - at};
		uint64_t offset = source->offsets[(source->position + at) % REMEMBERED];
		at += source->synced ? list_packet(source, left, offset)
				     : seek_sync(source, left, offset, last);
	}
	source->position += at;
	source->size -= at;
	memmove(source->bytes, source->bytes + at, source->size);
}

static void put(struct source *source, uint8_t byte, uint64_t offset)
{
	source->offsets[(source->position + source->size) % REMEMBERED] = offset;
	source->bytes[source->size++] = byte;
	if (source->size == BATCH)
		drain(source, false);
}

/* Part of an AUX span in which no trace was lost. */
struct span_part {
	const struct aux_span *aux_span;
	struct bytes bytes;
	uint64_t offset;
};

static void put_part(struct source *source, struct span_part part)
{
	struct frame_parts parts = {.id = FRAME_NO_ID};
	for (size_t at = 0; at < part.bytes.size && !source->dump->failed; at += parts.size) {
		if (part.aux_span->raw) {
			parts.size = 1;
			put(source, part.bytes.data[at], part.offset + at);
			continue;
		}
		deformatter_split(part.bytes.data + at, &parts);
		for (size_t i = 0; i < parts.count; i++)
			if (parts.bytes[i].id == source->id)
				put(source, parts.bytes[i].value,
				    part.offset + at + parts.bytes[i].place);
	}
	drain(source, true);
}

static void list_packets(struct dump *dump, struct span_part part, uint8_t id, uint64_t size)
{
	const struct trace_unit *unit = recording_unit(dump->recording, part.aux_span, id);
	if (unit && part.aux_span->raw)
		id = unit->trace_id;
	else if (!frame_id_is_source(id))
		unit = NULL;
	if (dump->failed || !dump->wants(dump, part.aux_span, unit, id))
		return;
	if (!unit) {
		struct text *line = dump_begin_line(dump, part.offset);
		if (line) {
			add_id(id, line);
			text_printf(line, " no-trace-unit bytes=%" PRIu64, size);
			dump_end_line(dump);
		}
		return;
	}
	struct source *source = memory_resize(NULL, 1, sizeof *source);
	memset(source, 0, offsetof(struct source, offsets));
	source->dump = dump;
	source->id = id;
	source->parser = packet_parser_for(unit);
	source->opencsd =
	    (struct opencsd_lister){.unit = unit, .packet = take_opencsd_packet, .context = source};
	if (unit->protocol == PROTOCOL_ETMV3 || unit->protocol == PROTOCOL_PTM)
		dump->failed = !opencsd_lister_open(&source->opencsd, &dump->failure);
	put_part(source, part);
	if (source->opencsd.pool)
		opencsd_lister_close(&source->opencsd, (uint32_t)source->position);
	free(source);
}

static bool wants_frame(const struct dump *dump, const struct aux_span *aux_span,
			const struct frame_parts *parts)
{
	for (size_t i = 0; i < parts->count; i++) {
		uint8_t id = parts->bytes[i].id;
		if (dump->wants(dump, aux_span, recording_unit(dump->recording, aux_span, id), id))
			return true;
	}
	return !parts->count && dump->wants(dump, aux_span, NULL, FRAME_NO_ID);
}

static void list_frames(struct dump *dump, struct span_part part)
{
	struct frame_parts parts = {.id = FRAME_NO_ID};
	for (size_t at = 0; at < part.bytes.size && !dump->failed; at += parts.size) {
		deformatter_split(part.bytes.data + at, &parts);
		struct text *line = wants_frame(dump, part.aux_span, &parts)
					? dump_begin_line(dump, part.offset + at)
					: NULL;
		if (!line)
			continue;
		text_string(line, parts.size == FRAME_SIZE ? "frame" : "frame-sync");
		for (size_t i = 0; i < parts.count; i++) {
			if (!i || parts.bytes[i].id != parts.bytes[i - 1].id) {
				text_char(line, ' ');
				add_id(parts.bytes[i].id, line);
			}
			add_bytes((struct bytes){&parts.bytes[i].value, 1}, line);
		}
		dump_end_line(dump);
	}
}

/* Says what some bytes are that hold no frames, and passes them. */
static void pass(struct dump *dump, struct span_part *left, size_t size, const char *what)
{
	struct text *line = size ? dump_begin_line(dump, left->offset) : NULL;
	if (line) {
		text_printf(line, "%s bytes=%zu", what, size);
		dump_end_line(dump);
	}
	left->bytes = (struct bytes){left->bytes.data + size, left->bytes.size - size};
	left->offset += size;
}

void dump_aux_span(struct dump *dump, const struct aux_span *aux_span, uint64_t offset)
{
	struct span_part left = {aux_span, aux_span->bytes, offset};
	if (!left.bytes.size || offset > dump->last || offset + left.bytes.size <= dump->first)
		return;
	if (aux_span->raw) {
		if (dump->packets)
			list_packets(dump, left, 0, left.bytes.size);
		return;
	}
	if (aux_span->seek_alignment)
		pass(dump, &left, alignment_find(dump->recording, aux_span), "part-of-a-frame");
	while (left.bytes.size >= FRAME_SIZE) {
		struct frame_counts census;
		deformatter_count(left.bytes, &census);
		pass(dump, &left, census.start, "barrier");
		size_t size = census.size - census.start;
		struct span_part part = {aux_span, {left.bytes.data, size}, left.offset};
		if (dump->frames)
			list_frames(dump, part);
		for (size_t i = 0; dump->packets && i < census.id_count; i++)
			if (census.ids[i])
				list_packets(dump, part, census.ids[i],
					     census.bytes[census.ids[i]]);
		left.bytes = (struct bytes){left.bytes.data + size, left.bytes.size - size};
		left.offset += size;
	}
	pass(dump, &left, left.bytes.size, "part-of-a-frame");
}
