#include "output/inject/injector.h"

#include "analysis/samples/recorded.h"
#include "output/inject/jit_file.h"
#include "output/inject/sideband_writer.h"
#include "session/remedy.h"

/* What is copied but for samples. The records about the trace go with the trace. */
enum {
	SIDEBAND_KINDS = 1 << EVENT_MMAP | 1 << EVENT_COMM | 1 << EVENT_FORK | 1 << EVENT_EXIT |
			 1 << EVENT_SWITCH | 1 << EVENT_LOST | 1 << EVENT_KSYMBOL |
			 1 << EVENT_TEXT_POKE | 1 << EVENT_OTHER
};

struct injector {
	struct sample_sink sink; /* first, so that a pointer to it is one to the injector */
	const struct injection *injection;
	const struct session *session;
	bool adds_stacks; /* recorded samples then come from the sampler */
	bool by_time;     /* the times of samples are moments of the recording */
	struct writer *writer;
	struct sideband_writer *sideband_writer;
	struct recorded recorded; /* the sampler would put them ahead of samples that are older */
	struct writer_stamp stamps[SAMPLE_ERROR + 1]; /* by kind */
	VEC(uint64_t) callchain, branches;
};

static bool in_kernel(const struct location *place)
{
	return place->image ? image_is_kernel(place->image) : place->address >> 63;
}

static void add_stacks(struct injector *injector, const struct sample *sample,
		       struct writer_sample *out)
{
	injector->callchain.count = injector->branches.count = 0;
	for (uint32_t i = 0; i < sample->callchain_depth; i++) {
		const struct location *frame = &sample->callchain[i];
		if (!i || in_kernel(frame) != in_kernel(frame - 1))
			vec_push(&injector->callchain,
				 in_kernel(frame) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
		vec_push(&injector->callchain, frame->address);
	}
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		vec_push(&injector->branches, sample->branches[i].from.address);
		vec_push(&injector->branches, sample->branches[i].to.address);
		vec_push(&injector->branches, sample->branches[i].flags);
	}
	out->callchain = (struct bytes){(const uint8_t *)injector->callchain.items,
					injector->callchain.count * sizeof(uint64_t)};
	out->branches = (struct bytes){(const uint8_t *)injector->branches.items,
				       injector->branches.count * sizeof(uint64_t)};
}

static bool keeps(const struct injector *injector, const struct sample *sample)
{
	const struct filter *filter = injector->session->filter;
	return filter_keeps_context(filter, sample->thread_state, sample->cpu, sample->time) &&
	       sample_passes_code_filter(sample, filter);
}

static void copy_sample(struct injector *injector, const struct sample *sample)
{
	if (injector->adds_stacks)
		recorded_pass(&injector->recorded, sample->event->moment);
	struct writer_stamp stamp = writer_stamp_of(injector->writer, sample->event);
	struct writer_sample added;
	add_stacks(injector, sample, &added);
	sideband_writer_prepare(injector->sideband_writer, &stamp, sample, sample->event->moment);
	writer_copy(injector->writer, sample->event, &added);
}

static bool belongs_to_trace(const struct injector *injector, const struct event *event)
{
	bool about_counters = event->type == PERF_RECORD_READ ||
			      event->type == PERF_RECORD_THROTTLE ||
			      event->type == PERF_RECORD_UNTHROTTLE;
	return event->type == PERF_RECORD_AUX_OUTPUT_HW_ID ||
	       (about_counters && injector->injection->strip);
}

/* Copies the records that come before the sample, and gives its stamp. */
static const struct writer_stamp *catch_up(struct injector *injector, const struct sample *sample,
					   uint64_t *moment)
{
	*moment = injector->by_time ? sample->time : decoder_moment(injector->session->decoder);
	if (injector->recorded.next_moment <= *moment)
		recorded_pass(&injector->recorded, *moment);
	struct writer_stamp *stamp = &injector->stamps[sample->kind];
	stamp->time = sample->time;
	stamp->pid = sample->thread_state->pid;
	stamp->tid = sample->thread_state->tid;
	stamp->cpu = sample->cpu;
	return stamp;
}

