#include "output/compare/from_trace.h"

/* A pair of addresses that was seen before. Other code may be there by now. */
struct known_step {
	struct location from, to;
	uint32_t step;
	bool kept;
};

struct collector {
	struct sample_sink sink;
	struct flow *flow;
	const struct filter *filter;
	struct table known[STEP_INTERRUPT + 1]; /* by kind, then addresses */
	struct arena arena;
	const struct phase *phase;
	struct flow_thread *thread; /* of phase */
	struct text scratch;
};

static const char *visible(struct collector *collector, const char *name)
{
	collector->scratch.size = 0;
	text_name(&collector->scratch, name);
	const char *text = text_terminated(&collector->scratch);
	return flow_name(collector->flow, text, collector->scratch.size);
}

static struct place place_of(struct collector *collector, const struct location *at)
{
	const struct symbol *symbol = at->image ? image_symbol(at->image, at->offset) : NULL;
	const char *path = visible(collector, at->image ? image_name(at->image) : FLOW_UNKNOWN);
	return (struct place){
	    .symbol =
		visible(collector, symbol ? image_symbol_name(at->image, symbol) : FLOW_UNKNOWN),
	    .binary = flow_base_name(collector->flow, path, strlen(path)),
	    .address = at->address,
	    .symbol_offset = symbol ? at->offset - symbol->offset : FLOW_ABSENT,
	    .binary_offset = at->image ? at->offset : FLOW_ABSENT,
	};
}

static enum step_kind kind_of(const struct sample *sample)
{
	if (sample->kind == SAMPLE_INSTRUCTION)
		return STEP_INSTRUCTION;
	if (sample->flags & FLAG_TRACE_END)
		return sample->flags & FLAG_INTERRUPT ? STEP_INTERRUPT : STEP_STOP;
	return sample->flags & FLAG_TRACE_BEGIN ? STEP_START : STEP_BRANCH;
}

static bool same_code(const struct location *a, const struct location *b)
{
	return a->image == b->image && a->offset == b->offset;
}

static const struct known_step *step_of(struct collector *collector, const struct sample *sample,
					enum step_kind kind)
{
	struct table_entry *entry =
	    table_insert(&collector->known[kind], sample->ip.address, sample->target.address);
	struct known_step *known = entry->pointer;
	if (known && same_code(&known->from, &sample->ip) && same_code(&known->to, &sample->target))
		return known;
	if (!known)
		known = entry->pointer = arena_alloc(&collector->arena, sizeof *known);
	struct step step = {PLACE_NONE, PLACE_NONE, kind};
	if (kind != STEP_START)
		step.from = place_of(collector, &sample->ip);
	if (kind == STEP_START || kind == STEP_BRANCH)
		step.to = place_of(collector, &sample->target);
	*known = (struct known_step){sample->ip, sample->target, flow_step(collector->flow, &step),
				     filter_keeps_sample_code(collector->filter, sample)};
	return known;
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample)
{
	struct collector *collector = (struct collector *)sink;
	const struct phase *phase = sample->phase;
	if (!filter_keeps_context(collector->filter, phase, sample->cpu, sample->time))
		return true;
	if (phase != collector->phase) {
		collector->phase = phase;
		collector->thread = flow_thread(collector->flow, phase->pid, phase->tid);
		collector->thread->name = visible(collector, phase->comm);
	}
	enum step_kind kind = kind_of(sample);
	const struct known_step *known = step_of(collector, sample, kind);
	if (known->kept || (kind == STEP_START && collector->thread->stopped))
		flow_add(collector->flow, collector->thread,
			 (struct visit){known->step, sample->cpu, sample->time});
	return !collector->flow->failed;
}

bool from_trace_read(struct flow *flow, const struct sampling *sampling,
		     const struct filter *filter, struct error *err)
{
	struct collector collector = {.sink.sample = take_sample, .flow = flow, .filter = filter};
	flow->has_branches = sampling->itrace.branches;
	flow->period = sampling->itrace.period;
	sampler_run(sampling, &collector.sink);
	for (size_t i = 0; i < COUNT_OF(collector.known); i++)
		table_free(&collector.known[i]);
	arena_free(&collector.arena);
	text_free(&collector.scratch);
	return flow_finish(flow, err);
}
