/* Which fields each event's lines show, by perf's rules. */
#ifndef OUTPUT_SCRIPT_LAYOUT_H
#define OUTPUT_SCRIPT_LAYOUT_H

#include "analysis/samples/sample.h"
#include "arch-arm64/disassembler.h"
#include "base/arena.h"
#include "base/text.h"
#include "binaries/source_files.h"
#include "output/script/branch_walk.h"
#include "output/script/format_options.h"

/* How one event's samples look. With no fields they are hidden. */
struct layout {
	uint32_t fields;
	const char *event_name;
	bool callchain;       /* it is shown, in place of ip */
	bool address_is_code; /* or at least mapped, so that addr has a symbol and a binary */
};

struct format {
	struct format_options options;
	const struct session *session;
	const struct recording *recording;
	struct layout branch, instruction;
	struct layout *recorded; /* one for each of the recording's sources */
	size_t event_width;      /* of the longest name */
	struct arena names;
	bool shows_inlined;
	struct source_files *sources;
};

struct formatter {
	const struct format *format;
	struct disassembler *disassembler; /* NULL unless a layout needs it */
	struct text scratch;
	walked_list walked;
};

static inline bool layout_shows(const struct layout *layout, enum field field)
{
	return layout->fields & FIELD_BIT(field);
}

/* Fills in the format's layouts by perf's rules. They need freeing even if it fails. */
bool layout_choose_all(struct format *, const struct format_subject *, struct error *);

/* Whom a line is about. For a side-band record, who ran when it was written. */
static inline int layout_pid(const struct sample *sample)
{
	const struct event *event = sample->event;
	if (!event)
		return sample->thread_state->pid;
	return sample->kind == SAMPLE_SIDEBAND && event->running_tid != -1 ? event->running_pid
									   : event->pid;
}

static inline int layout_tid(const struct sample *sample)
{
	const struct event *event = sample->event;
	if (!event)
		return sample->thread_state->tid;
	return sample->kind == SAMPLE_SIDEBAND && event->running_tid != -1 ? event->running_tid
									   : event->tid;
}

/* The innermost inlined call at the location, if those are shown; else NULL. */
static inline const struct inlined_call *layout_inlined_at(const struct format *format,
							   const struct location *at)
{
	return format->shows_inlined && at->image ? image_inlined_call(at->image, at->offset)
						  : NULL;
}

/* A call chain holds return addresses. With --inline, its source is that of the call before each.
 */
static inline struct location layout_call_site(const struct format *format,
					       const struct sample *sample, uint32_t index)
{
	struct location at = sample->callchain[index];
	at.offset -= format->shows_inlined && index;
	return at;
}

static inline uint32_t layout_callchain_depth(const struct format *format,
					      const struct sample *sample)
{
	uint32_t limit = format->options.max_stack;
	return limit && limit < sample->callchain_depth ? limit : sample->callchain_depth;
}

#endif
