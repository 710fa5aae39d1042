/* Lookups in an indexed space. */
#include "addrspace/space_set.h"
#include "base/search.h"

/* One cell of a space, in one era. */
struct probe {
	const struct space_set *set;
	const struct layer *layer;
	uint32_t cell;
	const struct era *era;
};

static const struct mapping *mapping_at(struct probe at)
{
	return space_set_mapping(
	    at.set, paint_at(&at.set->paint, at.era->present, at.layer->width, at.cell));
}

/* The same cell when something else is next mapped there. Its era is NULL if nothing is. */
static struct probe next_version(struct probe at)
{
	uint32_t colour = paint_at(&at.set->paint, at.era->future, at.layer->width, at.cell);
	at.era = colour ? &at.set->eras.items[colour - 1] : NULL;
	return at;
}

/* Eras before a space's own are those of its ancestors. */
static bool is_own(struct probe at)
{
	return at.era && at.era >= at.set->eras.items + at.layer->first_era;
}

static uint64_t replaced_at(struct probe next)
{
	return is_own(next) ? next.era->since : MOMENT_LAST;
}

const struct era *space_era(const struct space *space, enum layer_kind kind, uint64_t moment)
{
	const struct era *eras = space->set->eras.items + space->layers[kind].first_era;
	/* The first era holds from MOMENT_FIRST. */
	return &eras[search_up_to(eras + 1, space->layers[kind].era_count - 1, moment)];
}

static bool find(const struct space *space, enum layer_kind kind, uint64_t address, uint64_t moment,
		 struct region *region)
{
	const struct layer *layer = &space->layers[kind];
	if (!layer->width || address < layer->edges[0] || address >= layer->edges[layer->width])
		return false;
	uint32_t cell = (uint32_t)search_up_to(layer->edges, layer->width, address) - 1;
	struct probe at = {space->set, layer, cell, space_era(space, kind, moment)};

	const struct mapping *mapping = mapping_at(at);
	if (!mapping) {
		at = next_version(at);
		if (!at.era)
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
	VEC(struct mapping) pieces = {0};
	const struct layer *layer = &space->layers[LAYER_CODE];
	struct probe forked = {space->set, layer, 0,
			       space_era(parent, LAYER_CODE, space->life.since)};
	struct probe own = {space->set, layer, 0, space_era(space, LAYER_CODE, MOMENT_FIRST)};
	const struct mapping *previous = NULL;
	for (uint32_t cell = 0; cell < layer->width; cell++) {
		forked.cell = own.cell = cell;
		const struct mapping *mapping = mapping_at(forked);
		if (mapping && mapping != previous) {
			struct mapping piece = *mapping;
			piece.file_offset += layer->edges[cell] - piece.start;
			piece.start = layer->edges[cell];
			piece.since = piece.until = space->life.since;
			vec_push(&pieces, piece);
		}
		if (mapping) {
			struct mapping *piece = vec_last(&pieces);
			piece->end = layer->edges[cell + 1];
			piece->until = MAX(piece->until, replaced_at(next_version(own)));
		}
		previous = mapping;
	}
	*count = pieces.count;
	return pieces.items;
}
