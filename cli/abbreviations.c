#include "cli/abbreviations.h"

#include "base/memory.h"

#define INPUT                                                                                      \
	"input symfs symdir buildid-dir vmlinux kallsyms image buffer trace-id "                   \
	"demangle no-demangle force "
#define DECODING "engine mismatch jobs strict "
#define FILTERS "cpu pid tid comms dsos symbols addr-range time "

/* The options of the first release, each followed by a blank. New options are not added here. */
static const struct {
	const char *command, *options;
} released[] = {
    {"script", INPUT DECODING FILTERS
     "itrace insn-trace call-trace no-itrace fields json ns hide-call-graph "
     "max-stack full-source-path header header-only show-mmap-events "
     "show-task-events show-switch-events show-lost-events show-round-events "
     "last before depth help "},
    {"info", INPUT DECODING "itrace json help "},
    {"maps", INPUT "pid json help "},
    {"calls", INPUT DECODING FILTERS "itrace depth last before help "},
    {"report", INPUT DECODING FILTERS "by sort inclusive top annotate json itrace help "},
    {"export", INPUT DECODING FILTERS "format output binary itrace help "},
    {"merge", "format output binary help "},
    {"inject", INPUT DECODING FILTERS "itrace output strip jit help "},
    {"check", INPUT DECODING FILTERS "expect update exact superset itrace help "},
    {"diff", INPUT DECODING FILTERS "exact superset itrace help "},
    {"dump", "input buffer records frames packets cpu trace-id offset help "},
    {"pack", INPUT DECODING FILTERS "itrace output help "},
};

bool abbreviations_expand(const char *command, const char *prefix, size_t length, struct text *name)
{
	const char *found = NULL;
	for (size_t i = 0; i < COUNT_OF(released); i++) {
		const char *at = strcmp(released[i].command, command) ? "" : released[i].options;
		for (; *at; at = strchr(at, ' ') + 1) {
			if (strcspn(at, " ") < length || strncmp(at, prefix, length) != 0)
				continue;
			if (found)
				return false;
			found = at;
		}
	}
	if (found)
		text_add(name, found, strcspn(found, " "));
	return found;
}
