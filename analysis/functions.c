#include "analysis/functions.h"

#include <inttypes.h>

#include "binaries/elf/landing_pads.h"

enum {
	UNMAPPED_KEY = 1 /* no image lies there */
};

static enum function_role role_of(const char *name)
{
	static const struct {
		const char *name;
		enum function_role role;
	} roles[] = {
	    {"setjmp", FUNCTION_SETJMP},
	    {"sigsetjmp", FUNCTION_SETJMP},
	    {"getcontext", FUNCTION_SETJMP},
	    {"longjmp", FUNCTION_UNWINDER},
	    {"siglongjmp", FUNCTION_UNWINDER},
	    {"longjmp_chk", FUNCTION_UNWINDER},
	    {"libc_siglongjmp", FUNCTION_UNWINDER},
	    {"Unwind_RaiseException", FUNCTION_UNWINDER},
	    {"Unwind_ForcedUnwind", FUNCTION_UNWINDER},
	    {"Unwind_Resume_or_Rethrow", FUNCTION_UNWINDER},
	    {"Unwind_Resume", FUNCTION_RESUMER},
	};
	name += strspn(name, "_");
	size_t length = strcspn(name, "@");
	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if (!strncmp(name, roles[i].name, length) && !roles[i].name[length])
			return roles[i].role;
	return FUNCTION_ORDINARY;
}

const struct function *functions_at(struct functions *functions, struct location at)
{
	const struct symbol *symbol = at.image ? image_function(at.image, at.offset) : NULL;
	if (symbol)
		symbol = cold_parts_owner(&functions->cold_parts, at.image, symbol);
	struct table_entry *entry =
	    table_insert(&functions->by_symbol, (uintptr_t)at.image, (uintptr_t)symbol);
	if (!entry->pointer) {
		struct function function = {
		    .image = at.image,
		    .symbol = symbol,
		    .id = (uint32_t)functions->by_symbol.count - 1,
		    .role =
			symbol ? role_of(image_symbol_name(at.image, symbol)) : FUNCTION_ORDINARY,
		    .has_name = symbol && image_symbol(at.image, at.offset),
		    .is_stub = symbol && strstr(image_symbol_name(at.image, symbol), "@plt"),
		    .address = at.address - at.offset + (symbol ? symbol->offset : 0),
		};
		entry->pointer = arena_copy(&functions->arena, &function, sizeof function);
	}
	return entry->pointer;
}

const struct function *functions_unmapped(struct functions *functions, uint64_t address)
{
	struct table_entry *entry = table_insert(&functions->by_symbol, UNMAPPED_KEY, address);
	if (!entry->pointer) {
		struct function function = {.id = (uint32_t)functions->by_symbol.count - 1,
					    .address = address,
					    .unmapped = true};
		entry->pointer = arena_copy(&functions->arena, &function, sizeof function);
	}
	return entry->pointer;
}

const struct function *functions_inlined(struct functions *functions, struct location at,
					 const struct inlined_call *call)
{
	struct table_entry *entry =
	    table_find(&functions->by_symbol, (uintptr_t)at.image, (uintptr_t)call);
	if (!entry) {
		struct function function = *functions_at(functions, at);
		function.inlined = call;
		function.role = FUNCTION_ORDINARY;
		function.id = (uint32_t)functions->by_symbol.count;
		entry = table_insert(&functions->by_symbol, (uintptr_t)at.image, (uintptr_t)call);
		entry->pointer = arena_copy(&functions->arena, &function, sizeof function);
	}
	return entry->pointer;
}

const struct function *functions_adopt(struct functions *functions, const struct function *other)
{
	if (other->unmapped)
		return functions_unmapped(functions, other->address);
	struct table_entry *entry =
	    table_insert(&functions->by_symbol, (uintptr_t)other->image,
			 other->inlined ? (uintptr_t)other->inlined : (uintptr_t)other->symbol);
	if (!entry->pointer) {
		struct function function = *other;
		function.id = (uint32_t)functions->by_symbol.count - 1;
		entry->pointer = arena_copy(&functions->arena, &function, sizeof function);
	}
	return entry->pointer;
}

struct block_place functions_add_block(struct functions *functions, const struct range *range)
{
	vec_extend(&functions->by_block, (size_t)range->block->id + 1);
	const struct function *first = functions_at(functions, range_location(range, 0));
	const struct function *last = functions_at(functions, range_last(range));
	return functions->by_block.items[range->block->id] =
		   (struct block_place){first, first != last};
}

bool functions_is_landing_pad(struct functions *functions, struct location after_call,
			      struct location at)
{
	if (!at.image || at.image != after_call.image)
		return false;
	struct table_entry *entry = table_insert(&functions->pads, (uintptr_t)at.image, 0);
	if (!entry->pointer) {
		entry->pointer = arena_alloc(&functions->arena, sizeof(struct landing_pads));
		landing_pads_load(entry->pointer, at.image);
	}
	uint64_t pad =
	    landing_pads_find(entry->pointer, image_elf_address(at.image, after_call.offset - 1));
	return pad && pad == image_elf_address(at.image, at.offset);
}

void functions_free(struct functions *functions)
{
	for (struct table_entry *entry = NULL; (entry = table_next(&functions->pads, entry));)
		landing_pads_free(entry->pointer);
	table_free(&functions->pads);
	cold_parts_free(&functions->cold_parts);
	vec_free(&functions->by_block);
	table_free(&functions->by_symbol);
	arena_free(&functions->arena);
}

void function_name(const struct function *function, struct text *out)
{
	if (function->inlined) {
		text_printf(out, "%s" INLINED_MARK, function->inlined->function->names.shown);
		return;
	}
	if (function->symbol) {
		text_string(out, image_symbol_name(function->image, function->symbol));
		return;
	}
	if (function->unmapped) {
		text_printf(out, "[unmapped 0x%" PRIx64 "]", function->address);
		return;
	}
	const char *path = function->image ? image_name(function->image) : "untraced";
	const char *slash = strrchr(path, '/');
	text_printf(out, path[0] == '[' ? "%s" : "[%s]",
		    slash && path[0] != '[' ? slash + 1 : path);
}

bool function_is_kept(const struct function *function, const struct filter *filter)
{
	struct location start = function_location(function);
	return filter_keeps_frame(filter, &start, function->inlined);
}

bool function_is_named(const struct function *function, const struct name_set *names)
{
	return function->inlined
		   ? name_set_matches_inlined(names, &function->inlined->function->names)
		   : name_set_matches_function(names, function->image, function->symbol);
}

struct location function_location(const struct function *function)
{
	return (struct location){function->address, function->image,
				 function->symbol ? function->symbol->offset : 0};
}
