#include "binaries/elf/arm_attributes.h"

enum {
	TAG_FILE = 1,
	TAG_CPU_RAW_NAME = 4,
	TAG_CPU_NAME = 5,
	TAG_COMPATIBILITY = 32,
};

static void skip_string(struct cursor *in)
{
	while (in->left && cursor_u8(in))
		continue;
}

uint64_t arm_attributes_find(const struct objfile *file, enum arm_attribute wanted)
{
	static const char vendor[] = "aeabi";
	struct elf_section section;
	if (file->header.e_machine != EM_ARM ||
	    !objfile_section_of_type(file, SHT_ARM_ATTRIBUTES, &section))
		return 0;
	/* Toolchains put the public attributes of the whole file first. Each part has a length. */
	struct cursor in = cursor_over(objfile_section_bytes(file, &section), 0);
	cursor_skip(&in, 1 + sizeof(uint32_t));
	if (!bytes_start_with(cursor_bytes(&in, sizeof vendor), vendor) ||
	    cursor_u8(&in) != TAG_FILE)
		return 0;
	cursor_skip(&in, sizeof(uint32_t));
	while (in.left) {
		uint64_t tag = cursor_leb128(&in);
		bool is_string = tag == TAG_CPU_RAW_NAME || tag == TAG_CPU_NAME ||
				 (tag > TAG_COMPATIBILITY && tag % 2);
		uint64_t value = is_string ? 0 : cursor_leb128(&in);
		if (tag == wanted)
			return value;
		if (is_string || tag == TAG_COMPATIBILITY)
			skip_string(&in);
	}
	return 0;
}
