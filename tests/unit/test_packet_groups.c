/* The scanner against the general parser, which test_packets.py holds to OpenCSD. */
#include "unit.h"

#include "base/memory.h"
#include "decoder/native/packet_groups.h"

enum {
	TRACE_SIZE = 100000,
	RETURN_HEADER = 0x07,
};

static uint32_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33);
}

/* Headers, and payloads that look like headers, in any order. */
static uint8_t *random_trace(uint64_t seed)
{
	static const uint8_t headers[] = {0x90, 0x91, 0x92, 0x95, 0x95, 0x9a, 0x9d, 0x02,
					  0x02, 0x02, 0x03, 0x96, 0x9b, 0x9e, 0x93, RETURN_HEADER};
	uint8_t *trace = memory_zeroed(TRACE_SIZE + PACKET_LONGEST, 1);
	for (size_t i = 0; i < TRACE_SIZE; i++) {
		uint32_t random = next_random(&seed);
		trace[i] = random % 8 < 5   ? (uint8_t)(random >> 8 | PACKET_FIRST_ATOM_HEADER)
			   : random % 8 < 7 ? headers[(random >> 8) % COUNT_OF(headers)]
					    : (uint8_t)(random >> 8);
	}
	return trace;
}

static const uint8_t *parse(struct packet_parser *parser, const uint8_t *at, enum packet_kind kind)
{
	struct packet packet = packet_parse(parser, (struct bytes){at, PACKET_LONGEST});
	assert_int_equal(packet.kind, kind);
	assert_false(packet.has_context);
	return at + packet.size;
}

static const uint8_t *expect_group(const struct group_scanner *scanner,
				   const struct packet_group *group, struct packet_parser *parser,
				   const uint8_t *at)
{
	assert_ptr_equal(group_begin(scanner, group), at);
	uint64_t atoms = 0;
	for (int i = 0; i < PATH_PACKETS && *at >= PACKET_FIRST_ATOM_HEADER; i++)
		atoms |= (uint64_t)*at++ << 8 * i;
	assert_int_equal(group_atoms(group), atoms);
	if (group_has_address(group)) {
		at = parse(parser, at, PACKET_ADDRESS);
		assert_int_equal(group->address, parser->addresses[0]);
	}
	uint64_t before = parser->timestamp;
	if (group_stamp_size(scanner, group))
		at = parse(parser, at, PACKET_TIMESTAMP);
	assert_int_equal(group_stamp(scanner, group, before), parser->timestamp);
	assert_ptr_equal(group_end(scanner, group), at);
	return at;
}

static void groups_are_the_packets_that_the_parser_finds(void **state)
{
	(void)state;
	uint8_t *trace = random_trace(1);
	struct paths paths;
	paths_open(&paths, path_source_new(0));
	struct group_scanner scanner = {0};
	struct packet_parser parser = {0};
	size_t scanned = 0, with_both = 0;
	for (const uint8_t *at = trace, *end = trace + TRACE_SIZE; at < end;) {
		struct packet_group groups[GROUPS_WINDOW];
		struct packet_parser ahead = parser;
		struct bytes left = {at, (size_t)(end - at)};
		size_t count = group_scanner_scan(&scanner, &ahead, &paths, left, groups);
		for (size_t i = 0; i < count; i++) {
			at = expect_group(&scanner, &groups[i], &parser, at);
			with_both +=
			    group_has_address(&groups[i]) && group_stamp_size(&scanner, &groups[i]);
		}
		assert_true(at <= end);
		assert_memory_equal(ahead.addresses, parser.addresses, sizeof parser.addresses);
		scanned += (size_t)(at - left.data);
		if (!count)
			at += packet_parse(&parser, left).size;
	}
	assert_in_range(scanned, TRACE_SIZE / 2, TRACE_SIZE);
	assert_true(with_both > 10);
	paths_free(&paths);
	path_source_free(paths.source);
	free(trace);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(groups_are_the_packets_that_the_parser_finds),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
