#include "decoder/batch.h"

void batch_free(struct batch *batch)
{
	vec_free(&batch->ranges);
	vec_free(&batch->runs);
	vec_free(&batch->stamps);
	vec_free(&batch->path_uses);
	vec_free(&batch->losses);
}

const struct path_use *batch_use_at(const struct batch *batch, size_t range, size_t hint)
{
	const struct path_use *first = batch->path_uses.items;
	size_t count = batch->path_uses.count;
	const struct path_use *from =
	    hint < count && first[hint].start <= range ? first + hint : first;
	const struct path_use *use = path_uses_from(from, first + count, range);
	return use - (use > first && use[-1].start + use[-1].path.count > range);
}

void batch_fill(struct batch *batch, struct path_store *store, size_t start, size_t count)
{
	const struct path_use *end = batch->path_uses.items + batch->path_uses.count;
	for (const struct path_use *use = batch_use_at(batch, start, 0);
	     use < end && use->start < start + count; use++)
		path_expand(path_at(store, use->path.place), use->address,
			    &batch->ranges.items[use->start]);
}

size_t batch_skip(const struct batch *batch, size_t start, uint64_t limit, uint64_t *passed)
{
	const struct path_use *use = batch_use_at(batch, start, 0);
	const struct path_use *end = batch->path_uses.items + batch->path_uses.count;
	*passed = 0;
	for (size_t at = start;;) {
		bool in_path = use < end && use->start <= at;
		uint32_t instructions =
		    in_path ? use->path.instructions : batch->ranges.items[at].block->instructions;
		if ((in_path && use->start < at) || *passed + instructions >= limit)
			return at;
		*passed += instructions;
		at += in_path ? use++->path.count : 1;
	}
}

static struct loss *loss_for(struct batch *batch, struct absence absence)
{
	vec_each (loss, &batch->losses)
		if (loss->cause == absence.cause && loss->image == absence.image)
			return loss;
	vec_push(&batch->losses, (struct loss){.cause = absence.cause, .image = absence.image});
	return vec_last(&batch->losses);
}

static void charge_loss(struct batch_builder *builder, uint64_t position)
{
	if (builder->losing && position > builder->loss_position) {
		loss_for(builder->batch, builder->loss)->bytes += position - builder->loss_position;
		builder->loss_position = position;
	}
}

void batch_builder_open(struct batch_builder *builder, struct batch *batch, uint64_t position)
{
	batch->ranges.count = batch->runs.count = batch->losses.count = 0;
	batch->stamps.count = batch->path_uses.count = 0;
	batch->padding = batch->instructions = batch->unattributed = 0;
	builder->batch = batch;
	builder->run_start = builder->first_unstamped = 0;
	builder->run_instructions = builder->run_stamps = 0;
	builder->loss_position = position;
	batch_builder_confirm(builder, position);
}

static struct run *push_run(struct batch_builder *builder)
{
	struct batch *batch = builder->batch;
	vec_push(&batch->runs,
		 (struct run){.count = (uint32_t)(batch->ranges.count - builder->run_start),
			      .instructions = builder->run_instructions,
			      .thread_state = builder->thread_state,
			      .versions = builder->versions,
			      .time = builder->stamp,
			      .exception_level = builder->exception_level,
			      .uncertain = builder->thread_state_uncertain,
			      .stamps = builder->run_stamps});
	if (builder->run_stamps)
		builder->stamp = vec_last(&batch->stamps)->value;
	builder->run_start = batch->ranges.count;
	builder->run_instructions = builder->run_stamps = 0;
	return vec_last(&batch->runs);
}

void batch_builder_end_run(struct batch_builder *builder, enum run_end end, uint8_t detail,
			   uint64_t address)
{
	if (end == RUN_CONTINUES && builder->run_start == builder->batch->ranges.count)
		return;
	struct run *run = push_run(builder);
	run->end = (uint8_t)end;
	run->detail = detail;
	run->address = address;
}

static void await_stamp(struct batch_builder *builder)
{
	builder->awaiting_stamp = true;
	builder->first_unstamped = builder->batch->runs.count;
}

void batch_builder_gap(struct batch_builder *builder)
{
	batch_builder_end_run(builder, RUN_GAP, 0, builder->next_address);
	builder->next_address = 0;
	batch_builder_timestamp_marker(builder);
}

/* It is the time of the open run, and of those before it that await one. */
static void set_stamp(struct batch_builder *builder, uint64_t stamp)
{
	struct batch *batch = builder->batch;
	for (size_t i = builder->first_unstamped; builder->awaiting_stamp && i < batch->runs.count;
	     i++)
		batch->runs.items[i].time = stamp;
	builder->awaiting_stamp = false;
	builder->stamp = stamp;
}

void batch_builder_timestamp(struct batch_builder *builder, uint64_t stamp)
{
	batch_builder_end_run(builder, RUN_CONTINUES, 0, 0);
	set_stamp(builder, stamp);
}

void batch_builder_add_stamps(struct batch_builder *builder, size_t count)
{
	struct batch *batch = builder->batch;
	if (!count)
		return;
	const struct stamp *added = batch->stamps.items + batch->stamps.count;
	if (builder->awaiting_stamp)
		set_stamp(builder, added->value);
	size_t more = builder->stamps_kept == STAMPS_ALL ? count : !builder->run_stamps;
	batch->stamps.count += more;
	builder->run_stamps += (uint16_t)more;
	*vec_last(&batch->stamps) = added[count - 1];
}

void batch_builder_timestamp_marker(struct batch_builder *builder)
{
	batch_builder_end_run(builder, RUN_CONTINUES, 0, 0);
	if (!builder->awaiting_stamp)
		await_stamp(builder);
}

