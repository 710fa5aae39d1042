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
	size_t first_placed;      /* the space's own mappings start here in set->placed */
	VEC(uint32_t) cells_left; /* for each of the space's mappings: not yet covered */
	struct strokes touched;   /* what later eras paint, in order, coloured by era */
	struct strokes under, fresh;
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
static bool is_sealed(const struct mapping *mapping)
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
static void count_covered(struct indexer *in, struct stroke stroke, uint64_t moment)
{
	if ((stroke.colour & ~(uint32_t)PAINT_SEALED) <= in->first_placed)
		return;
	size_t own =
	    (size_t)(space_set_mapping(in->set, stroke.colour) - in->space->mappings.items);
	in->cells_left.items[own] -= stroke.cells.to - stroke.cells.from;
	if (!in->cells_left.items[own])
		in->space->mappings.items[own].until = moment;
}

/* Lists in `fresh` the cells that the mapping takes over. True if it replaces code. */
static bool find_fresh_cells(struct indexer *in, const struct mapping *mapping, uint32_t colour)
{
	struct cells cells = {cell_at(in->layer, mapping->start), cell_at(in->layer, mapping->end)};
	paint_list(&in->set->paint, vec_last(&in->set->eras)->present, in->layer->width, cells,
		   mapping->kind == MAPPING_ANONYMOUS, &in->under);
	bool changes = false;
	in->fresh.count = 0;
	vec_each (stroke, &in->under) {
		const struct mapping *old = space_set_mapping(in->set, stroke->colour);
		bool same = old && mapping_same_code(old, mapping);
		if (same && (old->executable || !mapping->executable))
			continue;
		changes |= old && !same && is_change(old, mapping);
		count_covered(in, *stroke, mapping->since);
		paint_append(&in->fresh, (struct stroke){stroke->cells, colour});
	}
	return changes;
}

static void begin_era(struct indexer *in, uint64_t since, uint32_t present)
{
	paint_freeze(&in->set->paint);
	vec_push(&in->set->eras, (struct era){.since = since, .present = present});
	in->layer->era_count++;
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
					 by->cpu});
}

static void place(struct indexer *in, struct mapping *mapping)
{
	struct space_set *set = in->set;
	vec_push(&set->placed, mapping);
	uint32_t colour = (uint32_t)set->placed.count | (is_sealed(mapping) ? PAINT_SEALED : 0);
	bool changes = find_fresh_cells(in, mapping, colour);
	mapping->until = in->fresh.count ? MOMENT_LAST : mapping->since;
	if (!in->fresh.count)
		return;

	struct era last = *vec_last(&set->eras);
	if (changes && in->kind == LAYER_CODE)
		add_change(in->space, mapping);
	if (changes ? mapping->since > last.since
		    : forked_within(in->space, last.since, mapping->since))
		begin_era(in, mapping->since, last.present);

	struct era *era = vec_last(&set->eras);
	uint32_t *cells_left = &in->cells_left.items[mapping - in->space->mappings.items];
	vec_each (stroke, &in->fresh) {
		era->present = paint_fill(&set->paint, era->present, in->layer->width, *stroke);
		*cells_left += stroke->cells.to - stroke->cells.from;
		if (in->layer->era_count > 1)
			paint_append(&in->touched,
				     (struct stroke){stroke->cells, (uint32_t)set->eras.count});
	}
}

static bool within_limits(const struct space_set *set)
{
	return set->paint.nodes.count < NODES_MAX &&
	       set->paint.steps < STEPS_FREE + (uint64_t)STEPS_PER_MAPPING * set->mapping_count;
}

/* Goes back from the last era, so that the nearest version ends on top. */
static void paint_futures(struct indexer *in, uint32_t future)
{
	struct space_set *set = in->set;
	for (size_t era = set->eras.count; era > in->layer->first_era; era--) {
		set->eras.items[era - 1].future = future;
		paint_freeze(&set->paint);
		while (in->touched.count && vec_last(&in->touched)->colour == era &&
		       within_limits(set))
			future = paint_fill(&set->paint, future, in->layer->width,
					    in->touched.items[--in->touched.count]);
	}
}

static void index_space(struct indexer *in, struct space *space, struct layer cells)
{
	struct era inherited = {0};
	if (space->life.parent)
		inherited = *space_era(space->life.parent, in->kind, space->life.since);

	in->space = space;
	in->layer = &space->layers[in->kind];
	*in->layer = cells;
	in->layer->first_era = (uint32_t)in->set->eras.count;
	in->first_placed = in->set->placed.count;
	vec_reserve(&in->cells_left, space->mappings.count);
	memset(in->cells_left.items, 0, space->mappings.count * sizeof(uint32_t));

	begin_era(in, MOMENT_FIRST, inherited.present);
	vec_each (mapping, &space->mappings)
		if (in_layer(mapping, in->kind) && within_limits(in->set))
			place(in, mapping);
	paint_futures(in, inherited.future);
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
	vec_free(&set->eras);
	paint_free(&set->paint);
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
