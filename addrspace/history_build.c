/* Hands each of a recording's events to the part of the history that it concerns. */
#include "addrspace/core_memory.h"
#include "addrspace/history_parts.h"
#include "addrspace/jit_code.h"
#include "addrspace/kernel_code.h"
#include "addrspace/tasks.h"
#include "binaries/jitdump.h"
#include "perfio/format.h"
#include "perfio/snapshot/snapshot.h"

/* The state while the recording's events are replayed in order. */
struct replay {
	const struct recording *recording;
	struct image_set *images;
	struct history *history;
	struct tasks tasks;
	struct kernel_code kernel;
	struct jit_files jit_files;
	struct table anonymous; /* from a pid to the image of its anonymous memory */
};

/* How the kernel's names for memory with no file on disk begin. */
static const struct fileless_name {
	const char *prefix;
	bool keeps_name; /* as in perf, which seeks the others' symbols in perf-PID.map */
} fileless_names[] = {
    {"//anon", false}, {"/dev/zero", false},  {"/anon_hugepage", false}, {"[heap]", false},
    {"[stack", false}, {"/SYSV", false},      {"[anon:", false},         {"[anon_shmem:", false},
    {"/memfd:", true}, {"/dev/ashmem", true},
};

static const struct fileless_name *fileless_name(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(fileless_names); i++)
		if (!strncmp(path, fileless_names[i].prefix, strlen(fileless_names[i].prefix)))
			return &fileless_names[i];
	return NULL;
}

static struct image *anonymous_image(struct replay *replay, int pid)
{
	struct table_entry *entry = table_insert(&replay->anonymous, (uint32_t)pid, 0);
	if (!entry->pointer)
		entry->pointer = image_set_add_anonymous(replay->images, pid);
	return entry->pointer;
}

static struct image *file_image(const struct replay *replay, const struct mmap_event *mmap)
{
	return strcmp(mmap->path, "[vdso]") != 0
		   ? image_set_add_file(replay->images, mmap->path, &mmap->build_id)
		   : image_set_add_vdso(replay->images, &mmap->build_id, mmap->start, mmap->size);
}

static void map_into_process(struct replay *replay, const struct event *event)
{
	const struct mmap_event *mmap = &event->mmap;
	struct space *space = tasks_space(&replay->tasks, event->pid);
	if (jitdump_is_named(mmap->path)) {
		jit_code_announce(&replay->jit_files, mmap->path, space);
		return;
	}
	const struct fileless_name *fileless = fileless_name(mmap->path);
	bool nameless = fileless && !fileless->keeps_name && mmap->executable;
	struct image *image =
	    nameless ? anonymous_image(replay, event->pid) : file_image(replay, mmap);
	space_set_map(space, (struct mapping){
				 .start = mmap->start,
				 .end = space_end_of(mmap->start, mmap->size),
				 .file_offset = nameless ? mmap->start : mmap->file_offset,
				 .since = event->moment,
				 .image = image,
				 .kind = fileless ? MAPPING_ANONYMOUS : MAPPING_FILE,
				 .tid = event->tid,
				 .cpu = event->cpu,
				 .executable = mmap->executable,
			     });
}

static void on_mmap(struct replay *replay, const struct event *event)
{
	unsigned mode = event->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (event->mmap.kernel)
		kernel_code_mmap(&replay->kernel, event);
	else if (event->pid >= 0)
		map_into_process(replay, event);
}

static void on_switch(struct replay *replay, const struct event *event)
{
	tasks_mention(&replay->tasks, event->context_switch.other_pid,
		      event->context_switch.other_tid, event->moment);
}

/*
 * perf names the command that it starts "perf-exec", and starts the trace within its exec. Only
 * a few kernel instructions run under that name, and only times can tell them from the rest. Trace
 * of whole CPUs starts earlier, and holds user code of that name too.
 */
static bool is_placeholder(const struct recording *recording, const struct event *comm)
{
	const struct evsel *trace = recording->trace_evsel;
	return trace && !recording->cpu_wide && (trace->exclude_kernel || !recording->timed) &&
	       !comm->time && !comm->comm.exec && !strcmp(comm->comm.name, "perf-exec");
}

static void on_comm(struct replay *replay, const struct event *event)
{
	if (event->tid >= 0 && !is_placeholder(replay->recording, event))
		tasks_comm(&replay->tasks, event);
}

