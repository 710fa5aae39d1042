#include "addrspace/space_set.h"

#include "base/search.h"

/*
 * A mapping costs a few dozen steps, and more only where many forks each cover the same crowd of
 * inherited mappings. The limits keep such a file from taking quadratic time or memory.
 */
enum {
	STEPS_FREE = 1 << 26,
	STEPS_PER_MAPPING = 512,
	NODES_MAX = 1 << 28,
};

/* Indexes one layer of one space at a time. */
struct indexer {
	struct space_set *set;
	enum layer_kind kind;
	struct space *space;
	struct layer *layer;
	size_t first_placed;        /* the space's own mappings start here in set->placed */
	VEC(uint32_t) cells_left;   /* for each of the space's mappings: not yet covered */
	struct cell_values touched; /* the cells that each later version assigns, with its number */
	struct cell_values under, fresh;
	VEC(uint64_t) edges;
};

struct space *space_set_add(struct space_set *set, int pid, uint64_t since, struct space *parent)
{
	struct space *space = arena_alloc(&set->arena, sizeof *space);
	space->life = (struct space_life){pid, NULL, since, MOMENT_LAST, parent};
	space->set = set;
	space->founder = parent ? parent->founder : space;
	if (parent) {
		vec_push(&parent->forks, since);
		space->founder->youngest->relative = space;
	}
	space->founder->youngest = space;
	vec_push(&set->spaces, space);
	return space;
}

void space_set_map(struct space *space, struct mapping mapping)
{
	struct space_set *set = space->set;
	if (mapping.start >= mapping.end)
		return;
	mapping.number = (uint32_t)set->mapping_count++;
	if (space_set_is_full(set))
		return;
	set->has_data |= !mapping.executable;
	vec_push(&space->mappings, mapping);
}

static int compare_mappings(const void *left, const void *right)
{
	const struct mapping *a = left;
	const struct mapping *b = right;
	return a->since != b->since ? COMPARE(a->since, b->since) : COMPARE(a->number, b->number);
}

static void sort_mappings(struct space *space)
{
	for (size_t i = 1; i < space->mappings.count; i++)
		if (space->mappings.items[i].since < space->mappings.items[i - 1].since) {
			vec_sort(&space->mappings, compare_mappings);
			return;
		}
}

static bool in_layer(const struct mapping *mapping, enum layer_kind kind)
{
	return mapping->executable || kind == LAYER_ALL;
}

static struct layer cut_into_cells(struct indexer *in, const struct space *founder)
{
	in->edges.count = 0;
	for (const struct space *space = founder; space; space = space->relative)
		vec_each (mapping, &space->mappings)
			if (in_layer(mapping, in->kind)) {
				vec_push(&in->edges, mapping->start);
				vec_push(&in->edges, mapping->end);
			}
	if (!in->edges.count)
		return (struct layer){0};
	vec_sort(&in->edges, vec_compare_u64);
	uint64_t *edges = in->edges.items;
	uint32_t width = 0;
	vec_each (edge, &in->edges)
		if (*edge != edges[width])
			edges[++width] = *edge;
	return (struct layer){.edges =
				  arena_copy(&in->set->arena, edges, (width + 1) * sizeof *edges),
			      .width = width};
}

static uint32_t cell_at(const struct layer *layer, uint64_t edge)
{
	return (uint32_t)search_up_to(layer->edges, layer->width + 1, edge) - 1;
}

/* Whether anonymous memory leaves it in place. */
static bool outlasts_anonymous(const struct mapping *mapping)
{
	return mapping->kind == MAPPING_JIT ||
	       (mapping->kind == MAPPING_ANONYMOUS && mapping->executable);
}

static bool is_change(const struct mapping *old, const struct mapping *new)
{
	return new->kind != MAPPING_UNPATCHED &&
	       !(old->kind == MAPPING_ANONYMOUS && new->kind == MAPPING_JIT);
}

/* Only the last layer that holds a mapping says how long it lasts. */
static void count_covered(struct indexer *in, struct cell_value item, uint64_t moment)
{
	if ((item.value & ~(uint32_t)SEGMENT_MARK) <= in->first_placed)
		return;
	size_t own = (size_t)(space_set_mapping(in->set, item.value) - in->space->mappings.items);
	in->cells_left.items[own] -= item.cells.to - item.cells.from;
	if (!in->cells_left.items[own])
		in->space->mappings.items[own].until = moment;
}

/* Lists in `fresh` the cells that the mapping takes over. True if it replaces code. */
static bool find_fresh_cells(struct indexer *in, const struct mapping *mapping, uint32_t value)
{
	struct cells cells = {cell_at(in->layer, mapping->start), cell_at(in->layer, mapping->end)};
	segment_tree_list(&in->set->tree, vec_last(&in->set->versions)->mapped, in->layer->width,
			  cells, mapping->kind == MAPPING_ANONYMOUS, &in->under);
	bool changes = false;
	in->fresh.count = 0;
	vec_each (item, &in->under) {
		const struct mapping *old = space_set_mapping(in->set, item->value);
		bool same = old && mapping_same_code(old, mapping);
		if (same && (old->executable || !mapping->executable))
			continue;
		changes |= old && !same && is_change(old, mapping);
		count_covered(in, *item, mapping->since);
		cell_values_append(&in->fresh, (struct cell_value){item->cells, value});
	}
	return changes;
}

