#include "encoder.h"

#include "base/memory.h"
#include "decoder/protocol/packet.h"

enum {
	ATOMS_LONGEST = 24
};

static void put(struct encoder *encoder, uint64_t byte)
{
	text_char(&encoder->out, (char)byte);
}

/* Writes one packet that holds the oldest atoms. */
static void put_atoms(struct encoder *encoder)
{
	unsigned header = 0, most = 0;
	for (unsigned i = 0; i < COUNT_OF(packet_atoms); i++) {
		unsigned count = packet_atoms[i] & 0xff;
		if (count > most && count <= encoder->atom_count &&
		    !((packet_atoms[i] >> 8 ^ encoder->atoms) & ((1U << count) - 1))) {
			header = PACKET_FIRST_ATOM_HEADER + i;
			most = count;
		}
	}
	put(encoder, header);
	encoder->atoms >>= most;
	encoder->atom_count -= most;
}

void encoder_atom(struct encoder *encoder, bool taken)
{
	encoder->atoms |= (uint32_t)taken << encoder->atom_count++;
	if (encoder->atom_count == ATOMS_LONGEST)
		put_atoms(encoder);
}

void encoder_flush(struct encoder *encoder)
{
	while (encoder->atom_count)
		put_atoms(encoder);
}

void encoder_byte(struct encoder *encoder, unsigned byte)
{
	encoder_flush(encoder);
	put(encoder, byte);
}

void encoder_sync(struct encoder *encoder)
{
	encoder_flush(encoder);
	text_repeat(&encoder->out, 0, PACKET_ASYNC_SIZE - 1);
	text_add(&encoder->out,
		 encoder->counts_cycles ? "\x80\x01\x09\x01\x10" : "\x80\x01\x01\x00",
		 4U + encoder->counts_cycles);
	encoder->history_count = 0;
}

static void remember(struct encoder *encoder, uint64_t address)
{
	memmove(encoder->history + 1, encoder->history, 2 * sizeof address);
	encoder->history[0] = address;
	encoder->history_count = MIN(encoder->history_count + 1, 3);
}

static bool differs_within(const struct encoder *encoder, uint64_t address, unsigned bits)
{
	return encoder->history_count && !((address ^ encoder->history[0]) >> bits);
}

/* The header is that of the 32-bit form; the 64-bit form's is three more. */
static void put_long(struct encoder *encoder, unsigned header, uint64_t address, bool shorten)
{
	unsigned bits = shorten && differs_within(encoder, address, 32) ? 32 : 64;
	encoder_byte(encoder, bits == 32 ? header : header + 3);
	put(encoder, address >> 2 & 0x7f);
	put(encoder, address >> 9 & 0x7f);
	for (unsigned shift = 16; shift < bits; shift += 8)
		put(encoder, address >> shift);
}

void encoder_address(struct encoder *encoder, uint64_t address)
{
	unsigned form = cursor_u8(encoder->choices) % 8;
	if (form < encoder->history_count && encoder->history[form] == address) {
		encoder_byte(encoder, 0x90 + form);
	} else if (form < 6 && differs_within(encoder, address, 17)) {
		bool second = form == 5 || !differs_within(encoder, address, 9);
		encoder_byte(encoder, 0x95);
		put(encoder, (address >> 2 & 0x7f) | (second ? 0x80 : 0));
		if (second)
			put(encoder, address >> 9);
	} else {
		put_long(encoder, 0x9a, address, form < 7);
	}
	remember(encoder, address);
}

void encoder_address_with_context(struct encoder *encoder, uint64_t address)
{
	enum {
		AARCH64_NON_SECURE = 0x30
	};
	unsigned choice = cursor_u8(encoder->choices);
	put_long(encoder, 0x82, address, choice & 4);
	put(encoder, AARCH64_NON_SECURE | choice % 3);
	remember(encoder, address);
}

void encoder_noise(struct encoder *encoder)
{
	unsigned kind = cursor_u8(encoder->choices) % 6, value = cursor_u8(encoder->choices);
	if (!kind) {
		encoder_byte(encoder, 0x71 + value % 15);
	} else if (kind == 1 || !encoder->counts_cycles) {
		encoder_byte(encoder, 0x02);
		put(encoder, value | 0x80);
		put(encoder, kind);
	} else if (kind == 2) {
		encoder_byte(encoder, 0x10 | value % 4);
	} else if (kind == 3) {
		encoder_byte(encoder, 0x0c);
		put(encoder, value % 16);
	} else if (kind == 4) {
		encoder_byte(encoder, 0x0e);
		put(encoder, value | 0x80);
		put(encoder, value % 8);
	} else {
		encoder_byte(encoder, 0x0f);
	}
}
