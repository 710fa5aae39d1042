/* Finds a unit's settings by decoding the start of its trace under each. */
#include "base/text.h"
#include "decoder/protocol/alignment.h"
#include "decoder/protocol/registers.h"
#include "session/session.h"

enum {
	SHORT_SAMPLE = 12 << 10, /* a few sync periods */
	LONG_SAMPLE = 256 << 10, /* for a setting that the start of the trace does not show */
	FIT_RATIO = 50, /* settings fit if so many bytes decode for each that is contradicted */
};

#define AT(member) offsetof(struct trace_unit, member)
#define ETMV3_OR_PTM (1 << PROTOCOL_ETMV3 | 1 << PROTOCOL_PTM)
#define ETMV4_OR_ETE (1 << PROTOCOL_ETMV4 | 1 << PROTOCOL_ETE)

/* The bits that change how packets are read, and that differ among common set-ups. */
static const struct variant {
	unsigned protocols;
	uint32_t flipped;
	size_t offset; /* of the register */
} variants[] = {
    {1 << PROTOCOL_PTM, ETMCR_RETURN_STACK, AT(etmcr)},
    {ETMV3_OR_PTM, ETMCR_CYCLE_ACCURATE, AT(etmcr)},
    {ETMV3_OR_PTM, ETMCR_CONTEXT_ID_SIZE, AT(etmcr)},
    {ETMV3_OR_PTM, ETMCCER_TIMESTAMPS_64, AT(ccer)},
    {1 << PROTOCOL_ETMV3, ETMIDR_ALTERNATIVE_BRANCHES, AT(idr)},
    {ETMV4_OR_ETE, TRCCONFIGR_RS, AT(configr)},
    {ETMV4_OR_ETE, (1 ^ 4) << 10, AT(idr2)}, /* a VMID of one byte or of four */
    {ETMV4_OR_ETE, TRCIDR2_WFXMODE, AT(idr2)},
    {ETMV4_OR_ETE, TRCIDR0_COMMOPT, AT(idr0)},
    {ETMV4_OR_ETE, 0xff, AT(idr8)}, /* it speculates, and commits before it is that deep */
};

struct fit {
	struct trace_unit unit;
	uint64_t decoded, contradicted, lost; /* bytes; the last does not count the sample's ends */
	uint64_t malformed;                   /* among those that are contradicted */
	uint64_t instructions;
};

struct trials {
	struct session *session;
	struct pool *pool;
	struct notes *notes; /* which nobody reads */
};

static struct fit try_unit(const struct trials *trials, struct trace_unit unit)
{
	struct session *session = trials->session;
	struct fit fit = {.unit = unit};
	struct error ignored;
	bare_set_unit(session->recording, 0, unit);
	struct decoder *decoder =
	    decoder_new(session->recording, session->history, &(struct decoder_options){0},
			trials->pool, trials->notes, &ignored);
	if (!decoder)
		return fit;
	while (decoder_next(decoder))
		continue;
	const struct ledger *ledger = decoder_ledger(decoder);
	fit.instructions = ledger->instructions;
	fit.decoded = ledger->instructions ? ledger->decoded : 0;
	for (size_t i = 0; i < ledger->loss_count; i++) {
		const struct loss *loss = &ledger->losses[i];
		uint64_t bytes = MAX(loss->bytes, loss->count);
		if (loss->cause == LOSS_CODE_DISAGREES || loss->cause == LOSS_MALFORMED ||
		    loss->cause == LOSS_OPENCSD_FAILED)
			fit.contradicted += bytes;
		if (loss->cause == LOSS_MALFORMED)
			fit.malformed += bytes;
		if (loss->cause != LOSS_TRUNCATED && loss->cause != LOSS_BEFORE_SYNC)
			fit.lost += bytes;
	}
	decoder_free(decoder);
	return fit;
}

static bool is_perfect(const struct fit *fit)
{
	return fit->decoded && !fit->lost;
}

static bool fits_code(const struct fit *fit)
{
	return fit->decoded && fit->contradicted * FIT_RATIO <= fit->decoded;
}

/* Whatever the code, settings under which the packets parse beat those under which most do not. */
static bool parses_better(const struct fit *fit, const struct fit *best)
{
	return best->malformed * 2 > best->decoded + best->lost && fit->lost && !fit->malformed;
}

/*
 * With the wrong ELF file, some settings do a little better by chance, and none fits. Others seem
 * to fit since they drop atoms unseen, as speculation does that is never committed.
 */
static bool is_better(const struct fit *fit, const struct fit *best)
{
	if (parses_better(fit, best))
		return true;
	if (!fits_code(fit) ||
	    (unit_speculates(&fit->unit) && fit->instructions < best->instructions))
		return false;
	return is_perfect(fit) || fit->decoded > best->decoded + best->decoded / 8 ||
	       (fit->decoded >= best->decoded && fit->contradicted < best->contradicted);
}

/* Each bit of `chosen` stands for a variant. False if one is not of that protocol. */
static bool vary(struct trace_unit *unit, unsigned chosen)
{
	for (size_t i = 0; i < COUNT_OF(variants); i++) {
		if (!(chosen >> i & 1))
			continue;
		if (!(variants[i].protocols >> unit->protocol & 1))
			return false;
		*unit_register_in(unit, &(struct unit_register){.offset = variants[i].offset}) ^=
		    variants[i].flipped;
	}
	return true;
}

