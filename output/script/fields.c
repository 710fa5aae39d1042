#include "output/script/fields.h"

#include <string.h>

#include "base/memory.h"

const struct field_description field_descriptions[FIELD_COUNT] = {
    [FIELD_COMM] = {"comm", "the thread's name"},
    [FIELD_PID] = {"pid", "the process"},
    [FIELD_TID] = {"tid", "the thread"},
    [FIELD_CPU] = {"cpu", "the CPU"},
    [FIELD_TIME] = {"time", "seconds"},
    [FIELD_PERIOD] = {"period", "how many events the sample stands for"},
    [FIELD_EVENT] = {"event", "the event's name"},
    [FIELD_FLAGS] = {"flags", "the kind of branch"},
    [FIELD_CALLINDENT] = {"callindent",
			  "the function that a branch calls or leaves, indented by its depth"},
    [FIELD_IP] = {"ip", "the instruction's address"},
    [FIELD_ADDR] = {"addr", "a branch's target, or a sample's data address"},
    [FIELD_SYM] = {"sym", "the symbol at each address"},
    [FIELD_SYMOFF] = {"symoff", "the offset into it"},
    [FIELD_DSO] = {"dso", "the binary at each address"},
    [FIELD_DSOFF] = {"dsoff", "the offset into it"},
    [FIELD_SRCLINE] = {"srcline", "the source file and line of ip"},
    [FIELD_SRCCODE] = {"srccode", "the text of that line, when a thread comes to it"},
    [FIELD_BRSTACK] = {"brstack", "the last branches, as addresses"},
    [FIELD_BRSTACKSYM] = {"brstacksym", "the last branches, as symbols"},
    [FIELD_BRSTACKOFF] = {"brstackoff", "the last branches, as addresses in their binaries"},
    [FIELD_BRSTACKINSN] = {"brstackinsn", "the instructions between the last branches, as bytes"},
    [FIELD_BRSTACKDISASM] = {"brstackdisasm", "the same, disassembled"},
    [FIELD_INSN] = {"insn", "the instruction's bytes"},
    [FIELD_INSNLEN] = {"insnlen", "their number"},
    [FIELD_DISASM] = {"disasm", "the instruction, disassembled"},
    [FIELD_IPC] = {"ipc", "instructions per cycle, where cycles were traced"},
};

static const char *const scope_names[SCOPE_OTHER] = {
    [SCOPE_HARDWARE] = "hw", [SCOPE_SOFTWARE] = "sw",      [SCOPE_TRACEPOINT] = "trace",
    [SCOPE_RAW] = "raw",     [SCOPE_BREAKPOINT] = "break", [SCOPE_SYNTHESIZED] = "synth",
};

static bool spells(const char *word, size_t length, const char *name)
{
	return strlen(name) == length && !memcmp(word, name, length);
}

static bool add_word(struct field_request *request, const char *word, size_t length,
		     struct error *err)
{
	bool removes = *word == '-', adjusts = removes || *word == '+';
	if ((request->added || request->removed) && request->replaces == adjusts)
		return fail(err, "a list either names all its fields or has + or - before each");
	request->replaces = !adjusts;
	word += adjusts;
	length -= adjusts;
	for (unsigned field = 0; field < FIELD_COUNT; field++) {
		if (spells(word, length, field_descriptions[field].name)) {
			*(removes ? &request->removed : &request->added) |= FIELD_BIT(field);
			*(removes ? &request->added : &request->removed) &= ~FIELD_BIT(field);
			return true;
		}
	}
	return fail(err, "the field '%.*s' is not supported: --help lists those that are",
		    (int)length, word);
}

static bool parse_request(const char *list, struct field_request *request, struct error *err)
{
	*request = (struct field_request){.replaces = true};
	while (*(list += strspn(list, ","))) {
		size_t length = strcspn(list, ",");
		if (!add_word(request, list, length, err))
			return false;
		list += length;
	}
	return true;
}

static void apply(struct field_request *earlier, const struct field_request *later)
{
	if (later->replaces) {
		*earlier = *later;
		return;
	}
	earlier->added = (earlier->added & ~later->removed) | later->added;
	earlier->removed = (earlier->removed & ~later->added) | later->removed;
}

bool fields_parse(struct field_choice *choice, const char *list, struct error *err)
{
	const char *colon = strchr(list, ':');
	struct field_request request;
	if (!parse_request(colon ? colon + 1 : list, &request, err))
		return false;
	if (!colon) {
		if (!request.added && !request.removed)
			return fail(err, "name at least one field");
		for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
			apply(&choice->scopes[scope], &request);
		return true;
	}
	for (size_t scope = 0; scope < COUNT_OF(scope_names); scope++) {
		if (spells(list, (size_t)(colon - list), scope_names[scope])) {
			apply(&choice->scopes[scope], &request);
			return true;
		}
	}
	return fail(err, "'%.*s' is not one of the types hw, sw, trace, raw, break and synth",
		    (int)(colon - list), list);
}
