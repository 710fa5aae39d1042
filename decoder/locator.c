#include "decoder/locator.h"

#include "base/memory.h"

struct locator *locator_new(struct blocks *blocks, struct path_source *paths,
			    const struct history *history)
{
	struct locator *locator = memory_cleared(1, sizeof *locator);
	locator->finder.blocks = blocks;
	locator->kernel = history_kernel(history);
	paths_open(&locator->paths, paths);
	return locator;
}

void locator_free(struct locator *locator)
{
	if (!locator)
		return;
	table_free(&locator->known_ids);
	paths_free(&locator->paths);
	free(locator);
}

static uint32_t fresh_view_id(struct locator *locator)
{
	if (locator->last_view_id == UINT32_MAX) {
		memset(locator->cache, 0, sizeof locator->cache);
		paths_clear_recent(&locator->paths);
		memset(locator->placements, 0, sizeof locator->placements);
		table_free(&locator->known_ids);
		locator->last_view_id = 0;
	}
	return ++locator->last_view_id;
}

static uint64_t next_change(const struct space *space, uint64_t moment)
{
	const struct change *change = space_next_change(space, moment);
	return change ? change->moment : MOMENT_LAST;
}

/* The id of the space's code until that change, if the view ends before it; else `fresh`. */
static uint32_t shared_view_id(struct locator *locator, const struct space *space, uint64_t until,
			       uint32_t fresh)
{
	if (locator->view.in_guest || (locator->view.last.moment >= until && until != MOMENT_LAST))
		return fresh;
	struct table_entry *known =
	    table_insert(&locator->known_ids, (uintptr_t)space | locator->waits_traced, until);
	if (!known->number)
		known->number = fresh;
	return (uint32_t)known->number;
}

static bool maps_upper_half(const struct space *space)
{
	uint64_t start = 0, last = UINT64_MAX;
	space_narrow(space, UINT64_MAX, &start, &last);
	return start >> 63;
}

void locator_look_through(struct locator *locator, struct view view, bool waits_traced)
{
	locator->view = view;
	locator->waits_traced = waits_traced;
	uint32_t fresh = fresh_view_id(locator);
	const struct space *space = view.first.thread_state->space;
	uint64_t user_until = next_change(space, view.first.moment);
	uint64_t kernel_until = next_change(locator->kernel, view.first.moment);
	bool one_space = true, only_kernel_above = !maps_upper_half(space);
	for (uint32_t i = 0; i <= view.between_count; i++) {
		const struct space *other =
		    (i < view.between_count ? view.between[i] : view.last).thread_state->space;
		one_space = one_space && other == space;
		only_kernel_above =
		    only_kernel_above && (other == space || !maps_upper_half(other));
	}
	locator->view_ids[0] =
	    one_space ? shared_view_id(locator, space, MIN(user_until, kernel_until), fresh)
		      : fresh;
	locator->view_ids[1] = only_kernel_above
				   ? shared_view_id(locator, locator->kernel, kernel_until, fresh)
				   : locator->view_ids[0];
}

void locator_try(struct locator *locator, struct version version, bool waits_traced)
{
	locator->view = (struct view){.first = version, .last = version};
	locator->waits_traced = waits_traced;
	locator->view_ids[0] = locator->view_ids[1] = fresh_view_id(locator);
	locator->stable_until = MOMENT_LAST;
}

static bool find_region(const struct locator *locator, struct version version, uint64_t address,
			struct region *region)
{
	return space_find(version.thread_state->space, address, version.moment, region) ||
	       space_find(locator->kernel, address, version.moment, region);
}

static enum loss_cause why_no_mapping(const struct thread_state *thread_state, uint64_t address)
{
	bool in_kernel = address >> 63;
	return thread_state->pid < 0 && !in_kernel ? LOSS_UNKNOWN_THREAD : LOSS_NO_MAPPING;
}

/* Where only some versions map the address, the trace being there speaks for those. */
static bool find_in_view(struct locator *locator, uint64_t address, struct region *region,
			 struct absence *absence)
{
	const struct view *view = &locator->view;
	if (view->in_guest) {
		*absence = (struct absence){.cause = LOSS_GUEST};
		return false;
	}
	uint32_t rivals = view->last.moment == view->first.moment ? 0 : view->between_count + 1;
	bool found = find_region(locator, view->first, address, region), agreed = true;
	for (uint32_t i = 0; i < rivals; i++) {
		struct region rival;
		if (!find_region(locator, i < view->between_count ? view->between[i] : view->last,
				 address, &rival))
			continue;
		if (!found)
			*region = rival;
		found = true;
		agreed = agreed && mapping_same_code(region->mapping, rival.mapping);
		region->start = MAX(region->start, rival.start);
		region->end = MIN(region->end, rival.end);
	}
	*absence =
	    found ? (struct absence){LOSS_AMBIGUOUS, region->mapping->image}
		  : (struct absence){.cause = why_no_mapping(view->first.thread_state, address)};
	return found && agreed && !(view->any_between && region->until <= view->last.moment);
}

