#include "decoder/parallel/job.h"

#include "decoder/versions/views.h"

static const struct engine_kind *first_choice(enum engine_choice choice)
{
	return choice == ENGINE_OPENCSD ? &opencsd_engine : &native_engine;
}

static size_t lose_all(struct engine *engine, const struct slice *slice)
{
	engine_lose_sync(engine, LOSS_UNSUPPORTED, slice->position + slice->overlap);
	return slice->bytes.size;
}

static struct engine *open_none(const struct trace_unit *unit)
{
	(void)unit;
	return memory_zeroed(1, sizeof(struct engine));
}

static void close_none(struct engine *engine)
{
	free(engine);
}

/* Stands in where no engine takes the trace, so that its bytes are accounted for. */
static const struct engine_kind no_engine = {open_none, lose_all, close_none};

static struct engine *open_engine(const struct job *job, const struct engine_kind *kind)
{
	struct engine *engine = engine_open(kind, job->workers->plan, job->chunk, views_find);
	bool may_hand_over = kind == &native_engine && job->engine != ENGINE_NATIVE;
	if (!engine && may_hand_over)
		engine = engine_open(&opencsd_engine, job->workers->plan, job->chunk, views_find);
	else if (engine)
		engine->hands_over = may_hand_over;
	if (!engine)
		engine = engine_open(&no_engine, job->workers->plan, job->chunk, views_find);
	engine->builder.awaiting_stamp = !job->slice.overlap;
	return engine;
}

static enum stamps_kept stamps_needed(const struct workers *workers)
{
	const struct plan *plan = workers->plan;
	if (plan->timeless || workers->splitting == SPLIT_NEVER)
		return STAMPS_NONE;
	bool order_alone = workers->splitting == SPLIT_FOR_ORDER ||
			   (workers->splitting == SPLIT_AT_TIMES && !plan->trace_time);
	return workers->splitting == SPLIT_AT_ENDS || (order_alone && plan->streams.count == 1)
		   ? STAMPS_LAST
		   : STAMPS_ALL;
}

static size_t decode(struct job *job, struct engine *engine, struct locator *locator)
{
	uint64_t start = job->slice.position + job->slice.overlap;
	engine->locator = locator;
	engine->slice = &job->slice;
	engine->builder.paths = &locator->paths;
	engine->builder.stamps_kept = stamps_needed(job->workers);
	engine->builder.makes_long_runs = job->workers->splitting >= SPLIT_FOR_ORDER;
	engine->builder.skips_paths = job->workers->fills_lazily;
	engine->builder.lists_paths = job->workers->fills_lazily || job->previewed;
	batch_builder_open(&engine->builder, &job->batch, start);
	engine_update_view(engine, start);
	size_t used = engine->kind->decode(engine, &job->slice);
	views_leave_slice(engine);
	return used;
}

static void prepend_chain(struct slice *slice, const struct chain *chain, uint8_t *bytes)
{
	slice->bytes.data = memcpy(bytes - chain->left, chain->bytes, chain->left);
	slice->bytes.size += chain->left;
	slice->position -= chain->left;
}

static void show_previews(struct job *job, unsigned worker)
{
	const struct workers *workers = job->workers;
	struct batch *batch = &job->batch;
	const struct paths *paths = &workers->locators[worker]->paths;
	const struct path_use *uses = batch->path_uses.items;
	struct previewed_run shown = {.unit = job->chunk->unit,
				      .ranges = batch->ranges.items,
				      .uses_end = uses,
				      .store = paths->store,
				      .path_count = paths_count(paths)};
	vec_each (run, &batch->runs) {
		shown.thread_state = run->thread_state;
		shown.start = shown.end;
		shown.end += run->count;
		shown.uses = shown.uses_end;
		shown.uses_end =
		    path_uses_from(shown.uses, uses + batch->path_uses.count, shown.end);
		for (unsigned i = 0; run->count && i < workers->preview_count; i++) {
			shown.kept = &job->kept[i];
			if (workers->previews[i].look)
				workers->previews[i].look(workers->previews[i].context, worker,
							  &shown);
		}
	}
}

static void forget_paths(struct workers *workers, unsigned worker)
{
	struct paths *paths = &workers->locators[worker]->paths;
	for (unsigned i = 0; i < workers->preview_count; i++)
		if (workers->previews[i].forget)
			workers->previews[i].forget(workers->previews[i].context, worker, paths);
}

