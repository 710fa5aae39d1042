#include "binaries/kernel/patch_readers.h"

#include "arch-arm64/encoding.h"
#include "arch-arm64/waypoint.h"

enum {
	ALTERNATIVE_HAS_CALLBACK = 1 << 15,
	JUMP_TYPE_TRUE = 1, /* in a key's low bits: the site branches while the key is off */
	JUMP_KEY_FLAGS = 3,
	PAGE_BITS = 12,
};

static uint32_t instruction_at(const struct patch_reader *reader, uint64_t offset)
{
	return patch_instruction_at(reader->patches->image, offset);
}

static void add(struct patch_reader *reader, struct patch patch)
{
	patch.order = (uint32_t)reader->patches->list.count;
	vec_push(&reader->patches->list, patch);
}

/* A module's table also lists code that was freed once the module had started. */
static const char *check_site(struct reference site)
{
	if (!site.placed)
		return site.name ? NULL : "points outside the file";
	return site.offset % 4 ? "points into the middle of an instruction" : NULL;
}

/* Instruction `at` of a replacement, moved to its site. False if it cannot reach from there. */
static bool move_instruction(uint32_t *instruction, uint64_t at, uint64_t size, uint64_t from,
			     uint64_t to)
{
	if (encoding_is_adrp(*instruction)) {
		*instruction =
		    encoding_move_adrp(*instruction, (uint32_t)(((from + at) >> PAGE_BITS) -
								((to + at) >> PAGE_BITS)));
		return true;
	}
	struct waypoint waypoint = waypoint_classify(*instruction, false);
	uint64_t target = at + (uint64_t)(int64_t)waypoint.displacement;
	return target <= size || waypoint_set_displacement(instruction, from + target - (to + at));
}

static const char *add_replacement(struct patch_reader *reader, struct patch model, uint64_t size,
				   struct reference replacement)
{
	if (!replacement.placed || replacement.offset % 4)
		return "has no replacement";
	uint64_t site = model.offset;
	for (uint64_t at = 0; at < size; at += 4) {
		model.offset = site + at;
		model.instruction = instruction_at(reader, replacement.offset + at);
		if (!move_instruction(&model.instruction, at, size, replacement.offset, site))
			return "has a branch that cannot reach its target";
		if (model.instruction && model.instruction != instruction_at(reader, model.offset))
			add(reader, model);
	}
	return NULL;
}

/* What other callbacks write is not in the file. Those that touch a branch make it a NOP. */
static void add_callback(struct patch_reader *reader, struct patch model, uint64_t size,
			 struct reference callback)
{
	bool writes_nops = callback.name ? !strcmp(callback.name, "alt_cb_patch_nops")
					 : callback.identity == reader->nops_callback;
	if (!writes_nops) {
		model.kind = PATCH_CALLBACK;
		model.cause = callback.identity;
	}
	model.instruction = A64_NOP;
	for (uint64_t end = model.offset + size; model.offset != end; model.offset += 4) {
		uint32_t original = instruction_at(reader, model.offset);
		if (writes_nops ? original != A64_NOP
				: waypoint_classify(original, true).kind != WAYPOINT_NONE)
			add(reader, model);
	}
}

const char *patch_read_alternative(struct patch_reader *reader, size_t at)
{
	struct reference site = patch_table_relative(&reader->table, at, 4);
	struct reference other = patch_table_relative(&reader->table, at + 4, 4);
	struct cursor in = cursor_over(reader->table.bytes, 0);
	cursor_skip(&in, at + 8);
	unsigned capability = cursor_u16(&in) & ~(unsigned)ALTERNATIVE_HAS_CALLBACK;
	uint8_t size = cursor_u8(&in), replacement_size = cursor_u8(&in);
	if (size % 4 || (replacement_size && replacement_size != size))
		return "has lengths that do not match";
	if (check_site(site) || !site.placed)
		return check_site(site);

	/* Kernels before 6.1 have no flag for a callback, but leave its length 0 too. */
	struct patch model = {
	    .offset = site.offset, .kind = PATCH_CAPABILITY, .cause = capability, .value = true};
	if (replacement_size)
		return add_replacement(reader, model, size, other);
	add_callback(reader, model, size, other);
	return NULL;
}

