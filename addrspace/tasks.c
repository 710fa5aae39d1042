#include "addrspace/tasks.h"

#include <stdio.h>

struct process {
	struct space *space;
	size_t live_threads;
};

static struct process *process_of(struct tasks *tasks, int pid)
{
	struct table_entry *entry = table_insert(&tasks->processes, (uint32_t)pid, 0);
	if (!entry->pointer)
		entry->pointer = arena_alloc(&tasks->spaces->arena, sizeof(struct process));
	return entry->pointer;
}

struct space *tasks_space(struct tasks *tasks, int pid)
{
	struct process *process = process_of(tasks, pid);
	if (!process->space)
		process->space = space_set_add(tasks->spaces, pid, MOMENT_FIRST, NULL);
	return process->space;
}

static void replace_space(struct tasks *tasks, int pid, uint64_t moment, struct space *parent)
{
	struct process *process = process_of(tasks, pid);
	if (process->space)
		process->space->life.until = MIN(process->space->life.until, moment);
	process->space = space_set_add(tasks->spaces, pid, moment, parent);
}

/* Valid until the next draft is added. */
static struct draft *latest_draft(const struct tasks *tasks, int tid)
{
	const struct table_entry *entry = table_find(&tasks->latest, (uint32_t)tid, 0);
	return entry ? &tasks->drafts.items[entry->number - 1] : NULL;
}

/* The draft takes the space that its process has now. */
static struct draft *add_draft(struct tasks *tasks, struct draft draft)
{
	struct table_entry *entry = table_insert(&tasks->latest, (uint32_t)draft.state.tid, 0);
	if (!entry->number) {
		draft.state.since = MOMENT_FIRST;
		draft.state.cause = THREAD_STATE_FIRST;
	}
	draft.space = tasks_space(tasks, draft.state.pid);
	vec_push(&tasks->drafts, draft);
	entry->number = tasks->drafts.count;
	return vec_last(&tasks->drafts);
}

static void count_live_thread(struct tasks *tasks, int pid)
{
	process_of(tasks, pid)->live_threads++;
	tasks_space(tasks, pid)->life.until = MOMENT_LAST;
}

static struct draft *add_thread(struct tasks *tasks, int pid, int tid, uint64_t moment)
{
	count_live_thread(tasks, pid);
	return add_draft(tasks, (struct draft){.state = {.since = moment,
							 .cause = THREAD_STATE_FORK,
							 .pid = pid,
							 .tid = tid,
							 .thread = tasks->thread_count++}});
}

static struct draft *draft_of(struct tasks *tasks, int pid, int tid, uint64_t moment)
{
	struct draft *draft = latest_draft(tasks, tid);
	if (!draft)
		return add_thread(tasks, tid ? pid : 0, tid, moment);
	if (pid <= 0 || !tid || pid == draft->state.pid)
		return draft;
	/* A thread never moves to another process: the tid was reused, and its FORK is missing. */
	if (draft->state.pid > 0)
		return add_thread(tasks, pid, tid, moment);
	count_live_thread(tasks, pid);
	draft->state.pid = pid;
	draft->space = tasks_space(tasks, pid);
	return draft;
}

void tasks_mention(struct tasks *tasks, int pid, int tid, uint64_t moment)
{
	if (tid >= 0)
		draft_of(tasks, pid, tid, moment);
}

void tasks_fork(struct tasks *tasks, const struct event *event)
{
	struct draft parent = {0};
	size_t parent_number = 0;
	if (event->task.parent_tid >= 0) {
		const struct draft *draft =
		    draft_of(tasks, event->task.parent_pid, event->task.parent_tid, event->moment);
		parent = *draft;
		parent_number = (size_t)(draft - tasks->drafts.items) + 1;
	}
	if (event->pid != event->task.parent_pid) {
		replace_space(tasks, event->pid, event->moment, parent.space);
		process_of(tasks, event->pid)->live_threads = 0;
	}
	struct draft *child = add_thread(tasks, event->pid, event->tid, event->moment);
	child->state.comm = parent.state.comm;
	child->parent = parent_number;
	child->forked = true;
}

static void add_thread_state(struct tasks *tasks, struct draft draft, enum thread_state_cause cause,
			     const struct event *comm)
{
	draft.state.since = comm->moment;
	draft.state.cause = cause;
	draft.state.comm = comm->comm.name;
	draft.exited &= cause != THREAD_STATE_EXEC;
	add_draft(tasks, draft);
}

