/*
 * Where a packet starts depends on the one before, and that chain of loads is what costs. So vector
 * code first measures the packets at every byte, whether one starts there or not. The scan is then
 * two loads for each group, and has no branch on what the group holds.
 */
#include "decoder/native/packet_groups.h"

#include "base/memory.h"

#define INLINE static inline __attribute__((always_inline))

enum {
	STAMP_HEADER = 0x02,
	EXACT_MATCH_HEADER = 0x90, /* and the next two */
	SHORT_HEADER = 0x95,
	LONG_32_HEADER = 0x9a,
	LONG_64_HEADER = 0x9d,
	LONGEST_ADDRESS = 9,
};

static const struct {
	uint64_t atoms[PATH_PACKETS + 1]; /* by how many packets: their bits in a word */

	/* By the size of an address packet. */
	uint64_t kept[LONGEST_ADDRESS + 1];    /* the bits of an earlier address that stay */
	uint64_t payload[LONGEST_ADDRESS + 1]; /* those of the payload that replace the rest */
	uint64_t earlier[LONGEST_ADDRESS + 1]; /* those of the header that say which address */
	uint64_t follows[LONGEST_ADDRESS + 1];
	uint64_t absent[LONGEST_ADDRESS + 1];
} masks = {
    {0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff},
    {UINT64_MAX, UINT64_MAX, ~UINT64_C(0x1ff), ~UINT64_C(0x1ffff), [5] = ~UINT64_C(0xffffffff)},
    {[2] = 0x7f, [3] = 0xff7f, [5] = 0xffff7f7f, [9] = ~UINT64_C(0x8080)},
    {[1] = 3},
    {0, PATH_ADDRESS_FOLLOWS, PATH_ADDRESS_FOLLOWS,
     PATH_ADDRESS_FOLLOWS, [5] = PATH_ADDRESS_FOLLOWS, [9] = PATH_ADDRESS_FOLLOWS},
    {UINT64_MAX},
};

INLINE uint8_t all_if(bool condition)
{
	return (uint8_t)-condition;
}

/* The compiler makes vector code of these loops, since their length is fixed. */
INLINE void measure_heads(const uint8_t *restrict at, uint8_t *restrict atoms,
			  uint8_t *restrict stamps)
{
	for (size_t i = 0; i < GROUPS_VECTOR; i++) {
		uint8_t longer = all_if(at[i + 1] >= 0x80), too_long = all_if(at[i + 2] >= 0x80);
		atoms[i] = all_if(at[i] >= PACKET_FIRST_ATOM_HEADER);
		stamps[i] =
		    (uint8_t)((2 - longer) & all_if(at[i] == STAMP_HEADER) & ~(longer & too_long));
	}
}

INLINE void count_atoms(const uint8_t *restrict atoms, uint8_t *restrict counts)
{
	for (size_t i = 0; i < GROUPS_VECTOR; i++) {
		uint8_t all = UINT8_MAX, count = 0;
#pragma GCC unroll 8
		for (size_t next = 0; next < PATH_PACKETS; next++)
			count -= all &= atoms[i + next];
		counts[i] = count;
	}
}

INLINE void measure_tails(const uint8_t *restrict at, const uint8_t *restrict stamps,
			  uint8_t *restrict address_sizes, uint8_t *restrict stamp_sizes,
			  uint8_t *restrict sizes)
{
	for (size_t i = 0; i < GROUPS_VECTOR; i++) {
		uint8_t is_1 = all_if((uint8_t)(at[i] - EXACT_MATCH_HEADER) < 3);
		uint8_t is_short = all_if(at[i] == SHORT_HEADER);
		uint8_t is_3 = is_short & all_if(at[i + 1] >= 0x80), is_2 = is_short ^ is_3;
		uint8_t is_5 = all_if(at[i] == LONG_32_HEADER),
			is_9 = all_if(at[i] == LONG_64_HEADER);
		address_sizes[i] = (is_1 & 1) | (is_2 & 2) | (is_3 & 3) | (is_5 & 5) | (is_9 & 9);
		stamp_sizes[i] = stamps[i] | (is_1 & stamps[i + 1]) | (is_2 & stamps[i + 2]) |
				 (is_3 & stamps[i + 3]) | (is_5 & stamps[i + 5]) |
				 (is_9 & stamps[i + 9]);
		sizes[i] = address_sizes[i] + stamp_sizes[i];
	}
}

