#include "cli/weight.h"

#include "base/option.h"

bool weight_set(void *by_cycles, const char *value, struct error *err)
{
	static const char *const names[] = {"instructions", "cycles"};
	int chosen = option_choose(value, names, COUNT_OF(names), err);
	*(bool *)by_cycles = chosen > 0;
	return chosen >= 0;
}

bool weight_check(bool by_cycles, const struct session *session, struct error *err)
{
	return !by_cycles || decoder_has_cycles(session->decoder) ||
	       fail(err, "%s has no cycle counts to go by: record with -e cs_etm/cycacc/",
		    session->name);
}
