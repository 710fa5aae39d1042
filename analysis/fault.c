#include "analysis/fault.h"

bool exception_is_fault(enum exception exception)
{
	switch (exception) {
	case EXCEPTION_TRAP:
	case EXCEPTION_INSTRUCTION_DEBUG:
	case EXCEPTION_DATA_DEBUG:
	case EXCEPTION_ALIGNMENT:
	case EXCEPTION_INSTRUCTION_FAULT:
	case EXCEPTION_DATA_FAULT:
		return true;
	default:
		return false;
	}
}

/* 0 stands for no address too, but ETMv4 always gives that of an instruction fault. */
static bool has_address(const struct decoder *decoder, const struct run *run)
{
	return run->address || (run->detail == EXCEPTION_INSTRUCTION_FAULT &&
				decoder_unit(decoder)->protocol >= PROTOCOL_ETMV4);
}

struct fault_site fault_site_of(struct fault_finder finder, const struct run *run)
{
	struct fault_site site = {.at.address = run->address};
	if (!has_address(finder.decoder, run) ||
	    !run_locate(run, finder.history, run->address, &site.at))
		return site;
	site.is_wild = !site.at.image && (run->detail == EXCEPTION_INSTRUCTION_FAULT ||
					  run->detail == EXCEPTION_ALIGNMENT);
	return site;
}

bool fault_find(struct fault_finder finder, const struct run *run, struct location *at)
{
	if (run->end != RUN_EXCEPTION || !exception_is_fault(run->detail) ||
	    !has_address(finder.decoder, run))
		return false;
	*at = fault_site_of(finder, run).at;
	return true;
}
