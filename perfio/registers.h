/*
 * The fields of a trace unit's registers, as masks, with the names of the specifications: Arm IHI
 * 0064 for ETMv4, the Arm ARM for ETE, IHI 0014 for ETMv3 and IHI 0035 for PTM.
 */
#ifndef PERFIO_REGISTERS_H
#define PERFIO_REGISTERS_H

#include <stdint.h>

/* ETMv4 and ETE */
enum {
	TRCCONFIGR_INSTP0 = 3 << 1, /* loads and stores are P0 instructions */
	TRCCONFIGR_CCI = 1 << 4,    /* cycle counts */
	TRCCONFIGR_CID = 1 << 6,    /* context IDs */
	TRCCONFIGR_COND = 7 << 8,   /* conditional instructions */
	TRCCONFIGR_TS = 1 << 11,    /* timestamps */
	TRCCONFIGR_RS = 1 << 12,    /* the return stack */
	TRCCONFIGR_QE = 3 << 13,    /* Q elements */
	TRCCONFIGR_VMIDOPT = 1 << 15,
	TRCCONFIGR_DA = 1 << 16, /* data addresses */
	TRCCONFIGR_DV = 1 << 17, /* data values */

	TRCIDR0_TRCCCI = 1 << 7,
	TRCIDR0_ITE = 1 << 22,
	TRCIDR0_COMMOPT = 1 << 29,

	TRCIDR1_TRCARCHMIN = 0xf << 4,
	TRCIDR1_TRCARCHMAJ = 0xf << 8,

	TRCIDR2_IASIZE = 0x1f, /* these three are in bytes */
	TRCIDR2_CIDSIZE = 0x1f << 5,
	TRCIDR2_VMIDSIZE = 0x1f << 10,

	TRCDEVARCH_ARCHVER = 0xf << 12,
	TRCDEVARCH_REVISION = 0xf << 16,
};

#define TRCIDR2_WFXMODE (UINT32_C(1) << 31) /* an enum cannot hold it */

/* ETMv3 and PTM */
enum {
	ETMCR_CYCLE_ACCURATE = 1 << 12,
	ETMCR_CONTEXT_ID_SIZE = 3 << 14, /* all set for four bytes */
	ETMCR_TIMESTAMPS = 1 << 28,
	ETMCR_RETURN_STACK = 1 << 29, /* PTM */

	ETMCCER_TIMESTAMPS_64 = 1 << 29,

	ETMIDR_MAJOR = 0xf << 8,
	ETMIDR_SECURITY_EXTENSIONS = 1 << 19,
	ETMIDR_ALTERNATIVE_BRANCHES = 1 << 20,
};

/* Values of ETMIDR_MAJOR, and of TRCIDR1_TRCARCHMAJ and TRCDEVARCH_ARCHVER. */
enum {
	ARCH_MAJOR_PTM = 3,
	ARCH_MAJOR_ETMV4 = 4,
};

static inline uint32_t register_field(uint64_t value, uint32_t mask)
{
	return (uint32_t)(value & mask) >> __builtin_ctz(mask);
}

static inline uint32_t register_with_field(uint32_t value, uint32_t mask, uint32_t field)
{
	return (value & ~mask) | field << __builtin_ctz(mask);
}

#endif
