#include "output/sideband.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "output/json_member.h"

static void mmap_text(const struct event *event, struct text *out)
{
	const struct mmap_event *map = &event->mmap;
	text_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, event->pid, event->tid,
		    map->start, map->size, map->file_offset);
	if (event->type == PERF_RECORD_MMAP) {
		text_printf(out, "]: %c ", event->misc & PERF_RECORD_MISC_MMAP_DATA ? 'r' : 'x');
		text_name(out, map->path);
		return;
	}
	if (event->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		text_printf(out, " <%s>", build_id_text(&map->build_id).hex);
	else
		text_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, map->major, map->minor,
			    map->inode, map->inode_generation);
	text_printf(out, "]: %c%c%c%c ", map->protection & PROT_READ ? 'r' : '-',
		    map->protection & PROT_WRITE ? 'w' : '-',
		    map->protection & PROT_EXEC ? 'x' : '-', map->flags & MAP_SHARED ? 's' : 'p');
	text_name(out, map->path);
}

static void add_subject(const struct event *event, struct text *out)
{
	json_member_id(out, "record_pid", event->pid);
	json_member_id(out, "record_tid", event->tid);
}

static void mmap_json(const struct event *event, struct text *out)
{
	const struct mmap_event *map = &event->mmap;
	struct build_id_text build_id = build_id_text(&map->build_id);
	add_subject(event, out);
	json_member_address(out, "start", map->start);
	json_member_address(out, "size", map->size);
	json_member_address(out, "offset", map->file_offset);
	json_member_boolean(out, "executable", map->executable);
	json_member_string(out, "path", map->path);
	json_member_string(out, "build_id", map->build_id.size ? build_id.hex : NULL);
}

static void comm_text(const struct event *event, struct text *out)
{
	text_string(out, event->comm.exec ? " exec: " : ": ");
	text_name(out, event->comm.name);
	text_printf(out, ":%d/%d", event->pid, event->tid);
}

static void comm_json(const struct event *event, struct text *out)
{
	add_subject(event, out);
	json_member_string(out, "name", event->comm.name);
	json_member_boolean(out, "exec", event->comm.exec);
}

static void task_text(const struct event *event, struct text *out)
{
	text_printf(out, "(%d:%d):(%d:%d)", event->pid, event->tid, event->task.parent_pid,
		    event->task.parent_tid);
}

static void task_json(const struct event *event, struct text *out)
{
	add_subject(event, out);
	json_member_id(out, "parent_pid", event->task.parent_pid);
	json_member_id(out, "parent_tid", event->task.parent_tid);
}

static void switch_text(const struct event *event, struct text *out)
{
	bool leaves = event->context_switch.out;
	const char *leaving = event->context_switch.preempted ? "OUT preempt" : "OUT";
	text_printf(out, " %-11s", leaves ? leaving : "IN");
	if (event->type == PERF_RECORD_SWITCH_CPU_WIDE)
		text_printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev",
			    event->context_switch.other_pid, event->context_switch.other_tid);
}

static void switch_json(const struct event *event, struct text *out)
{
	add_subject(event, out);
	json_member_boolean(out, "out", event->context_switch.out);
	json_member_boolean(out, "preempted", event->context_switch.preempted);
	json_member_id(out, "other_pid", event->context_switch.other_pid);
	json_member_id(out, "other_tid", event->context_switch.other_tid);
}

static void lost_text(const struct event *event, struct text *out)
{
	text_printf(out, " lost %" PRIu64, event->lost.count);
}

static void lost_json(const struct event *event, struct text *out)
{
	json_member_number(out, "lost", event->lost.count);
}

static const struct record_style {
	const char *name;
	void (*text)(const struct event *, struct text *);
	void (*json)(const struct event *, struct text *);
} styles[PERF_RECORD_MAX] = {
    [PERF_RECORD_MMAP] = {"MMAP", mmap_text, mmap_json},
    [PERF_RECORD_MMAP2] = {"MMAP2", mmap_text, mmap_json},
    [PERF_RECORD_COMM] = {"COMM", comm_text, comm_json},
    [PERF_RECORD_FORK] = {"FORK", task_text, task_json},
    [PERF_RECORD_EXIT] = {"EXIT", task_text, task_json},
    [PERF_RECORD_SWITCH] = {"SWITCH", switch_text, switch_json},
    [PERF_RECORD_SWITCH_CPU_WIDE] = {"SWITCH_CPU_WIDE", switch_text, switch_json},
    [PERF_RECORD_LOST] = {"LOST", lost_text, lost_json},
};

static struct record_style style_of(const struct event *event)
{
	if (event->type < PERF_RECORD_MAX && styles[event->type].name)
		return styles[event->type];
	return (struct record_style){.name =
					 event->kind == EVENT_ROUND ? "FINISHED_ROUND" : "UNKNOWN"};
}

void sideband_add_text(const struct event *event, struct text *out)
{
	struct record_style style = style_of(event);
	text_string(out, "PERF_RECORD_");
	text_string(out, style.name);
	sideband_add_details(event, out);
}

void sideband_add_details(const struct event *event, struct text *out)
{
	struct record_style style = style_of(event);
	if (style.text)
		style.text(event, out);
}

void sideband_add_json(const struct event *event, struct text *out)
{
	struct record_style style = style_of(event);
	json_member_string(out, "record", style.name);
	if (style.json)
		style.json(event, out);
}
