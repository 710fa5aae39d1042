#include "arch-arm64/system_call.h"

/* The word that starts that many bytes before the end. */
static uint32_t word_before(struct bytes code, size_t distance)
{
	uint32_t word;
	memcpy(&word, code.data + code.size - distance, sizeof word);
	return word;
}

bool system_call_ends(enum isa isa, struct bytes code)
{
	if (isa == ISA_T32)
		return code.size >= 2 && code.data[code.size - 1] == 0xdf;
	if (code.size < 4)
		return false;
	uint32_t last = word_before(code, 4);
	if (isa == ISA_A32)
		return (last & 0x0f000000) == 0x0f000000 && last >> 28 != 0xf;
	return (last & 0xffe0001f) == 0xd4000001;
}

int system_call_number(struct bytes code)
{
	for (size_t distance = 8; distance <= code.size; distance += 4) {
		uint32_t instruction = word_before(code, distance);
		if ((instruction & 0x7fe0001f) == 0x52800008) /* MOVZ x8 or w8 */
			return (int)(instruction >> 5 & 0xffff);
		struct waypoint waypoint = waypoint_classify(instruction, false);
		bool leaves = waypoint.kind != WAYPOINT_NONE && !waypoint.conditional;
		bool may_write_x8 = waypoint.kind == WAYPOINT_NONE && (instruction & 0x1f) == 8;
		if (leaves || may_write_x8)
			break;
	}
	return SYSTEM_CALL_UNKNOWN;
}
