#include "addrspace/core_memory.h"

#include "base/elf_segment.h"
#include "binaries/image_internal.h"

struct layers {
	VEC(struct mapping) all; /* the last that covers an address wins */
};

/* What one dump gives. Cores that have the same dump share it. */
struct placed_dump {
	const struct snapshot_dump *dump;
	struct layers layers;
};

struct memory {
	struct image_set *images;
	struct layers segments;
	VEC(struct placed_dump) dumps;
	struct table by_place; /* from a dump's address and bytes to an index into dumps, plus 1 */
};

static struct mapping mapping_of(struct image *image, uint64_t offset, uint64_t start, size_t size)
{
	return (struct mapping){.start = start,
				.end = space_end_of(start, size),
				.file_offset = offset,
				.image = image,
				.kind = MAPPING_FILE,
				.tid = -1,
				.executable = true};
}

static bool add_segments(struct memory *memory, const struct given_image *given, struct error *err)
{
	struct image *image = image_set_add_given(memory->images, given);
	if (image_state(image) != IMAGE_READY)
		return fail(err, "--image: %s: name the linked program that ran", image->problem);
	uint64_t lowest = UINT64_MAX;
	vec_each (extent, &image->layout.list)
		lowest = MIN(lowest, extent->address);
	uint64_t slide = given->has_address ? given->address - lowest : 0;
	vec_each (extent, &image->layout.list) {
		size_t size = extent->bytes.size;
		uint64_t padding = elf_segment_padding(image->file->elf, extent->offset, size);
		vec_push(&memory->segments.all,
			 mapping_of(image, extent->offset + padding,
				    extent->address + padding + slide, size - padding));
	}
	return true;
}

/* Where an ELF file lies too, the code is the dump's and all else is the file's. */
static void lay_over(struct memory *memory, struct placed_dump *placed,
		     const struct mapping *segment)
{
	const struct snapshot_dump *dump = placed->dump;
	uint64_t start = MAX(segment->start, dump->address);
	uint64_t end = MIN(segment->end, dump->address + dump->bytes.size);
	if (start >= end)
		return;
	uint64_t offset = segment->file_offset + (start - segment->start);
	struct bytes code = {dump->bytes.data + (start - dump->address), end - start};
	struct bytes own = image_code(segment->image, offset);
	bool same = own.size >= code.size && !memcmp(own.data, code.data, code.size);
	struct image *image =
	    same ? segment->image
		 : image_set_add_patch(memory->images, segment->image, offset, code);
	vec_push(&placed->layers.all, mapping_of(image, offset, start, code.size));
}

static struct table_entry *place_of(struct memory *memory, const struct snapshot_dump *dump)
{
	return table_insert(&memory->by_place, dump->address,
			    table_hash(&dump->bytes, sizeof dump->bytes));
}

/* An ELF file gives its symbols too, if it is one that --image would take. */
static struct image *image_of(struct memory *memory, const struct snapshot_dump *dump)
{
	struct image *image =
	    dump->elf
		? image_set_add_given(memory->images, &(struct given_image){.path = dump->elf})
		: NULL;
	return image && image_state(image) == IMAGE_READY
		   ? image
		   : image_set_add_code(memory->images, dump->name, NULL, dump->file_offset,
					dump->bytes);
}

static void add_dump(struct memory *memory, const struct snapshot_dump *dump)
{
	struct table_entry *place = place_of(memory, dump);
	if (place->number)
		return;
	struct image *image = image_of(memory, dump);
	struct placed_dump placed = {.dump = dump};
	vec_push(&placed.layers.all,
		 mapping_of(image, dump->file_offset, dump->address, dump->bytes.size));
	vec_each (segment, &memory->segments.all)
		lay_over(memory, &placed, segment);
	vec_push(&memory->dumps, placed);
	place->number = memory->dumps.count;
}

static void map_layers(struct space *space, const struct layers *layers)
{
	vec_each (mapping, &layers->all)
		space_set_map(space, *mapping);
}

/* Cores share memory, so where a core has no dump of its own, the first of another's serves. */
static void map_core(struct memory *memory, const struct snapshot *snapshot, int cpu,
		     struct space *space)
{
	bool *own = memory_zeroed(memory->dumps.count, sizeof *own);
	vec_each (dump, &snapshot->dumps)
		if (dump->cpu == cpu)
			own[place_of(memory, dump)->number - 1] = true;
	map_layers(space, &memory->segments);
	for (int pass = 0; pass < 2; pass++)
		for (size_t i = memory->dumps.count; i-- > 0;)
			if (own[i] == (pass == 1))
				map_layers(space, &memory->dumps.items[i].layers);
	free(own);
}

bool core_memory_map(const struct snapshot *snapshot, struct tasks *tasks, struct image_set *images,
		     struct error *err)
{
	const struct given_images *given = &image_set_options(images)->given;
	if (!snapshot)
		return !given->count || fail(err, "--image is for Arm snapshots: use --symfs");

	struct memory memory = {.images = images};
	bool ok = true;
	for (size_t i = 0; ok && i < given->count; i++)
		ok = add_segments(&memory, &given->items[i], err);
	vec_each (dump, &snapshot->dumps)
		add_dump(&memory, dump);
	for (int cpu = 0; cpu < (int)snapshot->cores.count; cpu++)
		map_core(&memory, snapshot, cpu, tasks_space(tasks, snapshot_tid(cpu)));

	vec_each (placed, &memory.dumps)
		vec_free(&placed->layers.all);
	vec_free(&memory.dumps);
	vec_free(&memory.segments.all);
	table_free(&memory.by_place);
	return ok;
}
