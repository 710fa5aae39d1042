/* The registers that shape a trace unit's packets, by name. */
#ifndef PERFIO_SNAPSHOT_UNIT_REGISTERS_H
#define PERFIO_SNAPSHOT_UNIT_REGISTERS_H

#include <stddef.h>

#include "perfio/trace.h"

struct unit_register {
	const char *name;
	size_t offset;                    /* in a struct trace_unit */
	uint32_t usual[PROTOCOL_ETE + 1]; /* in a common Cortex-A */
	bool etmv4;                       /* and ETE; else ETMv3 and PTM */
	bool may_matter;                  /* so that a value that is only assumed is worth a word */
};

enum {
	UNIT_REGISTER_COUNT = 9
};

extern const struct unit_register unit_registers[UNIT_REGISTER_COUNT];

static inline bool unit_has_register(enum trace_protocol protocol, const struct unit_register *row)
{
	return row->etmv4 == (protocol >= PROTOCOL_ETMV4);
}

static inline uint32_t *unit_register_in(struct trace_unit *unit, const struct unit_register *row)
{
	return (uint32_t *)(void *)((char *)unit + row->offset);
}

/* That of a common core, with nothing optional turned on. */
struct trace_unit unit_usual(enum trace_protocol, enum core_profile);

#endif
