#include "decoder/patching/inference.h"

#include "decoder/native/native.h"
#include "decoder/patching/evidence.h"
#include "decoder/protocol/registers.h"

static struct image *kernel_in(const struct space *space)
{
	size_t count;
	const struct mapping *mappings = space_mappings(space, &count);
	for (size_t i = 0; i < count; i++)
		if (mappings[i].kind == MAPPING_KERNEL && patches_is_vmlinux(mappings[i].image))
			return mappings[i].image;
	return NULL;
}

/* A kcore alone has no tables, and serves as it is. Modules that came after it have their own. */
static bool kernel_needs_inference(const struct plan *plan, struct image *kernel)
{
	if (!kernel || plan->recording->trace_evsel->exclude_kernel)
		return false;
	if (patches_listed(kernel) || image_state(kernel) != IMAGE_READY)
		return true;
	size_t count;
	const struct mapping *mappings = space_mappings(history_kernel(plan->history), &count);
	for (size_t i = 0; i < count; i++)
		if (mappings[i].since != MOMENT_FIRST && patches_listed(mappings[i].image))
			return true;
	return false;
}

/* A snapshot has its vmlinux among the mappings of its cores. */
static struct image *kernel_in_snapshot(const struct history *history)
{
	size_t count = 0;
	const struct mapping *mappings =
	    history_space_count(history) ? space_mappings(history_space(history, 0), &count) : NULL;
	for (size_t i = 0; i < count; i++)
		if (mappings[i].start >> 63 && patches_listed(mappings[i].image))
			return mappings[i].image;
	return NULL;
}

static bool has_open_branches(struct patched_images *images, struct image *image)
{
	const struct patches *patches = patched_images_find(images, image);
	if (patches)
		vec_each (patch, &patches->list)
			if (patched_images_site_branches(images, patches, patch))
				return true;
	return false;
}

static void find_vdsos(struct evidence *evidence)
{
	const struct history *history = evidence->plan->history;
	for (size_t i = 0; i < history_space_count(history); i++) {
		size_t count;
		const struct mapping *mapping = space_mappings(history_space(history, i), &count);
		for (; count--; mapping++)
			if (patches_is_linked_vdso(mapping->image) &&
			    has_open_branches(evidence->images, mapping->image))
				vec_push(&evidence->vdsos,
					 (struct address_range){mapping->start, mapping->end});
	}
	vec_sort(&evidence->vdsos, vec_compare_u64);
}

static void count_value(struct patch_summary *summary, enum patch_kind kind, enum value value)
{
	static const uint8_t rows[PATCH_KIND_COUNT] = {
	    [PATCH_CAPABILITY] = PATCH_SUMMARY_CAPABILITIES,
	    [PATCH_CALLBACK] = PATCH_SUMMARY_CAPABILITIES,
	    [PATCH_STATIC_KEY] = PATCH_SUMMARY_STATIC_KEYS,
	    [PATCH_FTRACE] = PATCH_SUMMARY_FTRACE_SITES,
	};
	summary->any = true;
	struct patch_counts *counts = &summary->counts[rows[kind]];
	counts->on += value == VALUE_TRUE;
	counts->off += value == VALUE_FALSE;
	counts->flipped += value == VALUE_FLIPS;
	counts->undecided += value == VALUE_UNKNOWN;
}

/* A key that vmlinux does not name goes by the first function that tests it. */
static const char *name_of(struct image *kernel, struct image *image, const struct patch *patch)
{
	const char *name =
	    patch->kind == PATCH_STATIC_KEY ? patches_key_name(kernel, patch->cause) : NULL;
	const struct symbol *symbol = name ? NULL : image_symbol(image, patch->offset);
	return name ? name : symbol ? image_symbol_name(image, symbol) : image_name(image);
}

static int compare_images(const void *left, const void *right)
{
	const struct patches *const *a = left, *const *b = right;
	return COMPARE(image_index((*a)->image), image_index((*b)->image));
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void summarize(struct patched_images *images, struct patch_summary *summary)
{
	vec_sort(&images->all, compare_images);
	vec_each (patches, &images->all) {
		vec_each (patch, &(*patches)->list) {
			struct variable *variable = &images->variables.items[patch->variable];
			if (!variable->met)
				continue;
			variable->met = false;
			count_value(summary, patch->kind, variable->value);
			if (variable->value == VALUE_FLIPS)
				vec_push(&summary->flipped,
					 name_of(images->kernel, (*patches)->image, patch));
		}
		summary->from_files = summary->from_files || !(*patches)->from_memory;
	}
	vec_sort(&summary->flipped, compare_names);
}

static struct inference *infer(struct evidence *evidence, struct pool *pool)
{
	struct patched_images *images = evidence->images;
	evidence_gather(evidence, pool);
	if (patched_images_add_ftrace(images))
		evidence_gather(evidence, pool);
	constraints_solve(evidence->constraints.items, evidence->constraints.count,
			  images->variables.items, images->variables.count);

	struct inference *inference = memory_zeroed(1, sizeof *inference);
	summarize(images, &inference->summary);
	if (inference->summary.flipped.count) {
		evidence_find_flips(evidence, pool);
		flips_place(vec_reserve(&evidence->occurrences, 0), evidence->occurrences.count,
			    images->variables.items, &inference->open_sites.key_changes);
	}
	patched_images_apply(images, &inference->open_sites);
	return inference;
}

struct inference *inference_run(const struct plan *plan, struct pool *pool)
{
	if (!plan->chunks.count || !native_supports(plan->chunks.items->unit))
		return NULL;
	bool snapshot = plan->recording->arm_snapshot;
	struct image *kernel =
	    snapshot ? kernel_in_snapshot(plan->history) : kernel_in(history_kernel(plan->history));
	bool needed = snapshot ? kernel != NULL : kernel_needs_inference(plan, kernel);

	struct patched_images images;
	patched_images_open(&images, needed ? kernel : NULL,
			    unit_traces_waits(plan->chunks.items->unit));
	struct evidence evidence = {.plan = plan, .images = &images};
	if (!snapshot && !plan->recording->trace_evsel->exclude_user)
		find_vdsos(&evidence);
	struct inference *inference =
	    needed || evidence.vdsos.count ? infer(&evidence, pool) : NULL;
	evidence_free(&evidence);
	patched_images_close(&images);
	return inference;
}

void inference_free(struct inference *inference)
{
	if (!inference)
		return;
	vec_each (list, &inference->open_sites.by_image)
		vec_free(list);
	vec_free(&inference->open_sites.by_image);
	key_changes_free(&inference->open_sites.key_changes);
	vec_free(&inference->summary.flipped);
	free(inference);
}
