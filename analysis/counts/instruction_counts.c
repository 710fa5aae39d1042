#include "analysis/counts/instruction_counts.h"

#include "analysis/binary.h"

enum {
	UNSEEN = 0,
	UNWANTED = 1,
	FIRST_BINARY = 2,
};

struct reading {
	struct instruction_counts counts;
	bool (*wanted)(void *context, struct image *);
	void *context;
	uint32_t *binary_of; /* by image; one of the above, or a later binary */
	struct names identities;
};

static struct binary_counts *counts_of(struct reading *reading, struct image *image)
{
	uint32_t *slot = &reading->binary_of[image_index(image)];
	if (*slot == UNSEEN && reading->wanted && !reading->wanted(reading->context, image))
		*slot = UNWANTED;
	if (*slot == UNSEEN) {
		struct text identity = {0};
		binary_image_identity(&identity, image);
		uint32_t number = names_number(&reading->identities, text_terminated(&identity));
		text_free(&identity);
		if (number == reading->counts.binaries.count)
			vec_push(&reading->counts.binaries, (struct binary_counts){.image = image});
		struct binary_counts *binary = &reading->counts.binaries.items[number];
		if (image_index(image) < image_index(binary->image))
			binary->image = image;
		*slot = FIRST_BINARY + number;
	}
	return *slot == UNWANTED ? NULL : &reading->counts.binaries.items[*slot - FIRST_BINARY];
}

static void add_fallthrough(void *reading, const struct fallthrough *fallthrough)
{
	struct binary_counts *binary = counts_of(reading, fallthrough->image);
	for (uint64_t at = fallthrough->first; binary && at <= fallthrough->last;
	     at += fallthrough_ranges_step(fallthrough->image, fallthrough->isa, at)) {
		table_insert(&binary->executed, at, 0)->number += fallthrough->count;
		if (fallthrough->isa != ISA_A64)
			table_insert(&binary->isa, at, 0)->number = fallthrough->isa;
	}
}

static void add_branch(void *reading, const struct taken_branch *branch)
{
	struct binary_counts *binary = counts_of(reading, branch->image);
	if (!binary)
		return;
	table_insert(&binary->taken, branch->from, 0)->number += branch->count;
	if (branch->kind == WAYPOINT_INDIRECT_CALL || branch->kind == WAYPOINT_INDIRECT_JUMP)
		vec_push(&binary->indirect, *branch);
	if (branch->kind != WAYPOINT_JUMP || branch->target_image != branch->image)
		return;
	const struct symbol *function = image_symbol(branch->image, branch->from);
	if (function && function->offset == branch->to)
		table_insert(&binary->looped, branch->to, 0)->number += branch->count;
}

static void add_cycles(void *reading, struct location at, uint32_t cycles)
{
	struct binary_counts *binary = counts_of(reading, at.image);
	if (binary)
		table_insert(&binary->cycles, at.offset, 0)->number += cycles;
}

struct instruction_counts instruction_counts_read(const struct session *session,
						  bool (*wanted)(void *context, struct image *),
						  void *context)
{
	struct reading reading = {
	    .wanted = wanted,
	    .context = context,
	    .binary_of = memory_zeroed(image_set_count(session->images), sizeof(uint32_t)),
	};
	fallthrough_ranges_count(
	    session, &(struct fallthrough_sink){add_fallthrough, add_branch, &reading, add_cycles});
	free(reading.binary_of);
	names_free(&reading.identities);
	return reading.counts;
}

void instruction_counts_free(struct instruction_counts *counts)
{
	vec_each (binary, &counts->binaries) {
		table_free(&binary->executed);
		table_free(&binary->isa);
		table_free(&binary->taken);
		table_free(&binary->looped);
		table_free(&binary->cycles);
		vec_free(&binary->indirect);
	}
	vec_free(&counts->binaries);
}

uint64_t instruction_counts_at(const struct table *table, uint64_t offset)
{
	const struct table_entry *entry = table_find(table, offset, 0);
	return entry ? entry->number : 0;
}
