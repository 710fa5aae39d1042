#include "arch-arm64/encoding.h"

#include <string.h>

bool encoding_move_wide(uint32_t instruction, uint64_t registers[32])
{
	uint64_t *value = &registers[instruction & 31];
	unsigned shift = 16 * (instruction >> 21 & 3);
	uint64_t part = (uint64_t)(instruction >> 5 & 0xffff) << shift;
	switch (instruction & 0xff800000) {
	case 0x92800000: /* MOVN */
		*value = ~part;
		return true;
	case 0xd2800000: /* MOVZ */
		*value = part;
		return true;
	case 0xf2800000: /* MOVK */
		*value = (*value & ~(UINT64_C(0xffff) << shift)) | part;
		return true;
	default:
		return false;
	}
}

bool encoding_is_br(uint32_t instruction, unsigned *number)
{
	*number = instruction >> 5 & 31;
	return (instruction & 0xfffffc1f) == 0xd61f0000;
}

bool encoding_veneer(uint64_t address, uint64_t target, uint8_t code[ENCODING_VENEER_SIZE])
{
	uint64_t pages = (target >> 12) - (address >> 12);
	const uint32_t instructions[] = {
	    0x90000010 | (uint32_t)((pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5),
	    0x91000210 | (uint32_t)(target & 0xfff) << 10,
	    0xd61f0200,
	};
	memcpy(code, instructions, sizeof instructions);
	return pages + (1 << 20) < 1 << 21;
}
