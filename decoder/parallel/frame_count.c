#include "decoder/parallel/frame_count.h"

#include "base/memory.h"

enum {
	LEAST_PART = 256 << 10,
	PARTS_PER_THREAD = 8,
};

struct part {
	struct task task;
	struct bytes frames; /* up to its end */
	size_t start;
	struct frame_counts counts;
};

static void count_part(struct task *task, unsigned worker)
{
	(void)worker;
	struct part *part = (struct part *)task;
	deformatter_count_on(part->frames, &part->counts);
}

/* A part is of use only if the one before ends at its start, with no sync or barrier between. */
static void count_in_parts(struct bytes frames, struct pool *pool, size_t count,
			   struct frame_counts *counts)
{
	struct part *parts = memory_zeroed(count, sizeof *parts);
	size_t size = (frames.size - counts->start) / count / FRAME_SIZE * FRAME_SIZE;
	for (size_t i = 0; i < count; i++) {
		size_t start = counts->start + i * size;
		parts[i] =
		    (struct part){{.run = count_part}, {frames.data, start + size}, start, *counts};
		parts[i].counts.size = start;
		pool_submit(pool, &parts[i].task);
	}
	for (size_t i = 0; i < count; i++) {
		pool_wait(pool, &parts[i].task);
		if (counts->size == parts[i].start)
			deformatter_count_join(counts, &parts[i].counts);
	}
	free(parts);
}

void frame_count(struct bytes frames, struct pool *pool, struct frame_counts *counts)
{
	deformatter_count_begin(frames, counts);
	size_t threads = pool ? pool_size(pool) : 1;
	size_t parts = MIN((frames.size - counts->start) / LEAST_PART, PARTS_PER_THREAD * threads);
	if (threads > 1 && parts > 1)
		count_in_parts(frames, pool, parts, counts);
	deformatter_count_on(frames, counts);
}