/* The fewest changes come first. What the options give is kept. */
static struct fit search_from(const struct trials *trials, struct fit best,
			      const struct bare_options *options)
{
	struct trace_unit first = best.unit;
	for (int changes = 0; changes <= (int)COUNT_OF(variants); changes++) {
		for (unsigned code = 0; code < 2U << COUNT_OF(variants) && !is_perfect(&best);
		     code++) {
			/* ETMv3 and PTM have the same A-sync, and so have ETMv4 and ETE. */
			enum trace_protocol protocol =
			    first.protocol ^ (code >> COUNT_OF(variants));
			struct trace_unit unit = unit_usual(protocol, first.profile);
			bool exists = protocol == first.protocol || first.profile == PROFILE_A;
			if (__builtin_popcount(code) != changes || !exists ||
			    (options->has_protocol && protocol != options->protocol) ||
			    !vary(&unit, code))
				continue;
			unit.trace_id = first.trace_id;
			unit.idr1 = protocol == first.protocol ? first.idr1 : unit.idr1;
			struct fit fit = try_unit(trials, bare_options_apply(options, unit));
			best = is_better(&fit, &best) ? fit : best;
		}
	}
	return best;
}

static void note_settings(const struct session *session, const char *words, enum framing framing,
			  struct trace_unit unit)
{
	struct text options = {0};
	bare_options_describe(framing, unit, &options);
	notes_add(session->notes, "%s %s", words, text_terminated(&options));
	text_free(&options);
}

/* Code that is missing says nothing against settings under which the rest decodes. */
static bool is_uncontradicted(const struct fit *fit)
{
	return fit->decoded > fit->lost && !fit->contradicted;
}

/* Such settings can make the wrong code seem to fit: atoms go uncommitted, or count as cycles. */
static bool hides_atoms(const struct trace_unit *unit, const struct trace_unit *usual)
{
	return (unit_speculates(unit) && !unit_speculates(usual)) ||
	       (unit->etmcr & ~usual->etmcr & ETMCR_CYCLE_ACCURATE);
}

static struct fit fit_unit(const struct trials *trials, enum framing framing,
			   struct trace_unit unit)
{
	const struct bare_options *options = &trials->session->options->bare;
	struct fit first = try_unit(trials, unit);
	if (is_uncontradicted(&first))
		return first;
	struct fit best = search_from(trials, first, options);
	if (first.contradicted > first.malformed && hides_atoms(&best.unit, &first.unit))
		notes_add(
		    trials->session->notes,
		    "the code fits the trace only if the unit speculates or counts cycles: if it "
		    "does neither, the ELF file is of another build, and --registers will show "
		    "where");
	if (bare_options_given(options) && !is_perfect(&best)) {
		struct fit unbound = search_from(trials, best, &(struct bare_options){0});
		if (is_better(&unbound, &best))
			note_settings(trials->session, "the trace fits its code better with",
				      framing, unbound.unit);
	}
	return best;
}

/* Each unit in turn stands first in the recording, with a sample as its only trace. */
bool bare_fit(struct session *session, struct error *err)
{
	struct recording *recording = session->recording;
	const struct selection *selection = &session->options->selection;
	const struct snapshot *snapshot = recording->arm_snapshot;
	struct bytes whole = snapshot->source;
	enum framing framing = snapshot->framing;
	const struct aux_span *aux_span = recording->aux_spans;
	size_t count = recording->unit_count;
	size_t lead = aux_span->seek_alignment ? alignment_find(recording, aux_span) : 0;
	struct text *samples = memory_zeroed(count, sizeof *samples);
	for (size_t i = 0; i < count; i++)
		if (!selection->has_trace_id || recording->units[i].trace_id == selection->trace_id)
			bare_sample(aux_span, lead, recording->units[i].trace_id, LONG_SAMPLE,
				    &samples[i]);

	struct trials trials = {session, pool_new(1), notes_new()};
	VEC(struct trace_unit) kept = {0};
	for (size_t i = 0; i < count; i++) {
		struct fit fit = {.unit = recording->units[i]};
		struct bytes sample = {(const uint8_t *)samples[i].data, samples[i].size};
		struct bytes start = {sample.data, MIN(sample.size, SHORT_SAMPLE)};
		if (start.size && bare_set_bytes(recording, start, FRAMING_RAW, err))
			fit = fit_unit(&trials, framing, fit.unit);
		if (sample.size > start.size && is_uncontradicted(&fit) &&
		    bare_set_bytes(recording, sample, FRAMING_RAW, err)) {
			struct fit longer = fit_unit(&trials, framing, fit.unit);
			fit = fits_code(&longer) ? longer : fit;
		}
		if (!snapshot->sources.items[i].doubtful || fits_code(&fit))
			vec_push(&kept, fit.unit);
		text_free(&samples[i]);
	}
	for (size_t i = 0; i < kept.count; i++)
		bare_set_unit(recording, i, kept.items[i]);
	bare_keep_units(recording, kept.count);
	vec_free(&kept);
	free(samples);
	pool_free(trials.pool);
	notes_free(trials.notes);
	return bare_set_bytes(recording, whole, framing, err);
}

void bare_note_settings(const struct session *session)
{
	const struct recording *recording = session->recording;
	const struct selection *selection = &session->options->selection;
	for (size_t i = 0; i < recording->unit_count; i++)
		if (!selection->has_trace_id || recording->units[i].trace_id == selection->trace_id)
			note_settings(session, "read as a bare trace buffer, with",
				      recording->arm_snapshot->framing, recording->units[i]);
}