/* Whether anything is known of the program that ran before an exec. */
static bool has_past(const struct draft *draft)
{
	const struct space *space = draft->space;
	return draft->state.comm || draft->forked || draft->exited || space->mappings.count ||
	       space->forks.count || space->life.since != MOMENT_FIRST;
}

/* All other threads end, and the one that called exec takes the leader's tid. */
static void exec(struct tasks *tasks, struct draft draft, const struct event *event)
{
	int pid = draft.state.pid;
	bool pid_reused = draft.exited && !process_of(tasks, pid)->live_threads;
	replace_space(tasks, pid, event->moment, NULL);
	if (pid_reused)
		add_thread(tasks, pid, event->tid, event->moment)->state.comm = event->comm.name;
	else
		add_thread_state(tasks, draft, THREAD_STATE_EXEC, event);
	if (pid > 0 && pid != event->tid)
		add_thread_state(tasks, *draft_of(tasks, pid, pid, event->moment),
				 THREAD_STATE_EXEC, event);
	process_of(tasks, pid)->live_threads = 1;
}

void tasks_comm(struct tasks *tasks, const struct event *event)
{
	struct draft *draft = draft_of(tasks, event->pid, event->tid, event->moment);
	if (event->comm.exec && has_past(draft))
		exec(tasks, *draft, event);
	else if (!draft->state.comm || draft->state.since == event->moment)
		draft->state.comm = event->comm.name;
	else if (strcmp(draft->state.comm, event->comm.name) != 0)
		add_thread_state(tasks, *draft, THREAD_STATE_RENAME, event);
}

void tasks_exit(struct tasks *tasks, const struct event *event)
{
	struct draft *draft = draft_of(tasks, event->pid, event->tid, event->moment);
	struct process *process = process_of(tasks, draft->state.pid);
	if (!draft->exited && draft->space == process->space && process->live_threads &&
	    !--process->live_threads)
		draft->space->life.until = event->moment;
	draft->exited = true;
}

const char *tasks_default_name(struct arena *arena, int tid)
{
	char name[sizeof ":-2147483648"];
	if (!tid)
		return "swapper";
	return arena_string(arena, name, (size_t)snprintf(name, sizeof name, ":%d", tid));
}

/* A state with no name takes its parent's, which may have come late, or its thread's next. */
static void name_drafts(struct tasks *tasks)
{
	const char **first_names = memory_zeroed(tasks->thread_count, sizeof(const char *));
	vec_each (draft, &tasks->drafts)
		if (!first_names[draft->state.thread])
			first_names[draft->state.thread] = draft->state.comm;
	vec_each (draft, &tasks->drafts) {
		if (!draft->state.comm && draft->parent)
			draft->state.comm = tasks->drafts.items[draft->parent - 1].state.comm;
		if (!draft->state.comm)
			draft->state.comm = first_names[draft->state.thread];
	}
	free((void *)first_names);

	vec_each (draft, &tasks->drafts) {
		struct thread_state *state = &draft->state;
		if (!state->comm)
			state->comm = tasks_default_name(&tasks->spaces->arena, state->tid);
		if (!draft->space->life.comm && state->tid == state->pid)
			draft->space->life.comm = state->comm;
	}
	vec_each (space, &tasks->spaces->spaces)
		if (!(*space)->life.comm)
			(*space)->life.comm =
			    tasks_default_name(&tasks->spaces->arena, (*space)->life.pid);
}

/* Drafts were added in order of time, which their addresses keep. */
static int compare_drafts(const void *left, const void *right)
{
	const struct draft *a = *(const struct draft *const *)left;
	const struct draft *b = *(const struct draft *const *)right;
	return a->state.tid != b->state.tid ? COMPARE(a->state.tid, b->state.tid) : COMPARE(a, b);
}

struct thread_state *tasks_finish(struct tasks *tasks, size_t *count)
{
	name_drafts(tasks);
	VEC(const struct draft *) order = {0};
	vec_each (draft, &tasks->drafts)
		vec_push(&order, draft);
	vec_sort(&order, compare_drafts);

	struct thread_state *states = memory_zeroed(order.count, sizeof *states);
	for (size_t i = 0; i < order.count; i++) {
		states[i] = order.items[i]->state;
		states[i].space = order.items[i]->space;
		if (i && states[i - 1].tid == states[i].tid)
			states[i - 1].next = &states[i];
	}
	*count = order.count;
	vec_free(&order);
	vec_free(&tasks->drafts);
	table_free(&tasks->latest);
	table_free(&tasks->processes);
	return states;
}
