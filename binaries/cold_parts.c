#include "binaries/cold_parts.h"

#include <string.h>

#include "arch-arm64/waypoint.h"
#include "binaries/image_internal.h"

/* The length of NAME in NAME.cold or NAME.cold.0, else 0. Clang's NAME.cold.1 is really called. */
static size_t owner_length(const char *name)
{
	const char *suffix = name ? strstr(name, ".cold") : NULL;
	return suffix && (!strcmp(suffix, ".cold") || !strcmp(suffix, ".cold.0"))
		   ? (size_t)(suffix - name)
		   : 0;
}

static bool jumps_into(struct image *image, const struct symbol *from, const struct symbol *to)
{
	struct bytes code = image_code(image, from->offset);
	code.size = MIN(code.size, from->size);
	uint64_t at = from->offset;
	for (struct cursor in = cursor_over(code, 0); in.left >= 4; at += 4) {
		struct waypoint branch = waypoint_classify(cursor_u32(&in), false);
		if (branch.kind == WAYPOINT_JUMP &&
		    at + (uint64_t)(int64_t)branch.displacement - to->offset < to->size)
			return true;
	}
	return false;
}

/* Static functions can share a name, so one that jumps into the part goes before the others. */
static void offer(struct cold_parts *parts, struct image *image, const struct symbol *owner,
		  const struct symbol_entry *part)
{
	const struct symbol *found = image_symbol(image, part->symbol.offset);
	struct table_entry *entry =
	    table_insert(&parts->owners, (uintptr_t)image, (uintptr_t)found);
	if (!entry->pointer || jumps_into(image, owner, &part->symbol))
		entry->pointer = (void *)image_symbol(image, owner->offset);
}

static void read_image(struct cold_parts *parts, struct image *image)
{
	const struct symbols *symbols = image_symbols(image);
	struct table by_name = {0}; /* the parts: by the hash of NAME, and a count from 0 */
	vec_each (entry, &symbols->entries) {
		size_t length = entry->form == SYMBOL_PLAIN ? owner_length(entry->name) : 0;
		if (!length)
			continue;
		uint64_t hash = table_hash(entry->name, length), nth = 0;
		while (table_find(&by_name, hash, nth))
			nth++;
		table_insert(&by_name, hash, nth)->pointer = (void *)entry;
	}
	vec_each (entry, &symbols->entries) {
		if (entry->form != SYMBOL_PLAIN)
			continue;
		size_t length = strlen(entry->name);
		uint64_t hash = table_hash(entry->name, length);
		const struct table_entry *found;
		for (uint64_t nth = 0; (found = table_find(&by_name, hash, nth)); nth++) {
			const struct symbol_entry *part = found->pointer;
			if (owner_length(part->name) == length &&
			    !memcmp(part->name, entry->name, length))
				offer(parts, image, &entry->symbol, part);
		}
	}
	table_free(&by_name);
	table_insert(&parts->owners, (uintptr_t)image, 0);
}

const struct symbol *cold_parts_owner(struct cold_parts *parts, struct image *image,
				      const struct symbol *symbol)
{
	if (!owner_length(image_symbol_linkage_name(image, symbol)))
		return symbol;
	if (!table_find(&parts->owners, (uintptr_t)image, 0))
		read_image(parts, image);
	const struct table_entry *entry =
	    table_find(&parts->owners, (uintptr_t)image, (uintptr_t)symbol);
	return entry && entry->pointer ? entry->pointer : symbol;
}

void cold_parts_free(struct cold_parts *parts)
{
	table_free(&parts->owners);
}
