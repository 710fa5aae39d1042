/* Lookups in an indexed space. */
#include "addrspace/space_parts.h"
#include "base/search.h"

/* One cell of a space, in one version. */
struct probe {
	const struct space_set *set;
	const struct layer *layer;
	uint32_t cell;
	const struct index_version *version;
};

static const struct mapping *mapping_at(struct probe at)
{
	return space_set_mapping(
	    at.set, segment_tree_get(&at.set->tree, at.version->mapped, at.layer->width, at.cell));
}

/* The same cell when something else is next mapped there. Its version is NULL if nothing is. */
static struct probe next_version(struct probe at)
{
	uint32_t value =
	    segment_tree_get(&at.set->tree, at.version->next, at.layer->width, at.cell);
	at.version = value ? &at.set->versions.items[value - 1] : NULL;
	return at;
}

/* Versions before a space's own are those of its ancestors. */
static bool is_own(struct probe at)
{
	return at.version && at.version >= at.set->versions.items + at.layer->first_version;
}

static uint64_t replaced_at(struct probe next)
{
	return is_own(next) ? next.version->since : MOMENT_LAST;
}

const struct index_version *space_index_version(const struct space *space, enum layer_kind kind,
						uint64_t moment)
{
	const struct index_version *versions =
	    space->set->versions.items + space->layers[kind].first_version;
	/* The first version holds from MOMENT_FIRST. */
	return &versions[search_up_to(versions + 1, space->layers[kind].version_count - 1, moment)];
}

static bool find(const struct space *space, enum layer_kind kind, uint64_t address, uint64_t moment,
		 struct region *region)
{
	const struct layer *layer = &space->layers[kind];
	if (!layer->width || address < layer->edges[0] || address >= layer->edges[layer->width])
		return false;
	uint32_t cell = (uint32_t)search_up_to(layer->edges, layer->width, address) - 1;
	struct probe at = {space->set, layer, cell, space_index_version(space, kind, moment)};

	const struct mapping *mapping = mapping_at(at);
	if (!mapping) {
		at = next_version(at);
		if (!at.version)
			return false;
		mapping = mapping_at(at);
	}
	struct probe next = next_version(at);
	if (mapping->kind == MAPPING_ANONYMOUS && is_own(next)) {
		const struct mapping *written = mapping_at(next);
		if (written->kind == MAPPING_JIT) {
			mapping = written;
			next = next_version(next);
		}
	}
	*region =
	    (struct region){layer->edges[cell], layer->edges[cell + 1], mapping, replaced_at(next)};
	return true;
}

bool space_find(const struct space *space, uint64_t address, uint64_t moment, struct region *region)
{
	return find(space, LAYER_CODE, address, moment, region);
}

bool space_find_any(const struct space *space, uint64_t address, uint64_t moment,
		    struct region *region)
{
	return find(space, space->set->has_data ? LAYER_ALL : LAYER_CODE, address, moment, region);
}

void space_narrow(const struct space *space, uint64_t address, uint64_t *start, uint64_t *last)
{
	const struct layer *layer = &space->layers[LAYER_CODE];
	size_t edges = layer->width ? layer->width + 1 : 0;
	size_t past = edges ? search_up_to(layer->edges, edges, address) : 0;
	if (past)
		*start = MAX(*start, layer->edges[past - 1]);
	if (past < edges)
		*last = MIN(*last, layer->edges[past] - 1);
}

const struct change *space_next_change(const struct space *space, uint64_t moment)
{
	size_t past = search_up_to(space->changes.items, space->changes.count, moment);
	return past < space->changes.count ? &space->changes.items[past] : NULL;
}

const struct space_life *space_life(const struct space *space)
{
	return &space->life;
}

const struct mapping *space_mappings(const struct space *space, size_t *count)
{
	*count = space->mappings.count;
	return space->mappings.items;
}

struct mapping *space_inheritance(const struct space *space, size_t *count)
{
	const struct space *parent = space->life.parent;
	*count = 0;
	if (!parent)
		return NULL;
	VEC(struct mapping) parts = {0};
	const struct layer *layer = &space->layers[LAYER_CODE];
	struct probe forked = {space->set, layer, 0,
			       space_index_version(parent, LAYER_CODE, space->life.since)};
	struct probe own = {space->set, layer, 0,
			    space_index_version(space, LAYER_CODE, MOMENT_FIRST)};
	const struct mapping *previous = NULL;
	for (uint32_t cell = 0; cell < layer->width; cell++) {
		forked.cell = own.cell = cell;
		const struct mapping *mapping = mapping_at(forked);
		if (mapping && mapping != previous) {
			struct mapping part = *mapping;
			part.file_offset += layer->edges[cell] - part.start;
			part.start = layer->edges[cell];
			part.since = part.until = space->life.since;
			vec_push(&parts, part);
		}
		if (mapping) {
			struct mapping *part = vec_last(&parts);
			part->end = layer->edges[cell + 1];
			part->until = MAX(part->until, replaced_at(next_version(own)));
		}
		previous = mapping;
	}
	*count = parts.count;
	return parts.items;
}
