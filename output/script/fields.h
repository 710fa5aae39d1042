/* What a line shows: perf script's -F. */
#ifndef OUTPUT_SCRIPT_FIELDS_H
#define OUTPUT_SCRIPT_FIELDS_H

#include <stdint.h>

#include "base/error.h"

enum field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_TIME,
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_FLAGS,
	FIELD_CALLINDENT,
	FIELD_IP,
	FIELD_ADDR,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_DSOFF,
	FIELD_SRCLINE,
	FIELD_SRCCODE,
	FIELD_BRSTACK,
	FIELD_BRSTACKSYM,
	FIELD_BRSTACKOFF,
	FIELD_BRSTACKINSN,
	FIELD_BRSTACKDISASM,
	FIELD_INSN,
	FIELD_INSNLEN,
	FIELD_DISASM,
	FIELD_IPC,
	FIELD_COUNT,
};

/* A set of fields is a uint32_t of these. */
#define FIELD_BIT(field) (UINT32_C(1) << (field))

struct field_description {
	const char *name, *help;
};

extern const struct field_description field_descriptions[FIELD_COUNT];

/* The types of event that -F tells apart. Samples made from the trace count as hardware. */
enum field_scope {
	SCOPE_HARDWARE,
	SCOPE_SOFTWARE,
	SCOPE_TRACEPOINT,
	SCOPE_RAW,
	SCOPE_BREAKPOINT,
	SCOPE_SYNTHESIZED,
	SCOPE_OTHER, /* has no prefix */
	SCOPE_COUNT,
};

struct field_request {
	bool replaces; /* the default fields */
	uint32_t added, removed;
};

/* Zeroed is the default. */
struct field_choice {
	struct field_request scopes[SCOPE_COUNT];
};

/* Applies one -F: "comm,ip", "+flags,-period" or "sw:comm". An empty "sw:" hides that type. */
bool fields_parse(struct field_choice *, const char *list, struct error *);

#endif
