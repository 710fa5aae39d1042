#include "perfio/snapshot/unit_registers.h"

#define AT(member) offsetof(struct trace_unit, member)

const struct unit_register unit_registers[] = {
    {"ETMCR", AT(etmcr), {0}, false, true},
    {"ETMIDR", AT(idr), {0x410cf250, 0x411cf312}, false, true},
    {"ETMCCER", AT(ccer), {0x344008f2, 0x34c01ac2}, false, true},
    {"TRCCONFIGR", AT(configr), {0, 0, 1, 1}, true, true},
    {"TRCIDR0", AT(idr0), {0, 0, 0x28000ea1, 0x2801cea1}, true, true},
    {"TRCIDR1", AT(idr1), {0, 0, 0x4100f403, 0x4100fff0}, true, false},
    {"TRCIDR2", AT(idr2), {0, 0, 0x00000488, 0xd0001088}, true, true},
    {"TRCIDR8", AT(idr8), {0}, true, false},
    {"TRCDEVARCH", AT(devarch), {0, 0, 0, 0x47705a13}, true, false},
};

struct trace_unit unit_usual(enum trace_protocol protocol, enum core_profile profile)
{
	struct trace_unit unit = {.protocol = protocol, .profile = profile};
	for (size_t i = 0; i < UNIT_REGISTER_COUNT; i++)
		*unit_register_in(&unit, &unit_registers[i]) = unit_registers[i].usual[protocol];
	if (protocol == PROTOCOL_ETMV3 && profile != PROFILE_A) {
		unit.idr = profile == PROFILE_M ? 0x4114f250 : 0x4104f230; /* Cortex-M4, -R5 */
		unit.ccer = profile == PROFILE_M ? 0x18541800 : 0;
	} else if (protocol == PROTOCOL_ETMV4 && profile != PROFILE_A) {
		unit.idr2 = profile == PROFILE_M ? 0x4 : 0x484; /* addresses have 32 bits */
	}
	return unit;
}