const char *patch_read_jump_label(struct patch_reader *reader, size_t at)
{
	struct reference site = patch_table_relative(&reader->table, at, 4);
	struct reference target = patch_table_relative(&reader->table, at + 4, 4);
	uint64_t key = patch_table_relative(&reader->table, at + 8, 8).identity;
	if (check_site(site) || check_site(target))
		return check_site(site) ? check_site(site) : check_site(target);
	uint32_t found = site.placed && target.placed ? instruction_at(reader, site.offset) : 0;
	if (!found)
		return NULL;

	uint32_t branch = A64_B;
	if (!waypoint_set_displacement(&branch, target.offset - site.offset))
		return "has a branch that cannot reach its target";
	if (found != branch && found != A64_NOP) /* in memory, it may be code freed after boot */
		return reader->patches->from_memory ? NULL : "is neither a NOP nor its branch";
	for (unsigned enabled = 0; enabled < 2; enabled++)
		add(reader,
		    (struct patch){.offset = site.offset,
				   .kind = PATCH_STATIC_KEY,
				   .cause = key & ~(uint64_t)JUMP_KEY_FLAGS,
				   .value = enabled,
				   .instruction =
				       enabled == (key & JUMP_TYPE_TRUE) ? A64_NOP : branch});
	return NULL;
}

static uint32_t linked_instruction(const struct patch_reader *reader, uint64_t offset)
{
	struct cursor in = cursor_over(extents_bytes(&reader->patches->image->layout, offset), 0);
	return cursor_u32(&in);
}

/*
 * With DYNAMIC_FTRACE_WITH_CALL_OPS, two more NOPs stand in front of each function, and the table
 * points to those. A function can start with NOPs of its own, so most entries decide for all.
 */
void patch_prepare_ftrace(struct patch_reader *reader)
{
	patch_table_relocate(&reader->table);
	size_t placed = 0, prefixed = 0;
	for (size_t at = 0; at < reader->table.bytes.size; at += 8) {
		struct reference entry = patch_table_absolute(&reader->table, at);
		placed += entry.placed;
		prefixed +=
		    entry.placed && linked_instruction(reader, entry.offset + 12) == A64_NOP;
	}
	reader->nops_before_functions = prefixed * 2 > placed;
}

const char *patch_read_ftrace_site(struct patch_reader *reader, size_t at)
{
	struct reference entry = patch_table_absolute(&reader->table, at);
	if (!entry.identity) /* the linker dropped the function */
		return NULL;
	if (check_site(entry) || !entry.placed)
		return check_site(entry);

	/* Code that was built with -pg has a call to _mcount in place of the NOPs. */
	struct ftrace_site site = {.offset = entry.offset};
	if (!encoding_is_bl(linked_instruction(reader, site.offset))) {
		site.offset += reader->nops_before_functions ? 8 : 0;
		site.offset += encoding_is_bti(linked_instruction(reader, site.offset)) ? 8 : 4;
		if (linked_instruction(reader, site.offset - 4) != A64_NOP ||
		    linked_instruction(reader, site.offset) != A64_NOP)
			return "is not at a function's patchable entry";
	}
	uint32_t found = instruction_at(reader, site.offset), call = A64_BL;
	if (reader->patches->from_memory && encoding_is_bl(found))
		site.call = found;
	else if (reader->ftrace_caller &&
		 waypoint_set_displacement(&call, reader->ftrace_caller - site.offset))
		site.call = call;
	if (found == A64_NOP || encoding_is_bl(found))
		vec_push(&reader->patches->ftrace_sites, site);
	return NULL;
}