void batch_builder_cycles(struct batch_builder *builder, uint32_t cycles)
{
	push_run(builder)->cycles = cycles;
}

static bool same_name(const struct thread_state *a, const struct thread_state *b)
{
	return a == b || (a->tid == b->tid && strcmp(a->comm, b->comm) == 0);
}

void batch_builder_set_thread(struct batch_builder *builder, struct view view,
			      uint8_t exception_level)
{
	const struct thread_state *thread_state = view.first.thread_state;
	bool uncertain = view.guessed || !same_name(thread_state, view.last.thread_state);
	for (uint32_t i = 0; i < view.between_count; i++)
		uncertain = uncertain || !same_name(thread_state, view.between[i].thread_state);
	struct versions versions = {view.first.moment, view.last.moment};
	if (versions.first == builder->versions.first && versions.last == builder->versions.last &&
	    thread_state == builder->thread_state && uncertain == builder->thread_state_uncertain &&
	    exception_level == builder->exception_level)
		return;
	batch_builder_end_run(builder, RUN_CONTINUES, 0, 0);
	/* The last stamp was another thread's, and this one may since have run elsewhere. */
	if (builder->thread_state && thread_state->tid != builder->thread_state->tid)
		await_stamp(builder);
	builder->thread_state = thread_state;
	builder->versions = versions;
	builder->thread_state_uncertain = uncertain;
	builder->exception_level = exception_level;
}

void batch_builder_count(struct batch_builder *builder, struct absence absence, uint64_t address)
{
	loss_add(loss_for(builder->batch, absence), &(struct loss){.count = 1, .address = address});
}

bool batch_builder_lose_tail(struct batch_builder *builder, struct absence absence,
			     uint64_t address, uint64_t position)
{
	charge_loss(builder, position);
	if (builder->losing && builder->loss.cause == absence.cause &&
	    builder->loss.image == absence.image)
		return false;
	builder->losing = true;
	builder->loss = absence;
	builder->loss_position = MAX(position, builder->loss_position);
	batch_builder_count(builder, absence, address);
	return true;
}

void batch_builder_lose(struct batch_builder *builder, struct absence absence, uint64_t address,
			uint64_t position)
{
	if (batch_builder_lose_tail(builder, absence, address, position))
		batch_builder_end_run(builder, RUN_LOSS, (uint8_t)absence.cause, address);
}

void batch_builder_resume(struct batch_builder *builder, uint64_t position)
{
	charge_loss(builder, position);
	builder->losing = false;
	batch_builder_confirm(builder, position);
}

/* Lists no path that ends after that many ranges, and so fills in their ranges. */
static void unlist_paths(struct batch_builder *builder, size_t kept)
{
	struct batch *batch = builder->batch;
	for (; batch->path_uses.count; batch->path_uses.count--) {
		const struct path_use *use = vec_last(&batch->path_uses);
		const struct path *path = path_at(builder->paths->store, use->path.place);
		if (use->start + use->path.count <= kept)
			break;
		path_expand(path, use->address, &batch->ranges.items[use->start]);
	}
}

const struct range *batch_builder_last_range(struct batch_builder *builder)
{
	struct batch *batch = builder->batch;
	if (!batch->ranges.count)
		return NULL;
	unlist_paths(builder, batch->ranges.count - 1);
	return vec_last(&batch->ranges);
}

void batch_builder_retract(struct batch_builder *builder, struct image *image, uint64_t address)
{
	struct batch *batch = builder->batch;
	batch_builder_end_run(builder, RUN_CONTINUES, 0, 0);
	unlist_paths(builder, builder->unconfirmed);
	size_t stamps = batch->stamps.count;
	for (size_t i = batch->runs.count; batch->ranges.count > builder->unconfirmed;) {
		struct run *run = &batch->runs.items[--i];
		for (; run->count && batch->ranges.count > builder->unconfirmed; run->count--)
			run->instructions -=
			    batch->ranges.items[--batch->ranges.count].block->instructions;
		for (uint16_t left = run->stamps; left; left--) {
			struct stamp *stamp = &batch->stamps.items[--stamps];
			stamp->ranges = MIN(stamp->ranges, run->count);
			stamp->instructions = MIN(stamp->instructions, run->instructions);
		}
	}
	builder->run_start = batch->ranges.count;
	batch_builder_lose(builder, (struct absence){LOSS_CODE_DISAGREES, image}, address,
			   builder->unconfirmed_position);
}

void batch_builder_padding(struct batch_builder *builder, uint64_t position, uint64_t size)
{
	charge_loss(builder, position);
	builder->loss_position = position + size;
	builder->batch->padding += size;
}

void batch_builder_close(struct batch_builder *builder, uint64_t position, uint64_t next_stamp,
			 enum run_end end)
{
	struct batch *batch = builder->batch;
	charge_loss(builder, position);
	struct run *last = push_run(builder);
	last->end = (uint8_t)end;
	last->address = run_end_is_gap(end) ? builder->next_address : 0;
	builder->next_address = 0;
	if (next_stamp)
		batch_builder_timestamp(builder, next_stamp);
	vec_last(&batch->runs)->ends_batch = true;

	vec_reserve(&batch->ranges, 0);
	vec_reserve(&batch->stamps, 0);
	vec_reserve(&batch->path_uses, 0);
	const struct range *ranges = batch->ranges.items;
	uint64_t latest = 0;
	vec_each (stamp, &batch->stamps)
		latest = MAX(latest, stamp->value);
	vec_each (run, &batch->runs) {
		latest = MAX(latest, run->time);
		batch->instructions += run->instructions;
		run->ranges = ranges;
		ranges += run->count;
		batch->unattributed += run->uncertain ? run->instructions : 0;
	}
	batch->latest_stamp = latest;
}
