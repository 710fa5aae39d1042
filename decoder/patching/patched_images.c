#include "decoder/patching/patched_images.h"

#include "arch-arm64/waypoint.h"

void patched_images_open(struct patched_images *images, struct image *kernel, bool waits_traced)
{
	*images = (struct patched_images){.kernel = kernel, .waits_traced = waits_traced};
	pthread_mutex_init(&images->lock, NULL);
	while (images->variables.count < FIRST_VARIABLE)
		vec_push(&images->variables, (struct variable){.value = VALUE_FALSE, .soft = true});
}

void patched_images_close(struct patched_images *images)
{
	vec_each (patches, &images->all) {
		patches_free(*patches);
		free(*patches);
	}
	vec_free(&images->all);
	vec_free(&images->variables);
	table_free(&images->by_image);
	table_free(&images->numbers);
	table_free(&images->returns);
	pthread_mutex_destroy(&images->lock);
}

static void give_variables(struct patched_images *images, struct patches *patches)
{
	vec_each (patch, &patches->list) {
		if (patch->variable)
			continue;
		struct table_entry *number =
		    table_insert(&images->numbers, patch->cause, patch->kind);
		if (!number->number) {
			number->number = images->variables.count;
			vec_push(&images->variables,
				 (struct variable){.earlier = VALUE_UNKNOWN,
						   .may_flip = patch->kind >= PATCH_STATIC_KEY});
		}
		patch->variable = (uint32_t)number->number;
		if (patches->from_memory && patch->kind == PATCH_STATIC_KEY &&
		    patch->instruction == patches_instruction(patches, patch->offset))
			images->variables.items[patch->variable].earlier = patch->value;
	}
}

const struct patches *patched_images_find(struct patched_images *images, struct image *image)
{
	pthread_mutex_lock(&images->lock);
	struct table_entry *entry = table_find(&images->by_image, image_index(image), 0);
	if (!entry) {
		entry = table_insert(&images->by_image, image_index(image), 0);
		struct patches patches;
		if (patches_read(&patches, image, images->kernel)) {
			give_variables(images, &patches);
			entry->pointer = memory_zeroed(1, sizeof patches);
			vec_push(&images->all, memcpy(entry->pointer, &patches, sizeof patches));
		}
	}
	const struct patches *found = entry->pointer;
	pthread_mutex_unlock(&images->lock);
	return found;
}

const struct patch *patched_images_site_end(const struct patches *patches,
					    const struct patch *first)
{
	const struct patch *end = first, *last = patches->list.items + patches->list.count;
	while (end < last && end->offset == first->offset)
		end++;
	return end;
}

static bool same_waypoint(uint32_t one, uint32_t other, bool waits_traced)
{
	struct waypoint a = waypoint_classify(one, waits_traced);
	struct waypoint b = waypoint_classify(other, waits_traced);
	return a.kind == b.kind && a.conditional == b.conditional &&
	       a.displacement == b.displacement;
}

bool patched_images_site_branches(const struct patched_images *images,
				  const struct patches *patches, const struct patch *first)
{
	uint32_t found = patches_instruction(patches, first->offset);
	for (const struct patch *end = patched_images_site_end(patches, first); first < end;
	     first++)
		if (!same_waypoint(found, first->instruction, images->waits_traced))
			return true;
	return false;
}

uint32_t patched_images_return_variable(struct patched_images *images, uint64_t address)
{
	pthread_mutex_lock(&images->lock);
	struct table_entry *entry = table_insert(&images->returns, address, 0);
	if (!entry->number) {
		entry->number = images->variables.count;
		vec_push(&images->variables, (struct variable){.value = VALUE_FALSE, .soft = true});
	}
	uint32_t variable = (uint32_t)entry->number;
	pthread_mutex_unlock(&images->lock);
	return variable;
}

bool patched_images_note_return(struct patched_images *images, const struct patches *patches,
				uint64_t offset)
{
	struct ftrace_site *site = patches_ftrace_site(patches, offset);
	if (!site)
		return false;
	pthread_mutex_lock(&images->lock);
	site->added = true;
	pthread_mutex_unlock(&images->lock);
	return true;
}

bool patched_images_add_ftrace(struct patched_images *images)
{
	size_t before = images->variables.count;
	vec_each (patches, &images->all)
		if (patches_add_ftrace(*patches))
			give_variables(images, *patches);
	return images->variables.count > before;
}

/* The instruction at a site. False if it depends on a variable that has no one value. */
static bool instruction_at(const struct patched_images *images, const struct patches *patches,
			   const struct patch *first, uint32_t *instruction)
{
	*instruction = patches_instruction(patches, first->offset);
	bool known = true;
	for (const struct patch *end = patched_images_site_end(patches, first); first < end;
	     first++) {
		uint8_t value = images->variables.items[first->variable].value;
		if (value == first->value) {
			*instruction = first->instruction;
			known = true;
		} else if (value > VALUE_TRUE) {
			known = known && same_waypoint(*instruction, first->instruction,
						       images->waits_traced);
		}
	}
	return known;
}

/* A key's two patches come last, false before true. A site of one alternative has one patch. */
static struct open_site open_site_at(const struct patched_images *images,
				     const struct patches *patches, const struct patch *first)
{
	const struct patch *last = patched_images_site_end(patches, first) - 1;
	const struct variable *variable = &images->variables.items[last->variable];
	struct open_site site = {.offset = first->offset};
	if (last - first != variable->may_flip)
		return site;
	site.key = variable->value == VALUE_FLIPS ? last->variable : 0;
	site.instructions[false] =
	    variable->may_flip ? first->instruction : patches_instruction(patches, site.offset);
	site.instructions[true] = last->instruction;
	return site;
}

static open_site_list apply(struct patched_images *images, struct patches *patches)
{
	open_site_list open = {0};
	const struct patch *last = vec_reserve(&patches->list, 0) + patches->list.count;
	for (const struct patch *site = patches->list.items; site < last;
	     site = patched_images_site_end(patches, site)) {
		uint32_t instruction;
		if (instruction_at(images, patches, site, &instruction))
			patches_write(patches, site->offset, instruction);
		else
			vec_push(&open, open_site_at(images, patches, site));
	}
	if (patches->tracer_call)
		vec_push(&open, (struct open_site){.offset = patches->tracer_call});
	vec_sort(&open, vec_compare_u64);
	return open;
}

void patched_images_apply(struct patched_images *images, struct open_sites *sites)
{
	vec_each (patches, &images->all) {
		size_t index = image_index((*patches)->image);
		vec_extend(&sites->by_image, index + 1);
		sites->by_image.items[index] = apply(images, *patches);
	}
}
