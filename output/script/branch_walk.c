#include "output/script/branch_walk.h"

enum {
	A64_SIZE = 4
};

/* The code from one place to the other, if execution can fall through all of it. */
static struct bytes straight_code(struct location first, struct location last)
{
	uint64_t distance = last.address - first.address;
	if (!first.image || first.image != last.image || last.offset - first.offset != distance ||
	    distance % A64_SIZE)
		return (struct bytes){0};
	struct bytes code = image_code(first.image, first.offset);
	if (code.size < A64_SIZE || code.size - A64_SIZE < distance)
		return (struct bytes){0};
	for (struct cursor in = cursor_over((struct bytes){code.data, distance}, 0); in.left;) {
		struct waypoint waypoint = waypoint_classify(cursor_u32(&in), false);
		if (waypoint.kind >= WAYPOINT_JUMP && !waypoint.conditional)
			return (struct bytes){0};
	}
	return (struct bytes){code.data, distance + A64_SIZE};
}

static void add_unknown(walked_list *list)
{
	if (!list->count || vec_last(list)->code.size)
		vec_push(list, (struct walked_instruction){0});
}

static void add_range(walked_list *list, struct location first, struct location last,
		      const struct branch *branch)
{
	struct bytes code = straight_code(first, last);
	if (!code.size) {
		add_unknown(list);
		code = straight_code(first = last, last);
	}
	for (size_t at = 0; at < code.size; at += A64_SIZE)
		vec_push(list, (struct walked_instruction){
				   {first.address + at, first.image, first.offset + at},
				   {code.data + at, A64_SIZE},
				   at + A64_SIZE == code.size ? branch : NULL});
}

void branch_walk(const struct sample *sample, walked_list *list)
{
	list->count = 0;
	if (!sample->branch_count)
		return;
	if (sample->isa != ISA_A64) {
		add_unknown(list);
		return;
	}
	const struct branch *newest = sample->branches, *oldest = newest + sample->branch_count - 1;
	add_range(list, oldest->from, oldest->from, oldest);
	for (const struct branch *branch = oldest; branch > newest; branch--)
		add_range(list, branch->to, branch[-1].from, branch - 1);
	/* Hardware may have recorded the sample's own branch. The trace's stacks end before it. */
	if (sample->kind != SAMPLE_RECORDED || newest->from.address != sample->ip.address)
		add_range(list, newest->to, sample->ip, NULL);
}
