#include "addrspace/segment_tree.h"

/* A row of one colour is that colour. Any other is a node, sealed if all its cells are. */
#define NODE (UINT32_C(1) << 31)
#define NUMBER ((uint32_t)PAINT_SEALED - 1)

enum {
	DEPTH_MAX = 33 /* a width has 32 bits, and each level halves it */
};

/* A row, and the cells that it stands for. */
struct part {
	uint32_t row;
	struct cells cells;
};

static struct part half_of(const struct paint *paint, struct part part, bool upper)
{
	uint32_t middle = part.cells.from + (part.cells.to - part.cells.from) / 2;
	*(upper ? &part.cells.from : &part.cells.to) = middle;
	if (part.row & NODE)
		part.row = paint->nodes.items[part.row & NUMBER].halves[upper];
	return part;
}

static struct cells overlap(struct cells a, struct cells b)
{
	return (struct cells){MAX(a.from, b.from), MIN(a.to, b.to)};
}

/* The row made of two halves, in the old row's node if no frozen row uses that. */
static uint32_t join(struct paint *paint, uint32_t old, uint32_t lower, uint32_t upper)
{
	if (lower == upper && !(lower & NODE))
		return lower;
	size_t number = old & NUMBER;
	if (!(old & NODE) || number < paint->frozen) {
		vec_reserve(&paint->nodes, 1);
		number = paint->nodes.count++;
	}
	paint->nodes.items[number] = (struct paint_node){{lower, upper}};
	return NODE | (lower & upper & PAINT_SEALED) | (uint32_t)number;
}

static uint32_t fill(struct paint *paint, struct part part, const struct stroke *stroke)
{
	struct cells hit = overlap(part.cells, stroke->cells);
	if (hit.from >= hit.to)
		return part.row;
	if (hit.from == part.cells.from && hit.to == part.cells.to)
		return stroke->colour;
	paint->steps++;
	uint32_t lower = fill(paint, half_of(paint, part, false), stroke);
	uint32_t upper = fill(paint, half_of(paint, part, true), stroke);
	return join(paint, part.row, lower, upper);
}

uint32_t paint_fill(struct paint *paint, uint32_t row, uint32_t width, struct stroke stroke)
{
	return fill(paint, (struct part){row, {0, width}}, &stroke);
}

void paint_freeze(struct paint *paint)
{
	paint->frozen = paint->nodes.count;
}

uint32_t paint_at(const struct paint *paint, uint32_t row, uint32_t width, uint32_t cell)
{
	struct part part = {row, {0, width}};
	while (part.row & NODE) {
		struct part lower = half_of(paint, part, false);
		part = cell < lower.cells.to ? lower : half_of(paint, part, true);
	}
	return part.row;
}

void paint_append(struct strokes *list, struct stroke stroke)
{
	struct stroke *last = list->count ? vec_last(list) : NULL;
	if (last && last->colour == stroke.colour && last->cells.to == stroke.cells.from)
		last->cells.to = stroke.cells.to;
	else
		vec_push(list, stroke);
}

void paint_list(struct paint *paint, uint32_t row, uint32_t width, struct cells cells,
		bool skip_sealed, struct strokes *list)
{
	struct part waiting[DEPTH_MAX + 1];
	size_t count = 0;
	waiting[count++] = (struct part){row, {0, width}};
	list->count = 0;
	while (count) {
		struct part part = waiting[--count];
		struct cells hit = overlap(part.cells, cells);
		if (hit.from >= hit.to || (skip_sealed && (part.row & PAINT_SEALED)))
			continue;
		paint->steps++;
		if (part.row & NODE) {
			waiting[count++] = half_of(paint, part, true);
			waiting[count++] = half_of(paint, part, false);
		} else {
			paint_append(list, (struct stroke){hit, part.row});
		}
	}
}

void paint_free(struct paint *paint)
{
	vec_free(&paint->nodes);
	*paint = (struct paint){0};
}
