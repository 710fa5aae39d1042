#include "addrspace/segment_tree.h"

/* A subtree whose cells all have one value is that value. A node is marked if all its cells are. */
#define NODE (UINT32_C(1) << 31)
#define NUMBER ((uint32_t)SEGMENT_MARK - 1)

enum {
	DEPTH_MAX = 33 /* a width has 32 bits, and each level children it */
};

/* A subtree, and the cells that it stands for. */
struct subtree {
	uint32_t root;
	struct cells cells;
};

static struct subtree child_of(const struct segment_tree *tree, struct subtree part, bool upper)
{
	uint32_t middle = part.cells.from + (part.cells.to - part.cells.from) / 2;
	*(upper ? &part.cells.from : &part.cells.to) = middle;
	if (part.root & NODE)
		part.root = tree->nodes.items[part.root & NUMBER].children[upper];
	return part;
}

static struct cells overlap(struct cells a, struct cells b)
{
	return (struct cells){MAX(a.from, b.from), MIN(a.to, b.to)};
}

/* The subtree with those children. It reuses the old one's node unless that is committed. */
static uint32_t join(struct segment_tree *tree, uint32_t old, uint32_t lower, uint32_t upper)
{
	if (lower == upper && !(lower & NODE))
		return lower;
	size_t number = old & NUMBER;
	if (!(old & NODE) || number < tree->committed) {
		vec_reserve(&tree->nodes, 1);
		number = tree->nodes.count++;
	}
	tree->nodes.items[number] = (struct segment_node){{lower, upper}};
	return NODE | (lower & upper & SEGMENT_MARK) | (uint32_t)number;
}

static uint32_t assign(struct segment_tree *tree, struct subtree part,
		       const struct cell_value *item)
{
	struct cells hit = overlap(part.cells, item->cells);
	if (hit.from >= hit.to)
		return part.root;
	if (hit.from == part.cells.from && hit.to == part.cells.to)
		return item->value;
	tree->steps++;
	uint32_t lower = assign(tree, child_of(tree, part, false), item);
	uint32_t upper = assign(tree, child_of(tree, part, true), item);
	return join(tree, part.root, lower, upper);
}

uint32_t segment_tree_assign(struct segment_tree *tree, uint32_t root, uint32_t width,
			     struct cell_value item)
{
	return assign(tree, (struct subtree){root, {0, width}}, &item);
}

void segment_tree_commit(struct segment_tree *tree)
{
	tree->committed = tree->nodes.count;
}

uint32_t segment_tree_get(const struct segment_tree *tree, uint32_t root, uint32_t width,
			  uint32_t cell)
{
	struct subtree part = {root, {0, width}};
	while (part.root & NODE) {
		struct subtree lower = child_of(tree, part, false);
		part = cell < lower.cells.to ? lower : child_of(tree, part, true);
	}
	return part.root;
}

void cell_values_append(struct cell_values *list, struct cell_value item)
{
	struct cell_value *last = list->count ? vec_last(list) : NULL;
	if (last && last->value == item.value && last->cells.to == item.cells.from)
		last->cells.to = item.cells.to;
	else
		vec_push(list, item);
}

void segment_tree_list(struct segment_tree *tree, uint32_t root, uint32_t width, struct cells cells,
		       bool skip_marked, struct cell_values *list)
{
	struct subtree waiting[DEPTH_MAX + 1];
	size_t count = 0;
	waiting[count++] = (struct subtree){root, {0, width}};
	list->count = 0;
	while (count) {
		struct subtree part = waiting[--count];
		struct cells hit = overlap(part.cells, cells);
		if (hit.from >= hit.to || (skip_marked && (part.root & SEGMENT_MARK)))
			continue;
		tree->steps++;
		if (part.root & NODE) {
			waiting[count++] = child_of(tree, part, true);
			waiting[count++] = child_of(tree, part, false);
		} else {
			cell_values_append(list, (struct cell_value){hit, part.root});
		}
	}
}

void segment_tree_free(struct segment_tree *tree)
{
	vec_free(&tree->nodes);
	*tree = (struct segment_tree){0};
}
