#include "output/compare/from_trace.h"

#include "analysis/samples/branch.h"

enum {
	KNOWN_BITS = 15,
	GROUP = 256, /* of ranges */
};

/* A pair of addresses that was seen before. Other code may be there by now. */
struct known_step {
	struct location from, to;
	uint32_t step;
	uint8_t kind; /* 1 + its enum step_kind, or 0 for an empty slot */
	bool kept;
};

/* The same for a branch within a run, which its ranges tell for good. */
struct known_branch {
	const struct block *from, *to;
	uint64_t from_start, to_start;
	uint32_t step;
	bool is_listed;
};

struct collector {
	struct sample_sink sink;
	struct execution *execution;
	const struct filter *filter;
	struct known_step *known;      /* a direct-mapped cache */
	struct known_branch *branches; /* likewise */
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

static void enter_thread(struct collector *collector, const struct thread_state *thread_state)
{
	if (thread_state == collector->thread_state)
		return;
	collector->thread_state = thread_state;
	collector->thread =
	    execution_thread(collector->execution, thread_state->pid, thread_state->tid);
	collector->thread->name = visible(collector, thread_state->comm);
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample)
{
	struct collector *collector = (struct collector *)sink;
	if (!filter_keeps_context(collector->filter, sample->thread_state, sample->cpu,
				  sample->time))
		return true;
	enter_thread(collector, sample->thread_state);
	enum step_kind kind = kind_of(sample);
	const struct known_step *known = step_of(collector, sample, kind);
	if (known->kept || (kind == STEP_START && collector->thread->stopped))
		execution_add(collector->execution, collector->thread,
			      (struct visit){known->step, sample->cpu, sample->time});
	return !collector->execution->failed;
}

static struct known_branch *slot_of(const struct collector *collector, const struct range *from)
{
	uint64_t hash = table_mix(range_start(from), range_start(from + 1));
	return &collector->branches[hash >> (64 - KNOWN_BITS)];
}

static const struct known_branch *branch_from(struct collector *collector, const struct range *from)
{
	struct known_branch *branch = slot_of(collector, from);
	if (branch->from == from->block && branch->to == from[1].block &&
	    branch->from_start == range_start(from) && branch->to_start == range_start(from + 1))
		return branch;
	struct sample sample = {.kind = SAMPLE_BRANCH};
	branch_describe(&sample, from, from + 1);
	const struct known_step *known = step_of(collector, &sample, STEP_BRANCH);
	*branch = (struct known_branch){
	    from->block,       from[1].block,
	    range_start(from), range_start(from + 1),
	    known->step,       known->kept && execution_lists(collector->execution, known->step)};
	return branch;
}

/* A sample for each branch took four times as long. */
static bool take_branches(struct sample_sink *sink, const struct run *run, enum sample_kind kind)
{
	(void)kind;
	struct collector *collector = (struct collector *)sink;
	if (!filter_keeps_context(collector->filter, run->thread_state, run->cpu, run->time))
		return true;
	for (size_t first = 0; first + 1 < run->count; first += GROUP) {
		const struct range *taken[GROUP];
		size_t count = 0, listed = 0;
		for (size_t i = first; i < MIN(first + GROUP, run->count - 1); i++) {
			taken[count] = &run->ranges[i];
			count += range_taken(&run->ranges[i]);
		}
		if (!count)
			continue;
		enter_thread(collector, run->thread_state);
		for (size_t i = 0; i < count; i++)
			__builtin_prefetch(slot_of(collector, taken[i]));
		uint32_t steps[GROUP];
		for (size_t i = 0; i < count; i++) {
			const struct known_branch *branch = branch_from(collector, taken[i]);
			steps[listed] = branch->step;
			listed += branch->is_listed;
		}
		execution_add_branches(collector->execution, collector->thread, steps, listed);
	}
	return !collector->execution->failed;
}

bool from_trace_read(struct execution *execution, const struct sampling *sampling,
		     struct error *err)
{
	struct collector collector = {.sink.sample = take_sample,
				      .execution = execution,
				      .filter = sampling->session->filter};
	collector.known = memory_zeroed(1 << KNOWN_BITS, sizeof *collector.known);
	collector.branches = memory_zeroed(1 << KNOWN_BITS, sizeof *collector.branches);
	if (sampling->itrace.branches && !execution->exact)
		collector.sink.whole_run = take_branches;
	execution->has_branches = sampling->itrace.branches;
	execution->period = sampling->itrace.period;
	sampler_run(sampling, &collector.sink);
	free(collector.known);
	free(collector.branches);
	text_free(&collector.scratch);
	return execution_finish(execution, err);
}
