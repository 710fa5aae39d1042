#include "decoder/patching/flow_graph.h"

#include "arch-arm64/encoding.h"
#include "base/search.h"

enum {
	LONGEST_NODE = 1 << 10
};

struct flow_place flow_graph_place(const struct flow_graph *graph, const struct space *space,
				   uint64_t address)
{
	struct region region;
	bool in_process =
	    space != graph->kernel && space_find(space, address, MOMENT_LAST, &region);
	if (!in_process && (!space_find(graph->kernel, address, MOMENT_FIRST, &region) ||
			    region.until != MOMENT_LAST))
		return (struct flow_place){0};
	const struct mapping *mapping = region.mapping;
	struct flow_place place = {.patches = patched_images_find(graph->images, mapping->image),
				   .image = mapping->image,
				   .offset = mapping->file_offset + (address - mapping->start)};
	place.code = image_code(mapping->image, place.offset);
	place.code.size = MIN(place.code.size, region.end - address);
	return place;
}

static struct flow_node *add(struct flow_graph *graph, struct flow_node node)
{
	return arena_copy(&graph->arena, &node, sizeof node);
}

static struct flow_node *add_instruction(struct flow_graph *graph, struct flow_node model,
					 uint32_t instruction)
{
	model.end = model.start + 4;
	model.waypoint = waypoint_classify(instruction, graph->images->waits_traced);
	return add(graph, model);
}

static struct flow_node *add_site(struct flow_graph *graph, struct flow_node model,
				  const struct patches *patches, const struct patch *patch)
{
	struct flow_node *node =
	    add_instruction(graph, model, patches_instruction(patches, patch->offset));
	for (const struct patch *end = patched_images_site_end(patches, patch); patch < end;
	     patch++) {
		struct flow_node choice = model;
		choice.kind = NODE_CHOICE;
		choice.variable = patch->variable;
		choice.next[patch->value] = add_instruction(graph, model, patch->instruction);
		choice.next[!patch->value] = node;
		node = add(graph, choice);
	}
	return node;
}

/* The first site in that many bytes at which the path depends on a patch, or NULL. */
static const struct patch *next_site(const struct flow_graph *graph, struct flow_place place,
				     size_t size)
{
	const struct patches *patches = place.patches;
	if (!patches || !patches->list.count)
		return NULL;
	const struct patch *patch = patches->list.items, *last = patch + patches->list.count;
	patch += place.offset ? search_up_to(patch, patches->list.count, place.offset - 1) : 0;
	for (; patch < last && patch->offset - place.offset < size;
	     patch = patched_images_site_end(patches, patch))
		if (patched_images_site_branches(graph->images, patches, patch))
			return patch;
	return NULL;
}

static void read_code(const struct flow_graph *graph, struct flow_node *node, struct bytes code)
{
	struct cursor in = cursor_over(code, 0);
	while (in.left >= 4 && node->waypoint.kind == WAYPOINT_NONE) {
		uint32_t instruction = cursor_u32(&in);
		if (encoding_is_brk(instruction)) {
			node->kind = NODE_BREAKPOINT;
			return;
		}
		node->waypoint = waypoint_classify(instruction, graph->images->waits_traced);
		node->end += 4;
	}
	if (node->end == node->start)
		node->kind = NODE_UNREADABLE;
}

static struct flow_node *build(struct flow_graph *graph, const struct space *space,
			       uint64_t address)
{
	struct flow_place place = flow_graph_place(graph, space, address);
	const struct flow_node empty = {.start = address, .end = address, .space = space};
	place.code.size = MIN(place.code.size, LONGEST_NODE);
	if (place.patches && place.patches->tracer_call)
		place.code.size = MIN(place.code.size, place.patches->tracer_call - place.offset);

	struct flow_node node = empty;
	read_code(graph, &node, place.code);
	const struct patch *site =
	    next_site(graph, place, node.end - node.start + (node.kind == NODE_BREAKPOINT ? 4 : 0));
	if (!site)
		return add(graph, node);
	if (site->offset == place.offset)
		return add_site(graph, empty, place.patches, site);
	node = empty;
	node.end += site->offset - place.offset;
	return add(graph, node);
}

struct flow_node *flow_graph_node(struct flow_graph *graph, const struct space *space,
				  uint64_t address)
{
	struct table_entry *entry = table_insert(&graph->nodes, address, (uintptr_t)space);
	if (!entry->pointer)
		entry->pointer = build(graph, space, address);
	return entry->pointer;
}

void flow_graph_clear(struct flow_graph *graph)
{
	table_free(&graph->nodes);
	arena_free(&graph->arena);
}
