/* What a trace unit's registers say about its packets. The fields are in perfio/registers.h. */
#ifndef DECODER_PROTOCOL_REGISTERS_H
#define DECODER_PROTOCOL_REGISTERS_H

#include "perfio/registers.h"
#include "perfio/trace.h"

static inline bool unit_has_return_stack(const struct trace_unit *unit)
{
	return unit->configr & TRCCONFIGR_RS;
}

/* Whether WFI and WFE take an atom. */
static inline bool unit_traces_waits(const struct trace_unit *unit)
{
	return unit->idr2 & TRCIDR2_WFXMODE;
}

static inline bool unit_counts_cycles(const struct trace_unit *unit)
{
	return (unit->configr & TRCCONFIGR_CCI) || (unit->etmcr & ETMCR_CYCLE_ACCURATE);
}

/* TRCIDR8 is MAXSPEC, the most P0 elements that can await a commit. */
static inline bool unit_speculates(const struct trace_unit *unit)
{
	return unit->idr8 != 0;
}

static inline bool unit_traces_data_or_conditions(const struct trace_unit *unit)
{
	return unit->configr &
	       (TRCCONFIGR_INSTP0 | TRCCONFIGR_COND | TRCCONFIGR_DA | TRCCONFIGR_DV);
}

#endif
