#include "decoder/patching/atom_sequence.h"

#include "decoder/protocol/packet.h"

enum {
	READ_SIZE = 16 << 10,
	MOST_IN_PACKET = 24,
};

struct reader {
	struct sequence_sink *sink;
	enum tid_source tid_source;
	struct packet_parser parser;
	bool synced;
	bool open;                        /* `sequence` has a start */
	enum exception_address exception; /* whose address is due */
	uint64_t stamp;                   /* that came within the open sequence, or 0 */
	struct atom_sequence sequence;
	uint64_t atoms[ATOM_SEQUENCE_LONGEST / 64 + 2];
};

static void close_sequence(struct reader *reader, enum sequence_end end, uint64_t target)
{
	struct atom_sequence *sequence = &reader->sequence;
	bool says_something =
	    sequence->count || (end == SEQUENCE_AT_EXCEPTION && target != sequence->start);
	sequence->end = end;
	sequence->target = target;
	if (reader->open && says_something)
		reader->sink->sequence(reader->sink, sequence);
	reader->open = false;
	if (reader->stamp && reader->sink->timestamp)
		reader->sink->timestamp(reader->sink, reader->stamp);
	reader->stamp = 0;
}

static void take_address(struct reader *reader, uint64_t position)
{
	uint64_t address = reader->parser.addresses[0];
	close_sequence(reader,
		       reader->exception == EXCEPTION_RETURNS_TO_ADDRESS ? SEQUENCE_AT_EXCEPTION
									 : SEQUENCE_AT_ADDRESS,
		       address);
	reader->exception = EXCEPTION_HAS_NO_ADDRESS;
	const struct packet_context *context = &reader->parser.context;
	bool in_guest = reader->sink->skips_el1 && context->exception_level == 1;
	reader->open = context->aarch64 && !in_guest && address >= reader->sink->lowest;
	reader->sequence.start = address;
	reader->sequence.position = position;
	reader->sequence.count = 0;
	reader->atoms[0] = 0;
}

static void take_atoms(struct reader *reader, uint32_t entry)
{
	uint32_t count = reader->sequence.count;
	uint64_t *word = &reader->atoms[count / 64], atoms = entry >> 8;
	word[0] |= atoms << count % 64;
	word[1] = atoms >> 1 >> (63 - count % 64);
	reader->sequence.count += entry & 0xff;
	if (reader->sequence.count > ATOM_SEQUENCE_LONGEST - MOST_IN_PACKET)
		close_sequence(reader, SEQUENCE_CUT, 0);
}

static void take_packet(struct reader *reader, struct packet packet, uint64_t position)
{
	if (packet.kind == PACKET_ADDRESS) {
		take_address(reader, position);
	} else if (packet.kind == PACKET_TIMESTAMP) {
		reader->stamp = reader->parser.timestamp;
		if (!reader->open || !reader->sequence.count) {
			bool open = reader->open;
			close_sequence(reader, SEQUENCE_CUT, 0);
			reader->open = open;
		}
	} else if (packet.kind == PACKET_EXCEPTION && packet.exception_address) {
		reader->exception = packet.exception_address;
	} else if (packet_is_p0(packet.kind) || packet.kind == PACKET_TRACE_ON ||
		   packet.kind == PACKET_TRANSACTION || packet_loses_sync(packet.kind)) {
		close_sequence(reader, SEQUENCE_CUT, 0);
		reader->exception = EXCEPTION_HAS_NO_ADDRESS;
		reader->synced = !packet_loses_sync(packet.kind);
	}
	if (packet.has_context) {
		reader->sequence.tid = packet_tid(&reader->parser.context, reader->tid_source);
		reader->sequence.exception_level = reader->parser.context.exception_level;
	}
}

/* Gives how many bytes it used. `position` is that of the first. */
static size_t take_bytes(struct reader *reader, struct bytes bytes, uint64_t position)
{
	size_t at = 0;
	while (at < bytes.size) {
		struct bytes left = {bytes.data + at, bytes.size - at};
		if (!reader->synced) {
			size_t skipped = packet_find_async(left, PACKET_ASYNC_SIZE);
			reader->synced = skipped < left.size;
			if (!reader->synced)
				return bytes.size - MIN(left.size, PACKET_ASYNC_SIZE - 1);
			at += skipped;
		} else if (*left.data >= PACKET_FIRST_ATOM_HEADER) {
			if (reader->open)
				take_atoms(reader,
					   packet_atoms[*left.data - PACKET_FIRST_ATOM_HEADER]);
			at++;
		} else {
			struct packet packet = packet_parse(&reader->parser, left);
			if (packet.kind == PACKET_INCOMPLETE && left.size < PACKET_LONGEST)
				break;
			at += packet.size;
			take_packet(reader, packet, position + at);
		}
	}
	return at;
}

void atom_sequences_read(const struct plan *plan, const struct trace_chunk *chunk,
			 struct sequence_sink *sink)
{
	struct reader reader = {.sink = sink,
				.tid_source = plan->tid_source,
				.parser = packet_parser_for(chunk->unit),
				.sequence = {.atoms = reader.atoms, .tid = -1}};
	struct chunk_reader source = chunk_open(chunk);
	uint8_t buffer[READ_SIZE + 2 * FRAME_SIZE + 3 * PACKET_LONGEST];
	uint64_t position = 0;
	for (size_t left = 0, got = READ_SIZE; got >= READ_SIZE && !*sink->stop;) {
		got = chunk_read(&source, buffer + left, READ_SIZE);
		size_t used = take_bytes(&reader, (struct bytes){buffer, left + got}, position);
		left += got - used;
		memmove(buffer, buffer + used, left);
		position += used;
	}
	close_sequence(&reader, SEQUENCE_CUT, 0);
}