/* perf makes up a fork for each thread that was there when it started. */
static void on_fork(struct replay *replay, const struct event *event)
{
	if ((event->misc & PERF_RECORD_MISC_FORK_EXEC) || event->moment == MOMENT_FIRST ||
	    event->tid <= 0)
		tasks_mention(&replay->tasks, event->pid, event->tid, event->moment);
	else
		tasks_fork(&replay->tasks, event);
}

static void on_exit_of_thread(struct replay *replay, const struct event *event)
{
	if (event->tid >= 0)
		tasks_exit(&replay->tasks, event);
}

static void on_ksymbol(struct replay *replay, const struct event *event)
{
	kernel_code_ksymbol(&replay->kernel, event);
}

static void on_text_poke(struct replay *replay, const struct event *event)
{
	kernel_code_poke(&replay->kernel, event);
}

static void (*const handlers[EVENT_OTHER + 1])(struct replay *, const struct event *) = {
    [EVENT_MMAP] = on_mmap,           [EVENT_COMM] = on_comm,     [EVENT_FORK] = on_fork,
    [EVENT_EXIT] = on_exit_of_thread, [EVENT_SWITCH] = on_switch, [EVENT_KSYMBOL] = on_ksymbol,
    [EVENT_TEXT_POKE] = on_text_poke,
};

static void read_events(struct replay *replay)
{
	for (size_t i = 0; i < replay->recording->event_count; i++) {
		struct event event;
		recording_event(replay->recording, i, &event);
		if (event.kind == EVENT_ROUND)
			continue;
		/* Unless it records whole CPUs, perf leaves the CPU out of its side-band records.
		 */
		event.cpu = event.cpu >= 0 ? event.cpu : event.ring_cpu;
		turns_add(&replay->history->turns, &event);
		if (event.kind != EVENT_FORK)
			tasks_mention(&replay->tasks, event.pid, event.tid, event.moment);
		if (handlers[event.kind])
			handlers[event.kind](replay, &event);
	}
}

/* Each core of an Arm snapshot runs one thread, which has the core's name. */
static bool add_cores(struct replay *replay, struct error *err)
{
	const struct snapshot *snapshot = replay->recording->arm_snapshot;
	for (int cpu = 0; snapshot && cpu < (int)snapshot->cores.count; cpu++) {
		struct event event = {.kind = EVENT_COMM,
				      .cpu = cpu,
				      .pid = snapshot_tid(cpu),
				      .tid = snapshot_tid(cpu),
				      .comm.name = snapshot->cores.items[cpu].name};
		tasks_comm(&replay->tasks, &event);
		event.kind = EVENT_ITRACE_START;
		turns_add(&replay->history->turns, &event);
	}
	return core_memory_map(snapshot, &replay->tasks, replay->images, err);
}

static struct history *new_history(void)
{
	struct history *history = memory_zeroed(1, sizeof *history);
	history->user.mapping_limit = history->other.mapping_limit = HISTORY_MAPPINGS_MAX;
	history->kernel = space_set_add(&history->other, -1, MOMENT_FIRST, NULL);
	history->kernel->life.comm = "[kernel]";
	history->empty = space_set_add(&history->other, -1, MOMENT_FIRST, NULL);
	history->empty->life.comm = "[unknown]";
	history->unrecorded = memory_zeroed(1, sizeof *history->unrecorded);
	pthread_mutex_init(&history->unrecorded->lock, NULL);
	return history;
}

struct history *history_build(const struct recording *recording, struct image_set *images,
			      struct notes *notes, struct error *err)
{
	struct history *history = new_history();
	struct replay replay = {
	    .recording = recording,
	    .images = images,
	    .history = history,
	    .tasks = {.spaces = &history->user},
	    .kernel = {.space = history->kernel, .images = images, .recording = recording}};
	read_events(&replay);
	bool has_cores = add_cores(&replay, err);
	table_free(&replay.anonymous);
	jit_code_load(&replay.jit_files, recording, images, notes);
	history->thread_states = tasks_finish(&replay.tasks, &history->thread_state_count);
	history->unrecorded->notes = notes;
	history->unrecorded->next_thread = replay.tasks.thread_count;

	if (kernel_code_finish(&replay.kernel, err) && has_cores &&
	    space_set_index(&history->user, err))
		return history;
	history_free(history);
	return NULL;
}
