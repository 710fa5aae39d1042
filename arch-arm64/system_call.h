/* Linux system calls, as they look in code. */
#ifndef ARCH_ARM64_SYSTEM_CALL_H
#define ARCH_ARM64_SYSTEM_CALL_H

#include "arch-arm64/waypoint.h"
#include "base/cursor.h"

enum system_call {
	SYSTEM_CALL_UNKNOWN = -1,
	SYSTEM_CALL_RT_SIGRETURN = 139,
	SYSTEM_CALL_PRCTL = 167,
	SYSTEM_CALL_MREMAP = 216,
	SYSTEM_CALL_CLONE = 220,
	SYSTEM_CALL_EXECVE = 221,
	SYSTEM_CALL_MMAP = 222,
	SYSTEM_CALL_MPROTECT = 226,
	SYSTEM_CALL_EXECVEAT = 281,
	SYSTEM_CALL_CLONE3 = 435,
};

/* Whether the code's last instruction is SVC. */
bool system_call_ends(enum isa, struct bytes code);

/* The number that A64 code, which ends in SVC, plainly puts in x8; or SYSTEM_CALL_UNKNOWN. */
int system_call_number(struct bytes code);

#endif
