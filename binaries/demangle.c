#include "binaries/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/text.h"

enum {
	LONGEST_NAME = 64 * 1024
};

typedef int demangler(const char *, int options, demangle_callbackref, void *);

/* Rust goes first, since its legacy names are valid C++ names too. */
static demangler *const demanglers[] = {rust_demangle_callback, cplus_demangle_v3_callback};

struct output {
	struct text text;
	jmp_buf too_long;
};

/* Back-references let a short name grow exponentially, and libiberty has no other way to stop. */
static void add_piece(const char *piece, size_t size, void *context)
{
	struct output *output = context;
	if (output->text.size + size > LONGEST_NAME)
		longjmp(output->too_long, 1);
	text_add(&output->text, piece, size);
}

static bool run(demangler *demangler, const char *mangled, int options, struct output *output)
{
	output->text.size = 0;
	if (setjmp(output->too_long))
		return false;
	return demangler(mangled, options, add_piece, output) && output->text.size;
}

static const char *demangle_with(const char *name, int options, struct arena *arena)
{
	if (name[0] != '_')
		return name;
	const char *version = name + strcspn(name, "@");
	const char *mangled = *version ? arena_string(arena, name, (size_t)(version - name)) : name;
	struct output output = {0};
	for (size_t i = 0; i < COUNT_OF(demanglers); i++) {
		if (run(demanglers[i], mangled, options, &output)) {
			text_string(&output.text, version);
			name = arena_string(arena, output.text.data, output.text.size);
			break;
		}
	}
	text_free(&output.text);
	return name;
}

const char *demangle(const char *name, struct arena *arena)
{
	return demangle_with(name, DMGL_NO_OPTS, arena);
}

const char *demangle_signature(const char *name, struct arena *arena)
{
	return demangle_with(name, DMGL_PARAMS | DMGL_RET_DROP, arena);
}