static void begin_version(struct indexer *in, uint64_t since, uint32_t mapped)
{
	segment_tree_commit(&in->set->tree);
	vec_push(&in->set->versions, (struct index_version){.since = since, .mapped = mapped});
	in->layer->version_count++;
}

static bool forked_within(const struct space *space, uint64_t since, uint64_t before)
{
	size_t earlier =
	    before ? search_up_to(space->forks.items, space->forks.count, before - 1) : 0;
	return earlier && space->forks.items[earlier - 1] >= since;
}

static void add_change(struct space *space, const struct mapping *by)
{
	uint64_t last = space->changes.count ? vec_last(&space->changes)->moment : MOMENT_FIRST;
	bool mapped = by->kind == MAPPING_FILE || by->kind == MAPPING_ANONYMOUS;
	if (by->since > last)
		vec_push(&space->changes,
			 (struct change){by->since, mapped ? CHANGE_MMAP : CHANGE_WRITE, by->tid,
					 by->cpu, by});
}

static void place(struct indexer *in, struct mapping *mapping)
{
	struct space_set *set = in->set;
	vec_push(&set->placed, mapping);
	uint32_t value =
	    (uint32_t)set->placed.count | (outlasts_anonymous(mapping) ? SEGMENT_MARK : 0);
	bool changes = find_fresh_cells(in, mapping, value);
	mapping->until = in->fresh.count ? MOMENT_LAST : mapping->since;
	if (!in->fresh.count)
		return;

	struct index_version last = *vec_last(&set->versions);
	if (changes && in->kind == LAYER_CODE)
		add_change(in->space, mapping);
	if (changes ? mapping->since > last.since
		    : forked_within(in->space, last.since, mapping->since))
		begin_version(in, mapping->since, last.mapped);

	struct index_version *version = vec_last(&set->versions);
	uint32_t *cells_left = &in->cells_left.items[mapping - in->space->mappings.items];
	vec_each (item, &in->fresh) {
		version->mapped =
		    segment_tree_assign(&set->tree, version->mapped, in->layer->width, *item);
		*cells_left += item->cells.to - item->cells.from;
		if (in->layer->version_count > 1)
			cell_values_append(
			    &in->touched,
			    (struct cell_value){item->cells, (uint32_t)set->versions.count});
	}
}

static bool within_limits(const struct space_set *set)
{
	return set->tree.nodes.count < NODES_MAX &&
	       set->tree.steps < STEPS_FREE + (uint64_t)STEPS_PER_MAPPING * set->mapping_count;
}

/* Goes back from the last version, so that the nearest one is assigned last. */
static void link_versions(struct indexer *in, uint32_t next)
{
	struct space_set *set = in->set;
	for (size_t version = set->versions.count; version > in->layer->first_version; version--) {
		set->versions.items[version - 1].next = next;
		segment_tree_commit(&set->tree);
		while (in->touched.count && vec_last(&in->touched)->value == version &&
		       within_limits(set))
			next = segment_tree_assign(&set->tree, next, in->layer->width,
						   in->touched.items[--in->touched.count]);
	}
}

static void index_space(struct indexer *in, struct space *space, struct layer cells)
{
	struct index_version inherited = {0};
	if (space->life.parent)
		inherited = *space_index_version(space->life.parent, in->kind, space->life.since);

	in->space = space;
	in->layer = &space->layers[in->kind];
	*in->layer = cells;
	in->layer->first_version = (uint32_t)in->set->versions.count;
	in->first_placed = in->set->placed.count;
	vec_reserve(&in->cells_left, space->mappings.count);
	memset(in->cells_left.items, 0, space->mappings.count * sizeof(uint32_t));

	begin_version(in, MOMENT_FIRST, inherited.mapped);
	vec_each (mapping, &space->mappings)
		if (in_layer(mapping, in->kind) && within_limits(in->set))
			place(in, mapping);
	link_versions(in, inherited.next);
}

static void index_layer(struct space_set *set, enum layer_kind kind)
{
	struct indexer in = {.set = set, .kind = kind};
	vec_each (founder, &set->spaces) {
		if ((*founder)->life.parent)
			continue;
		struct layer cells = cut_into_cells(&in, *founder);
		for (struct space *space = *founder; space; space = space->relative)
			index_space(&in, space, cells);
	}
	vec_free(&in.cells_left);
	vec_free(&in.touched);
	vec_free(&in.under);
	vec_free(&in.fresh);
	vec_free(&in.edges);
}

static void drop_index(struct space_set *set)
{
	vec_each (space, &set->spaces)
		vec_free(&(*space)->changes);
	vec_free(&set->placed);
	vec_free(&set->versions);
	segment_tree_free(&set->tree);
}

bool space_set_index(struct space_set *set, struct error *err)
{
	static const char remedy[] = "record for a shorter time, or fewer processes";
	if (space_set_is_full(set))
		return fail(err, "the recording has more than %zu mappings, which is the limit: %s",
			    set->mapping_limit, remedy);
	drop_index(set);
	vec_each (space, &set->spaces)
		sort_mappings(*space);
	index_layer(set, LAYER_CODE);
	if (set->has_data)
		index_layer(set, LAYER_ALL);
	return within_limits(set) ||
	       fail(err, "the recording's %zu mappings cover each other too often to follow: %s",
		    set->mapping_count, remedy);
}

void space_set_free(struct space_set *set)
{
	drop_index(set);
	vec_each (space, &set->spaces) {
		vec_free(&(*space)->mappings);
		vec_free(&(*space)->forks);
	}
	vec_free(&set->spaces);
	arena_free(&set->arena);
}
