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

static const struct function *known(const struct functions *functions, uintptr_t image,
				    uint64_t key)
{
	const struct table_entry *entry = table_find(&functions->by_symbol, image, key);
	return entry ? entry->pointer : NULL;
}

static const struct function *add(struct functions *functions, uintptr_t image, uint64_t key,
				  struct function function)
{
	function.id = (uint32_t)functions->by_symbol.count;
	return table_insert(&functions->by_symbol, image, key)->pointer =
		   arena_copy(&functions->arena, &function, sizeof function);
}

/* The symbol is no cold part. */
static const struct function *function_of(struct functions *functions, struct location at,
					  const struct symbol *symbol)
{
	const struct function *function = known(functions, (uintptr_t)at.image, (uintptr_t)symbol);
	if (function)
		return function;
	const char *name = symbol ? image_symbol_name(at.image, symbol) : "";
	return add(functions, (uintptr_t)at.image, (uintptr_t)symbol,
		   (struct function){
		       .image = at.image,
		       .symbol = symbol,
		       .role = role_of(name),
		       .has_name = symbol && image_symbol(at.image, at.offset),
		       .is_stub = strstr(name, "@plt"),
		       .address = at.address - at.offset + (symbol ? symbol->offset : 0),
		   });
}

const struct function *functions_at(struct functions *functions, struct location at)
{
	if (at.image == functions->last.image && at.offset >= functions->last.from &&
	    at.offset < functions->last.until)
		return functions->last.function;
	uint64_t until = 0;
	const struct symbol *symbol =
	    at.image ? image_function_until(at.image, at.offset, &until) : NULL;
	const struct function *function = known(functions, (uintptr_t)at.image, (uintptr_t)symbol);
	if (!function)
		function = function_of(
		    functions, at,
		    symbol ? cold_parts_owner(&functions->cold_parts, at.image, symbol) : NULL);
	functions->last.image = at.image;
	functions->last.from = at.offset;
	functions->last.until = until;
	return functions->last.function = function;
}

const struct function *functions_unmapped(struct functions *functions, uint64_t address)
{
	const struct function *function = known(functions, UNMAPPED_KEY, address);
	return function ? function
			: add(functions, UNMAPPED_KEY, address,
			      (struct function){.address = address, .unmapped = true});
}

const struct function *functions_inlined(struct functions *functions, struct location at,
					 const struct inlined_call *call)
{
	const struct function *found = known(functions, (uintptr_t)at.image, (uintptr_t)call);
	if (found)
		return found;
	struct function function = *functions_at(functions, at);
	function.inlined = call;
	function.role = FUNCTION_ORDINARY;
	return add(functions, (uintptr_t)at.image, (uintptr_t)call, function);
}

const struct function *functions_adopt(struct functions *functions, const struct function *other)
{
	if (other->unmapped)
		return functions_unmapped(functions, other->address);
	uintptr_t key = other->inlined ? (uintptr_t)other->inlined : (uintptr_t)other->symbol;
	const struct function *function = known(functions, (uintptr_t)other->image, key);
	return function ? function : add(functions, (uintptr_t)other->image, key, *other);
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
