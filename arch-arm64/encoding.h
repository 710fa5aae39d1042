/* The few A64 instructions that are read or written whole. */
#ifndef ARCH_ARM64_ENCODING_H
#define ARCH_ARM64_ENCODING_H

#include <stdbool.h>
#include <stdint.h>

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
