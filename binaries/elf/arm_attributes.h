/* The build attributes of an AArch32 ELF file (Arm's "Addenda to the ABI"). */
#ifndef BINARIES_ELF_ARM_ATTRIBUTES_H
#define BINARIES_ELF_ARM_ATTRIBUTES_H

#include "binaries/elf/objfile.h"

/* Tag_CPU_arch_profile: 'A', 'R' or 'M'. Anything else if the file does not say. */
char arm_attributes_profile(const struct objfile *);

#endif
