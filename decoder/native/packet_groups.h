/*
 * Nearly all trace is a few atom packets, an address and perhaps a timestamp, over and over. The
 * scanner parses such groups ahead of the walk, so that their paths are in the core's cache by
 * then.
 */
#ifndef DECODER_NATIVE_PACKET_GROUPS_H
#define DECODER_NATIVE_PACKET_GROUPS_H

#include "decoder/paths.h"
#include "decoder/protocol/packet.h"

enum {
	GROUP_LONGEST = 21,   /* bytes, at most */
	GROUPS_WINDOW = 1024, /* bytes that are measured, and scanned, at a time */
	GROUPS_VECTOR = 32,
};

/* Up to PATH_PACKETS atom packets, an A64 address and a short timestamp. Any two may be absent. */
struct packet_group {
	uint64_t packets;      /* the atom packets' bytes, and PATH_ADDRESS_FOLLOWS */
	uint64_t address;      /* if it has one */
	uint32_t recent_place; /* where its path is looked for: see recent_path_place */
	uint32_t atoms_end;    /* in the window */
	uint64_t counts;       /* the walk's to set */
};

/* What is at each place of a window of trace, if a packet starts there. Zeroed is new. */
struct group_scanner {
	const uint8_t *window, *window_end;
	uint8_t atom_counts[GROUPS_WINDOW];   /* packets in a row, up to PATH_PACKETS */
	uint8_t address_sizes[GROUPS_WINDOW]; /* 0 for none */
	uint8_t stamp_sizes[GROUPS_WINDOW];   /* of the one behind that address; likewise */
	uint8_t sizes[GROUPS_WINDOW];         /* of both */
};

/* Call it when the bytes that were scanned have changed. */
static inline void group_scanner_forget(struct group_scanner *scanner)
{
	scanner->window = scanner->window_end = NULL;
}

/*
 * Parses fewer than GROUPS_WINDOW groups from the start of the bytes, but none that starts in their
 * last GROUP_LONGEST, and gives how many. The parser takes their addresses, but no timestamp.
 */
size_t group_scanner_scan(struct group_scanner *, struct packet_parser *, const struct paths *,
			  struct bytes, struct packet_group *out);

static inline bool group_has_address(const struct packet_group *group)
{
	return group->packets & PATH_ADDRESS_FOLLOWS;
}

static inline uint64_t group_atoms(const struct packet_group *group)
{
	return group->packets & ~PATH_ADDRESS_FOLLOWS;
}

static inline const uint8_t *group_atoms_end(const struct group_scanner *scanner,
					     const struct packet_group *group)
{
	return scanner->window + group->atoms_end;
}

static inline const uint8_t *group_begin(const struct group_scanner *scanner,
					 const struct packet_group *group)
{
	uint64_t atoms = group_atoms(group);
	return group_atoms_end(scanner, group) - (atoms ? 8 - __builtin_clzll(atoms) / 8 : 0);
}

static inline const uint8_t *group_end(const struct group_scanner *scanner,
				       const struct packet_group *group)
{
	return group_atoms_end(scanner, group) + scanner->sizes[group->atoms_end];
}

/* 0, 2 or 3. */
static inline unsigned group_stamp_size(const struct group_scanner *scanner,
					const struct packet_group *group)
{
	return scanner->stamp_sizes[group->atoms_end];
}

/* The timestamp after the group, given the one before. It has no branch. */
static inline uint64_t group_stamp(const struct group_scanner *scanner,
				   const struct packet_group *group, uint64_t before)
{
	static const uint16_t replaced[] = {[2] = 0x7f, [3] = 0x3fff};
	const uint8_t *packet =
	    group_atoms_end(scanner, group) + scanner->address_sizes[group->atoms_end];
	uint64_t bits = (packet[1] & 0x7fU) | (uint64_t)packet[2] << 7;
	return before ^ ((before ^ bits) & replaced[group_stamp_size(scanner, group)]);
}

#endif
