#include "output/compare/from_trace.h"

enum {
	KNOWN_BITS = 15
};

/* A pair of addresses that was seen before. Other code may be there by now. */
struct known_step {
	struct location from, to;
	uint32_t step;
	uint8_t kind; /* 1 + its enum step_kind, or 0 for an empty slot */
	bool kept;
};

struct collector {
	struct sample_sink sink;
	struct execution *execution;
	const struct filter *filter;
	struct known_step *known; /* a direct-mapped cache */
	const struct thread_state *thread_state;
	struct execution_thread *thread; /* that thread state's */
	struct text scratch;
};

static const char *visible(struct collector *collector, const char *name)
{
	collector->scratch.size = 0;
	text_name(&collector->scratch, name);
	const char *text = text_terminated(&collector->scratch);
	return execution_name(collector->execution, text, collector->scratch.size);
}

static struct place place_of(struct collector *collector, const struct location *at)
{
	const struct symbol *symbol = at->image ? image_symbol(at->image, at->offset) : NULL;
	const char *path =
	    visible(collector, at->image ? image_name(at->image) : EXECUTION_UNKNOWN);
	return (struct place){
	    .symbol = visible(collector,
			      symbol ? image_symbol_name(at->image, symbol) : EXECUTION_UNKNOWN),
	    .binary = execution_base_name(collector->execution, path, strlen(path)),
	    .address = at->address,
	    .symbol_offset = symbol ? at->offset - symbol->offset : EXECUTION_ABSENT,
	    .binary_offset = at->image ? at->offset : EXECUTION_ABSENT,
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
	return a->address == b->address && a->image == b->image && a->offset == b->offset;
}

static const struct known_step *step_of(struct collector *collector, const struct sample *sample,
					enum step_kind kind)
{
	uint64_t hash = table_mix(table_mix(kind, sample->ip.address), sample->target.address);
	struct known_step *known = &collector->known[hash >> (64 - KNOWN_BITS)];
	if (known->kind == kind + 1 && same_code(&known->from, &sample->ip) &&
	    same_code(&known->to, &sample->target))
		return known;
	struct step step = {PLACE_NONE, PLACE_NONE, kind};
	if (kind != STEP_START)
		step.from = place_of(collector, &sample->ip);
	if (kind == STEP_START || kind == STEP_BRANCH)
		step.to = place_of(collector, &sample->target);
	*known = (struct known_step){
	    sample->ip, sample->target, execution_step(collector->execution, &step),
	    (uint8_t)(kind + 1), sample_passes_code_filter(sample, collector->filter)};
	return known;
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample)
{
	struct collector *collector = (struct collector *)sink;
	const struct thread_state *thread_state = sample->thread_state;
	if (!filter_keeps_context(collector->filter, thread_state, sample->cpu, sample->time))
		return true;
	if (thread_state != collector->thread_state) {
		collector->thread_state = thread_state;
		collector->thread =
		    execution_thread(collector->execution, thread_state->pid, thread_state->tid);
		collector->thread->name = visible(collector, thread_state->comm);
	}
	enum step_kind kind = kind_of(sample);
	const struct known_step *known = step_of(collector, sample, kind);
	if (known->kept || (kind == STEP_START && collector->thread->stopped))
		execution_add(collector->execution, collector->thread,
			      (struct visit){known->step, sample->cpu, sample->time});
	return !collector->execution->failed;
}

bool from_trace_read(struct execution *execution, const struct sampling *sampling,
		     struct error *err)
{
	struct collector collector = {.sink.sample = take_sample,
				      .execution = execution,
				      .filter = sampling->session->filter};
	collector.known = memory_zeroed(1 << KNOWN_BITS, sizeof *collector.known);
	execution->has_branches = sampling->itrace.branches;
	execution->period = sampling->itrace.period;
	sampler_run(sampling, &collector.sink);
	free(collector.known);
	text_free(&collector.scratch);
	return execution_finish(execution, err);
}
