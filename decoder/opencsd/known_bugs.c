#include "decoder/opencsd/known_bugs.h"

#include "decoder/native/native.h"
#include "decoder/opencsd/library.h"

static bool commits_in_cycle_counts(const struct trace_unit *unit)
{
	return unit_speculates(unit) && (unit->configr & TRCCONFIGR_CCI) &&
	       packet_parser_for(unit).cycle_counts_commit;
}

/* Armv8.1-M came with ETMv4.5. */
static bool is_armv8_1_m(const struct trace_unit *unit)
{
	return unit->profile == PROFILE_M &&
	       register_field(unit->idr1, TRCIDR1_TRCARCHMAJ | TRCIDR1_TRCARCHMIN) >= 0x45;
}

bool known_bugs_miss_branches(const struct trace_unit *unit)
{
	return is_armv8_1_m(unit) && opencsd_is_old();
}

static bool has_q_elements(const struct trace_unit *unit)
{
	return unit->configr & TRCCONFIGR_QE;
}

static bool has_instrumentation(const struct trace_unit *unit)
{
	return unit->protocol == PROTOCOL_ETE && (unit->idr0 & TRCIDR0_ITE);
}

static const struct known_bug {
	bool (*applies)(const struct trace_unit *);
	const char *feature;
	bool is_loss; /* else the trace may not use it, and a loss is counted where it does */
} known_bugs[] = {
    {commits_in_cycle_counts, "speculation that is resolved in cycle count packets", true},
    {is_armv8_1_m, "the loop and branch instructions of Armv8.1-M", true},
    {has_q_elements, "Q elements", true},
    {has_instrumentation, "instrumentation packets", false},
};

void known_bugs_report(struct plan *plan, struct notes *notes)
{
	enum engine_choice engine = plan->options.engine;
	if (engine == ENGINE_NATIVE)
		return;
	vec_each (stream, &plan->streams) {
		const struct trace_unit *unit = stream->items->unit;
		bool native = native_supports(unit);
		if (native && engine == ENGINE_AUTO)
			continue;
		for (size_t i = 0; i < COUNT_OF(known_bugs); i++) {
			struct error ignored; /* the engine reports it */
			if (!known_bugs[i].applies(unit) || !opencsd_load(&ignored) ||
			    !opencsd_is_old())
				continue;
			notes_add(notes,
				  "OpenCSD %s cannot be relied on for %s, so instructions may be "
				  "missing or wrong: this needs a newer OpenCSD (1.8 will do)%s",
				  opencsd_library.ocsd_get_version_str(), known_bugs[i].feature,
				  native ? ", or --engine=auto" : "");
			if (known_bugs[i].is_loss && !(native && engine == ENGINE_VERIFY))
				plan->losses[LOSS_UNSUPPORTED].count++;
		}
	}
}
