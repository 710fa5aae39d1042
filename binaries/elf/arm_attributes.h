/* The build attributes of an AArch32 ELF file (Arm's "Addenda to the ABI"). */
#ifndef BINARIES_ELF_ARM_ATTRIBUTES_H
#define BINARIES_ELF_ARM_ATTRIBUTES_H

#include "binaries/elf/objfile.h"

enum arm_attribute {
	TAG_CPU_ARCH = 6,
	TAG_CPU_ARCH_PROFILE = 7, /* 'A', 'R' or 'M' */
};

enum {
	CPU_ARCH_V8_1_M = 21
};

/* 0 if the file does not say. */
uint64_t arm_attributes_find(const struct objfile *, enum arm_attribute);

#endif
