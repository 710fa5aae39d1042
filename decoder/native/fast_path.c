/*
 * The native engine's hot loop. Its cost is mispredicted branches, so it gathers the atoms of all
 * packets up to the next address and then walks them in one loop, at one load for each.
 */
#include "decoder/native/native.h"

enum {
	MOST_ATOMS = 64,
	MOST_IN_PACKET = 24,
	LONGEST_ADDRESS = 9,
};

/* Gives the packet's size, or 0 if it is not an A64 address alone. */
static inline size_t parse_address(const uint8_t *at, const uint64_t known[3], uint64_t *address)
{
	uint64_t payload;
	memcpy(&payload, at + 1, sizeof payload);
	uint64_t low = (payload & 0x7f) << 2;
	if (*at == 0x95) {
		uint64_t more = payload >> 7 & 1;
		uint64_t mask = 0x1ff | (-more & 0x1fe00);
		*address = (known[0] & ~mask) | ((low | (payload & 0xff00) << 1) & mask);
		return 2 + more;
	}
	if (*at >= 0x90 && *at <= 0x92) {
		*address = known[*at & 3];
		return 1;
	}
	uint64_t whole = low | (payload & 0x7f00) << 1 | (payload & ~UINT64_C(0xffff));
	if (*at == 0x9a) {
		*address = (known[0] & ~UINT64_C(0xffffffff)) | (uint32_t)whole;
		return 5;
	}
	*address = whole;
	return *at == 0x9d ? 9 : 0;
}

/* NOLINTBEGIN(readability-function-cognitive-complexity): its state must stay in registers */
static inline __attribute__((always_inline)) const uint8_t *
fast_path(struct native *native, const uint8_t *at, const uint8_t *end, uint64_t position,
	  bool has_return_stack)
{
	struct batch_builder *builder = &native->engine.builder;
	struct locator *locator = native->engine.locator;
	vec_reserve(&builder->batch->ranges, BATCH_RUN_RANGES + MOST_ATOMS);
	struct range *ranges = builder->batch->ranges.items;
	struct range *out = ranges + builder->batch->ranges.count;
	const struct range *full = ranges + builder->run_start + BATCH_RUN_RANGES;
	uint64_t origin = position - (uintptr_t)at;

	struct block *block = native->block;
	uint64_t bias = native->bias, atoms = native->atoms;
	unsigned count = native->atom_count;
	uint32_t instructions = builder->run_instructions;
	while (out < full) {
		for (; at < end && *at >= PACKET_FIRST_ATOM_HEADER &&
		       count <= MOST_ATOMS - MOST_IN_PACKET;
		     at++) {
			uint32_t entry = packet_atoms[*at - PACKET_FIRST_ATOM_HEADER];
			atoms |= (uint64_t)(entry >> 8) << count;
			count += entry & 0xff;
		}
		for (; count; count--, atoms >>= 1) {
			struct block *next =
			    atomic_load_explicit(&block->next[atoms & 1], memory_order_acquire);
			if (!next)
				goto leave;
			*out++ = (struct range){block, (bias + block->offset) | (atoms & 1)};
			instructions += block->instructions;
			if (has_return_stack)
				return_stack_note(&native->returns, block, bias + block->offset,
						  atoms & 1);
			block = next;
		}
		if (end - at < LONGEST_ADDRESS)
			break;
		if (*at >= PACKET_FIRST_ATOM_HEADER)
			continue;

		uint64_t address;
		size_t size = parse_address(at, native->parser.addresses, &address);
		if (!size)
			break;
		if (block == &native_target_due) {
			const struct located *cached = locator_cache_slot(locator, address);
			if (cached->address != address || cached->view_id != locator->view_id)
				break;
			block = cached->block;
			bias = address - block->offset;
		} else if (block == &native_no_block || address != bias + block->offset) {
			break;
		}
		packet_push_address(&native->parser, address);
		builder->unconfirmed = (size_t)(out - ranges);
		builder->unconfirmed_position = origin + (uintptr_t)at;
		at += size;
	}
leave:
	native->block = block;
	native->bias = bias;
	native->atoms = atoms;
	native->atom_count = count;
	builder->run_instructions = instructions;
	builder->batch->ranges.count = (size_t)(out - ranges);
	if (out >= full)
		batch_builder_end_run(builder, RUN_CONTINUES, 0, 0);
	return at;
}
/* NOLINTEND(readability-function-cognitive-complexity) */

const uint8_t *native_fast_path(struct native *native, const uint8_t *at, const uint8_t *end,
				uint64_t position)
{
	return native->has_return_stack ? fast_path(native, at, end, position, true)
					: fast_path(native, at, end, position, false);
}