/* For groups that start in that many bytes. It reads less than GROUP_LONGEST + 32 past them. */
INLINE void measure(struct group_scanner *scanner, const uint8_t *at, size_t size)
{
	uint8_t atoms[GROUPS_WINDOW + GROUPS_VECTOR], stamps[GROUPS_WINDOW + GROUPS_VECTOR];
	scanner->window = at;
	scanner->window_end = at + size;
	size_t done = 0;
	for (; done < size + PATH_PACKETS + LONGEST_ADDRESS; done += GROUPS_VECTOR)
		measure_heads(at + done, atoms + done, stamps + done);
	memset(atoms + done, 0, GROUPS_VECTOR);
	memset(stamps + done, 0, GROUPS_VECTOR);
	for (size_t i = 0; i < size + PATH_PACKETS; i += GROUPS_VECTOR) {
		count_atoms(atoms + i, scanner->atom_counts + i);
		measure_tails(at + i, stamps + i, scanner->address_sizes + i,
			      scanner->stamp_sizes + i, scanner->sizes + i);
	}
}

INLINE uint64_t word_at(const uint8_t *at)
{
	uint64_t word;
	memcpy(&word, at, sizeof word);
	return word;
}

/* The payload's first byte goes two bits up, and its second one bit. */
INLINE uint64_t address_in(const uint8_t *packet, size_t size, const uint64_t *newest)
{
	uint64_t payload = word_at(packet + 1) & masks.payload[size];
	return (newest[*packet & masks.earlier[size]] & masks.kept[size]) + payload +
	       (uint16_t)payload + 2 * (uint64_t)(uint8_t)payload;
}

INLINE size_t scan(struct group_scanner *scanner, struct packet_parser *parser,
		   const struct paths *paths, struct bytes bytes, struct packet_group *out)
{
	size_t starts = bytes.size - GROUP_LONGEST + 1;
	if (!scanner->window || bytes.data >= scanner->window_end)
		measure(scanner, bytes.data,
			MIN(starts, GROUPS_WINDOW - PATH_PACKETS - LONGEST_ADDRESS));
	const uint8_t *window = scanner->window;
	size_t at = (size_t)(bytes.data - window);
	size_t stop = MIN(at + starts, (size_t)(scanner->window_end - window));

	uint64_t history[GROUPS_WINDOW + COUNT_OF(parser->addresses)]; /* it grows downward */
	uint64_t *newest =
	    memcpy(history + GROUPS_WINDOW, parser->addresses, sizeof parser->addresses);
	const struct recent_paths recent = paths->recent;
	uint64_t context = *newest;
	struct packet_group *group = out;
	for (; at < stop; group++) {
		size_t atoms = scanner->atom_counts[at], atoms_end = at + atoms;
		size_t next = atoms_end + scanner->sizes[atoms_end];
		if (next == at)
			break;
		size_t size = scanner->address_sizes[atoms_end];
		uint64_t packets =
		    (word_at(window + at) & masks.atoms[atoms]) | masks.follows[size];
		uint32_t place = recent_path_place(recent, context, packets);
		__builtin_prefetch(recent_path_at(recent, place));
		uint64_t address = newest[-1] = address_in(window + atoms_end, size, newest);
		group->packets = packets;
		group->address = address;
		group->recent_place = place;
		group->atoms_end = (uint32_t)atoms_end;
		newest -= packets >> 63;
		context = address + (packets << 8 & masks.absent[size]);
		at = next;
	}
	memcpy(parser->addresses, newest, sizeof parser->addresses);
	return (size_t)(group - out);
}

#ifdef __x86_64__
static __attribute__((target("avx2,bmi,bmi2"))) size_t
scan_avx2(struct group_scanner *scanner, struct packet_parser *parser, const struct paths *paths,
	  struct bytes bytes, struct packet_group *out)
{
	return scan(scanner, parser, paths, bytes, out);
}
#endif

size_t group_scanner_scan(struct group_scanner *scanner, struct packet_parser *parser,
			  const struct paths *paths, struct bytes bytes, struct packet_group *out)
{
	if (bytes.size < GROUP_LONGEST)
		return 0;
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
		return scan_avx2(scanner, parser, paths, bytes, out);
#endif
	return scan(scanner, parser, paths, bytes, out);
}
