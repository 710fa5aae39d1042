#include "addrspace/kernel_code.h"

#include "base/search.h"
#include "binaries/kernel/trampoline.h"
#include "perfio/features.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define UPPER_HALF (UINT64_C(1) << 63)

enum {
	PAGE_MASK = 0xfff,
	KERNEL_HEAD_MAX = 1 << 26, /* more than any kernel has in front of _stext */
};

/* Offsets in all of the kernel's images are run addresses, but for the trampoline's mapping. */
static struct mapping kernel_mapping(uint64_t start, uint64_t size, struct image *image)
{
	return (struct mapping){.start = start,
				.end = space_end_of(start, size),
				.file_offset = start,
				.since = MOMENT_FIRST,
				.image = image,
				.kind = MAPPING_KERNEL,
				.tid = -1,
				.executable = true};
}

static struct mapping map_kernel(struct kernel_code *kernel, const struct mmap_event *mmap)
{
	/* simpleperf gives the anchor's address only as the start. */
	bool names_anchor = mmap->path[strlen(KERNEL_NAME)];
	uint64_t anchor = mmap->file_offset || !names_anchor ? mmap->file_offset : mmap->start;
	struct image *image = kernel->image = image_set_add_kernel(
	    kernel->images, mmap->path + strlen(KERNEL_NAME), anchor, &mmap->build_id);
	/* With kptr_restrict, perf knows no addresses. */
	if (!mmap->start && !mmap->size)
		return kernel_mapping(UPPER_HALF, UPPER_HALF, image);

	/* Old versions of perf let the kernel start among the addresses of processes. */
	struct mapping mapping = kernel_mapping(mmap->start, mmap->size, image);
	if (anchor > mapping.start && anchor - mapping.start > KERNEL_HEAD_MAX &&
	    anchor < mapping.end)
		mapping.start = mapping.file_offset = anchor & ~(uint64_t)PAGE_MASK;
	return mapping;
}

static struct mapping map_other(struct kernel_code *kernel, const struct event *event)
{
	const struct mmap_event *mmap = &event->mmap;
	if (!mmap->start && mmap->size == UINT64_MAX)
		return kernel_mapping(0, mmap->size,
				      image_set_add_generated(kernel->images, mmap->path));
	if (!event->time)
		vec_push(&kernel->first_modules, mmap->start);
	return kernel_mapping(mmap->start, mmap->size,
			      image_set_add_module(kernel->images, mmap->path, mmap->start,
						   mmap->size, &mmap->build_id));
}

void kernel_code_mmap(struct kernel_code *kernel, const struct event *event)
{
	const struct mmap_event *mmap = &event->mmap;
	struct mapping mapping = !strncmp(mmap->path, KERNEL_NAME, strlen(KERNEL_NAME))
				     ? map_kernel(kernel, mmap)
				     : map_other(kernel, event);
	/* simpleperf maps all addresses where it knows no better, as for BPF code. */
	if (!mapping.start && mapping.end == UINT64_MAX)
		mapping.start = mapping.file_offset = UPPER_HALF;
	/* perf writes these records itself, without a time, for what was there when it started. */
	mapping.since = event->time ? event->moment : MOMENT_FIRST;
	space_set_map(kernel->space, mapping);
}

/*
 * Removed code stays until other code takes its place, as it does after munmap. A removal matters
 * only where it is the one record of code that is older than the recording.
 */
void kernel_code_ksymbol(struct kernel_code *kernel, const struct event *event)
{
	uint64_t start = event->ksymbol.address;
	uint32_t size = event->ksymbol.size;
	bool known = table_insert(&kernel->registered, start, 0)->number++;
	if (event->ksymbol.removed && known)
		return;
	const char *name = event->ksymbol.name;
	struct bytes code =
	    bpf_code_find(&recording_features(kernel->recording)->bpf_code, name, start, size);
	/* The records that perf makes up for what is already there have no time and no thread. */
	bool late = (event->time || event->running_tid > 0) && !event->ksymbol.removed;
	struct mapping mapping = kernel_mapping(
	    start, size, image_set_add_ksymbol(kernel->images, name, start, size, code, late));
	if (!event->ksymbol.removed) {
		mapping.since = event->moment;
		mapping.tid = event->running_tid;
	}
	space_set_map(kernel->space, mapping);
}

