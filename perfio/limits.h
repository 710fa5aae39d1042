/* What a recording may hold. Each is far above real use; past one, the input is refused. */
#ifndef PERFIO_LIMITS_H
#define PERFIO_LIMITS_H

#include <stdint.h>

enum {
	LIMIT_RECORDS = 500000000,
	LIMIT_EVSELS = 65535,
	LIMIT_EVENT_IDS = 1 << 24,
	LIMIT_CPUS = 16384,       /* CPU numbers are below it */
	LIMIT_DATA_FILES = 16384, /* in a directory */
};

/* Compressed records may grow to the allowance plus the ratio times their size, up to the limit. */
#define LIMIT_INFLATED_ALLOWANCE (UINT64_C(64) << 20)
#define LIMIT_INFLATED_RATIO UINT64_C(2000)
#define LIMIT_INFLATED_SIZE (UINT64_C(256) << 30)

#endif