static struct absence why_no_code(struct image *image)
{
	static const enum loss_cause causes[] = {
	    [IMAGE_READY] = LOSS_CODE_DISAGREES, /* the file has no code at that place */
	    [IMAGE_NOT_FOUND] = LOSS_BINARY_NOT_FOUND,
	    [IMAGE_WRONG_BUILD_ID] = LOSS_BUILD_ID_MISMATCH,
	    [IMAGE_UNUSABLE] = LOSS_BINARY_NOT_FOUND,
	    [IMAGE_ANONYMOUS] = LOSS_BINARY_NOT_FOUND,
	};
	return (struct absence){causes[image_state(image)], image};
}

static const struct placement *known_placement(const struct locator *locator, uint64_t address)
{
	uint32_t view_id = locator_view_id(locator, address);
	for (size_t i = 0; i < LOCATOR_PLACEMENTS; i++) {
		const struct placement *known = &locator->placements[i];
		if (known->view_id == view_id && known->start <= address && address < known->end)
			return known;
	}
	return NULL;
}

static const struct placement *place_region(struct locator *locator, uint64_t address,
					    struct absence *absence)
{
	const struct placement *known = known_placement(locator, address);
	if (known)
		return known;
	struct region region;
	if (!find_in_view(locator, address, &region, absence))
		return NULL;
	locator->stable_until = MIN(locator->stable_until, region.until);

	const struct mapping *mapping = region.mapping;
	uint64_t offset = mapping->file_offset + (region.start - mapping->start);
	struct window window = {.image = mapping->image,
				.start = offset,
				.end = offset + (region.end - region.start),
				.open_sites = open_sites_of(locator->open_sites, mapping->image),
				.waits_traced = locator->waits_traced};
	struct placement *placement =
	    &locator->placements[locator->next_placement++ % LOCATOR_PLACEMENTS];
	*placement = (struct placement){region.start, region.end,
					blocks_window(locator->finder.blocks, window),
					locator_view_id(locator, address)};
	return placement;
}

static const struct open_site *open_site_in(const struct placement *placement, uint64_t address)
{
	if (!placement || !placement->window->open_sites)
		return NULL;
	uint64_t offset = placement_offset(placement, address);
	const struct open_site *site = open_sites_next(placement->window->open_sites, offset);
	return site && site->offset == offset ? site : NULL;
}

const struct open_site *locator_open_site(struct locator *locator, uint64_t address)
{
	struct absence absence;
	return open_site_in(place_region(locator, address, &absence), address);
}

const struct placement *locator_place(struct locator *locator, uint64_t address,
				      struct absence *absence)
{
	const struct placement *placement = place_region(locator, address, absence);
	const struct open_site *site = open_site_in(placement, address);
	if (!site)
		return placement;

	struct window window = {.image = placement->window->image,
				.start = site->offset,
				.end = site->offset + 4,
				.waits_traced = locator->waits_traced};
	bool value;
	if (!key_changes_value(&locator->open_sites->key_changes, site->key, locator->place,
			       &value)) {
		*absence = (struct absence){LOSS_UNDECIDED_PATCH, window.image};
		return NULL;
	}
	window.instruction = &site->instructions[value];
	locator->open_site = (struct placement){address, address + 4,
						blocks_window(locator->finder.blocks, window), 0};
	return &locator->open_site;
}

struct block *locator_block(struct locator *locator, uint64_t address, struct absence *absence)
{
	struct located *cached = locator_cache_slot(locator, address);
	if (cached->address == address && cached->view_id == locator_view_id(locator, address))
		return cached->block;

	const struct placement *placement = locator_place(locator, address, absence);
	if (!placement)
		return NULL;
	struct block *block =
	    blocks_find(&locator->finder, placement->window, placement_offset(placement, address));
	if (block)
		*cached = (struct located){address, block, placement->view_id};
	else
		*absence = why_no_code(placement->window->image);
	return block;
}

void locator_prefetch_block(struct locator *locator, uint64_t address)
{
	const struct located *cached = locator_cache_slot(locator, address);
	const struct placement *placement;
	if (cached->address == address)
		__builtin_prefetch(cached->block);
	else if ((placement = known_placement(locator, address)))
		blocks_prefetch(locator->finder.blocks, placement->window,
				placement_offset(placement, address));
}

struct block *locator_shaped_block(struct locator *locator, uint64_t address,
				   struct block_shape shape, struct absence *absence)
{
	const struct placement *placement = locator_place(locator, address, absence);
	if (!placement)
		return NULL;
	struct block *block = blocks_find_shaped(&locator->finder, placement->window,
						 placement_offset(placement, address), shape);
	if (!block)
		*absence = why_no_code(placement->window->image);
	return block;
}