void kernel_code_poke(struct kernel_code *kernel, const struct event *event)
{
	vec_push(&kernel->pokes, (struct poke){.moment = event->moment,
					       .address = event->text_poke.address,
					       .tid = event->running_tid,
					       .old_code = event->text_poke.old_code,
					       .new_code = event->text_poke.new_code});
}

static void find_targets(struct kernel_code *kernel)
{
	struct table seen = {0};
	vec_each (poke, &kernel->pokes) {
		struct region region;
		uint64_t target = 0;
		if (space_find(kernel->space, poke->address, poke->moment, &region) &&
		    region.mapping->since <= poke->moment) {
			poke->target = *region.mapping;
			target = poke->target.number + 1;
		}
		uint64_t subkey = target << 32 | poke->old_code.size;
		poke->first = !table_insert(&seen, poke->address, subkey)->number++;
	}
	table_free(&seen);
}

static void add_patch(struct kernel_code *kernel, const struct poke *poke, enum mapping_kind kind)
{
	bool before = kind == MAPPING_UNPATCHED;
	struct bytes code = before ? poke->old_code : poke->new_code;
	if (!code.size)
		return;
	struct image *image =
	    poke->target.image
		? image_set_add_patch(kernel->images, poke->target.image, poke->address, code)
		: image_set_add_code(kernel->images, KERNEL_NAME, NULL, poke->address, code);
	struct mapping mapping = kernel_mapping(poke->address, code.size, image);
	mapping.kind = kind;
	mapping.since = before ? poke->target.since : poke->moment;
	mapping.tid = before ? -1 : poke->tid;
	space_set_map(kernel->space, mapping);
}

static void add_patches(struct kernel_code *kernel)
{
	find_targets(kernel);
	/* Last first, so that where pokes overlap, the bytes from before the earliest are on top.
	 */
	for (size_t i = kernel->pokes.count; i--;)
		if (kernel->pokes.items[i].first)
			add_patch(kernel, &kernel->pokes.items[i], MAPPING_UNPATCHED);
	vec_each (poke, &kernel->pokes)
		add_patch(kernel, poke, MAPPING_PATCH);
}

/* Since Linux 6.4, a module's listed size includes data that lies elsewhere. */
static void end_modules_at_the_next(struct kernel_code *kernel)
{
	vec_sort(&kernel->first_modules, vec_compare_u64);
	const uint64_t *starts = kernel->first_modules.items;
	size_t count = kernel->first_modules.count;
	vec_each (mapping, &kernel->space->mappings) {
		size_t next = search_up_to(starts, count, mapping->start);
		if (mapping->since == MOMENT_FIRST && next && next < count &&
		    starts[next - 1] == mapping->start)
			mapping->end = MIN(mapping->end, starts[next]);
	}
	vec_free(&kernel->first_modules);
}

/* It opens the kernel's files, which only trace of the kernel needs. */
static void map_trampoline(struct kernel_code *kernel)
{
	const struct evsel *trace = kernel->recording->trace_evsel;
	struct trampoline trampoline;
	if (!kernel->image || !trace || trace->exclude_kernel ||
	    !trampoline_find(kernel->image, &trampoline))
		return;
	struct mapping mapping = kernel_mapping(trampoline.address, trampoline.size, kernel->image);
	mapping.file_offset = trampoline.offset;
	space_set_map(kernel->space, mapping);
}

bool kernel_code_finish(struct kernel_code *kernel, struct error *err)
{
	end_modules_at_the_next(kernel);
	map_trampoline(kernel);
	bool ok = space_set_index(kernel->space->set, err);
	if (ok && kernel->pokes.count) {
		add_patches(kernel);
		ok = space_set_index(kernel->space->set, err);
	}
	table_free(&kernel->registered);
	vec_free(&kernel->pokes);
	return ok;
}
