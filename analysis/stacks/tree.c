#include "analysis/stacks/tree.h"

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t name)
{
	if (!tree->nodes.count)
		vec_push(&tree->nodes, (struct call_node){0});
	uint32_t depth = tree->nodes.items[parent].depth;
	if (depth > CALL_TREE_DEEPEST)
		return parent;
	if (depth == CALL_TREE_DEEPEST) {
		name = names_number(&tree->names, "[deeper]");
		tree->too_deep = true;
	}
	struct table_entry *entry = table_insert(&tree->children, parent, name);
	if (!entry->number) {
		entry->number = tree->nodes.count;
		vec_push(&tree->nodes, (struct call_node){parent, name, depth + 1, 0});
	}
	return (uint32_t)entry->number;
}

struct place {
	const char *name;
	uint32_t node, parent;
};

static int by_parent_and_name(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	return a->parent != b->parent ? COMPARE(a->parent, b->parent) : strcmp(a->name, b->name);
}

uint32_t *call_tree_order(const struct call_tree *tree, size_t *count)
{
	/* How many nodes of each subtree are listed. Siblings then follow at known distances. */
	uint32_t *sizes = memory_zeroed(tree->nodes.count, sizeof *sizes);
	VEC(struct place) places = {0};
	for (uint32_t i = (uint32_t)tree->nodes.count; i-- > 1;) {
		const struct call_node *node = &tree->nodes.items[i];
		if (!sizes[i] && !node->self)
			continue;
		sizes[node->parent] += ++sizes[i];
		vec_push(&places,
			 (struct place){tree->names.list.items[node->name], i, node->parent});
	}
	vec_sort(&places, by_parent_and_name);

	uint32_t *order = memory_zeroed(places.count, sizeof *order);
	uint32_t *next_child = memory_zeroed(tree->nodes.count, sizeof *next_child);
	vec_each (place, &places) {
		uint32_t position = next_child[place->parent];
		order[position] = place->node;
		next_child[place->parent] += sizes[place->node];
		next_child[place->node] = position + 1;
	}
	*count = places.count;
	free(next_child);
	free(sizes);
	vec_free(&places);
	return order;
}

void call_tree_free(struct call_tree *tree)
{
	vec_free(&tree->nodes);
	names_free(&tree->names);
	table_free(&tree->children);
}
