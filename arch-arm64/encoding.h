/* The few A64 instructions that are read or written whole. */
#ifndef ARCH_ARM64_ENCODING_H
#define ARCH_ARM64_ENCODING_H

#include <stdbool.h>
#include <stdint.h>

#define A64_NOP UINT32_C(0xd503201f)
#define A64_B UINT32_C(0x14000000)
#define A64_BL UINT32_C(0x94000000)
#define A64_MOV_X9_X30 UINT32_C(0x910003c9) /* as ADD x9, x30, #0 */
#define A64_ADRP UINT32_C(0x90000000)

static inline bool encoding_is_bti(uint32_t instruction)
{
	return (instruction & 0xffffff3f) == 0xd503241f;
}

static inline bool encoding_is_bl(uint32_t instruction)
{
	return (instruction & 0xfc000000) == A64_BL;
}

static inline bool encoding_is_brk(uint32_t instruction)
{
	return (instruction & 0xffe0001f) == 0xd4200000;
}

static inline bool encoding_is_adrp(uint32_t instruction)
{
	return (instruction & 0x9f000000) == A64_ADRP;
}

/* The ADRP that gives the same page from an address that many pages lower. */
static inline uint32_t encoding_move_adrp(uint32_t instruction, uint32_t pages)
{
	uint32_t field = ((instruction >> 3 & 0x1ffffc) | (instruction >> 29 & 3)) + pages;
	return (instruction & 0x9f00001f) | (field & 3) << 29 | (field & 0x1ffffc) << 3;
}

/* Applies a 64-bit MOVN, MOVZ or MOVK to the register that it names. False for any other. */
bool encoding_move_wide(uint32_t instruction, uint64_t registers[32]);

/* Whether it is a BR, and through which register. */
bool encoding_is_br(uint32_t instruction, unsigned *number);

enum {
	ENCODING_VENEER_SIZE = 12
};

/* ADRP, ADD and BR through x16, for code at that address. False if the target is out of reach. */
bool encoding_veneer(uint64_t address, uint64_t target, uint8_t code[ENCODING_VENEER_SIZE]);

#endif