static void write_sample(struct injector *injector, const struct sample *sample)
{
	uint64_t moment;
	const struct writer_stamp *stamp = catch_up(injector, sample, &moment);
	if (sample->kind == SAMPLE_ERROR) {
		writer_trace_error(injector->writer, stamp, sample->loss + 1U, sample->ip.address,
				   remedy_loss_words(injector->session, sample->loss).cause);
		return;
	}
	struct writer_sample out = {
	    .in_kernel = in_kernel(sample->ip.address ? &sample->ip : &sample->target),
	    .ip = sample->ip.address,
	    .address = sample->target.address,
	    .period = sample->period,
	};
	if (sample->callchain_depth || sample->branch_count)
		add_stacks(injector, sample, &out);
	sideband_writer_prepare(injector->sideband_writer, stamp, sample, moment);
	writer_sample(injector->writer, stamp, &out);
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample)
{
	struct injector *injector = (struct injector *)sink;
	if (sample->kind == SAMPLE_SIDEBAND) {
		if (!belongs_to_trace(injector, sample->event))
			sideband_writer_copy(injector->sideband_writer, sample->event);
	} else if (keeps(injector, sample)) {
		(sample->kind == SAMPLE_RECORDED ? copy_sample : write_sample)(injector, sample);
	}
	return !writer_failed(injector->writer);
}

static uint64_t stack_parts(uint32_t callchain_size, uint32_t branch_stack_size)
{
	return (callchain_size ? PERF_SAMPLE_CALLCHAIN : 0U) |
	       (branch_stack_size ? PERF_SAMPLE_BRANCH_STACK : 0U);
}

/* The samples have the fields that a script shows for them by default. */
static void open_writer(struct injector *injector, const struct sampling *sampling)
{
	const struct recording *recording = sampling->session->recording;
	const struct itrace *itrace = &sampling->itrace;
	uint64_t fields = recording->trace_evsel->sample_type & PERF_SAMPLE_CPU;
	if (decoder_has_time(sampling->session->decoder) && recording->timestamps &&
	    !itrace->timeless)
		fields |= PERF_SAMPLE_TIME;
	injector->by_time = recording->timed && (fields & PERF_SAMPLE_TIME);

	struct writer_event events[2];
	struct writer_plan plan = {
	    .recording = recording,
	    .events = events,
	    .strip = injector->injection->strip,
	    .added_parts =
		stack_parts(itrace->added_callchain_size, itrace->added_branch_stack_size),
	};
	if (itrace->branches || !itrace->period)
		events[plan.event_count++] = (struct writer_event){
		    PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 1, fields | PERF_SAMPLE_ADDR};
	if (itrace->period)
		events[plan.event_count++] = (struct writer_event){
		    PERF_COUNT_HW_INSTRUCTIONS, itrace->period,
		    fields | stack_parts(itrace->callchain_size, itrace->branch_stack_size)};
	injector->writer = writer_new(injector->injection->output, &plan, injector->session->notes);
	injector->stamps[SAMPLE_BRANCH] = injector->stamps[SAMPLE_ERROR] =
	    writer_stamp_new(injector->writer, 0);
	injector->stamps[SAMPLE_INSTRUCTION] =
	    writer_stamp_new(injector->writer, plan.event_count - 1);
}

static bool write_jit_files(const struct injector *injector, struct error *err)
{
	const struct injection *injection = injector->injection;
	size_t count;
	struct image *const *images = sideband_writer_jit_images(injector->sideband_writer, &count);
	if (count && !injection->jit_root)
		notes_add(injector->session->notes,
			  "perf will have no names for the samples in JIT code: pass --jit");
	for (size_t i = 0; injection->jit_root && i < count; i++)
		if (!jit_file_write(images[i], injection->jit_root, err))
			return false;
	return true;
}

bool injector_run(const struct sampling *sampling, const struct injection *injection,
		  struct error *err)
{
	struct injector injector = {
	    .sink = {.sample = take_sample}, .injection = injection, .session = sampling->session};
	open_writer(&injector, sampling);
	injector.sideband_writer = sideband_writer_new(sampling->session->recording,
						       sampling->session->history, injector.writer);

	/* Only the sampler can add stacks to recorded samples. */
	struct sampling traced = *sampling, copied = *sampling;
	injector.adds_stacks = itrace_adds_stacks(&sampling->itrace);
	traced.event_kinds = 0;
	copied.event_kinds = SIDEBAND_KINDS;
	if (!injection->strip)
		(injector.adds_stacks ? &traced : &copied)->event_kinds |= 1U << EVENT_SAMPLE;
	recorded_open(&injector.recorded, &copied, &injector.sink, NULL);
	if (sampler_run(&traced, &injector.sink))
		recorded_pass(&injector.recorded, MOMENT_LAST);

	bool ok = writer_finish(injector.writer, err) && write_jit_files(&injector, err);
	recorded_close(&injector.recorded);
	sideband_writer_free(injector.sideband_writer);
	vec_free(&injector.callchain);
	vec_free(&injector.branches);
	return ok;
}