static void run(struct task *task, unsigned worker)
{
	struct job *job = (struct job *)task;
	struct slice *slice = &job->slice;
	struct locator **locator = &job->workers->locators[worker];
	if (!*locator)
		*locator = locator_new(job->workers->blocks, job->workers->paths,
				       job->workers->plan->history);

	/* The verifier's jobs may outlast a failed decode, and so its preview. */
	if (paths_are_full(&(*locator)->paths) &&
	    (job->previewed || !job->workers->preview_count)) {
		forget_paths(job->workers, worker);
		paths_renew(&(*locator)->paths);
	}

	struct engine *engine;
	if (job->continues) {
		engine = job->chain->engine;
		job->chain->engine = NULL;
		prepend_chain(slice, job->chain, job->buffer.items + PACKET_LONGEST);
	} else {
		engine = open_engine(job, first_choice(job->engine));
	}
	size_t used = decode(job, engine, *locator);
	if (engine->gave_up) {
		engine->kind->close(engine);
		engine = open_engine(job, &opencsd_engine);
		used = decode(job, engine, *locator);
	}

	if (slice->end == SLICE_ENDS_CHUNK && job->chunk->loss_after != LOSS_CAUSE_COUNT)
		batch_builder_end_run(&engine->builder, RUN_LOSS, (uint8_t)job->chunk->loss_after,
				      0);
	enum run_end end = slice->end != SLICE_ENDS_CHUNK ? RUN_CONTINUES
			   : job->ends_stream             ? RUN_STREAM_END
							  : RUN_AUX_SPAN_END;
	batch_builder_close(&engine->builder, slice->position + used, job->next_stamp, end);
	if (job->previewed)
		show_previews(job, worker);
	if (job->workers->fills_lazily)
		job->unfilled = path_store_hold((*locator)->paths.store);
	job->accounted = used - slice->overlap;
	if (slice->end == SLICE_CHAINED) {
		job->chain->engine = engine;
		job->chain->left = slice->bytes.size - used;
		memcpy(job->chain->bytes, slice->bytes.data + used, job->chain->left);
	} else {
		engine->kind->close(engine);
	}
}

struct job *job_new(struct workers *workers)
{
	struct job *job = workers->spare;
	if (job)
		workers->spare = job->next;
	else
		job = memory_zeroed(1, sizeof *job);
	job->task.run = run;
	job->workers = workers;
	job->next = NULL;
	job->holders = 1;
	return job;
}

void job_submit(struct job *job)
{
	job->workers->jobs_ahead++;
	pool_submit(job->workers->pool, &job->task);
}

void job_release(struct job *job)
{
	if (job && !--job->holders) {
		path_store_release(job->unfilled);
		job->unfilled = NULL;
		job->next = job->workers->spare;
		job->workers->spare = job;
	}
}

void workers_open(struct workers *workers, const struct plan *plan, struct pool *pool)
{
	*workers =
	    (struct workers){.plan = plan,
			     .pool = pool,
			     .locators = memory_zeroed(pool_size(pool), sizeof(struct locator *))};
}

struct forgetting {
	struct task task;
	struct workers *workers;
	unsigned worker;
};

static void forget_last_paths(struct task *task, unsigned runner)
{
	(void)runner;
	const struct forgetting *forgetting = (struct forgetting *)task;
	forget_paths(forgetting->workers, forgetting->worker);
}

void workers_finish_preview(struct workers *workers)
{
	unsigned count = workers->preview_count ? pool_size(workers->pool) : 0;
	struct forgetting *tasks = memory_zeroed(count, sizeof *tasks);
	for (unsigned i = 0; i < count; i++) {
		tasks[i] = (struct forgetting){{.run = forget_last_paths}, workers, i};
		if (workers->locators[i])
			pool_submit(workers->pool, &tasks[i].task);
	}
	for (unsigned i = 0; i < count; i++)
		if (workers->locators[i])
			pool_wait(workers->pool, &tasks[i].task);
	free(tasks);
}

void workers_drop_previews(struct workers *workers)
{
	for (struct job *job = workers->spare; job; job = job->next)
		for (unsigned i = 0; i < workers->preview_count; i++) {
			if (job->kept[i])
				workers->previews[i].release(job->kept[i]);
			job->kept[i] = NULL;
		}
	workers->preview_count = 0;
}

void workers_close(struct workers *workers)
{
	workers_drop_previews(workers);
	while (workers->spare) {
		struct job *job = workers->spare;
		workers->spare = job->next;
		vec_free(&job->buffer);
		batch_free(&job->batch);
		free(job);
	}
	for (unsigned i = 0; i < pool_size(workers->pool); i++)
		locator_free(workers->locators[i]);
	free(workers->locators);
}
