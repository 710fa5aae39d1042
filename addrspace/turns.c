#include "addrspace/turns.h"

#include "base/vec.h"
#include "perfio/trace.h"

struct cpu {
	VEC(struct cpu_turn) turns;
	VEC(struct cpu_start) starts;
	int pid; /* of the last turn */
	bool complete;
};

/* The subkeys of turns.threads. */
enum thread_fact {
	LAST_CPU,   /* a struct cpu; NULL if the thread was forked and has not run */
	LAST_START, /* on that CPU: its place in the starts, plus 1 */
};

static struct cpu *find_cpu(const struct turns *turns, int number)
{
	const struct table_entry *entry = table_find(&turns->cpus, (uint32_t)number, 0);
	return entry ? entry->pointer : NULL;
}

static struct table_entry *fact(struct turns *turns, int tid, enum thread_fact which)
{
	return table_insert(&turns->threads, (uint32_t)tid, which);
}

static void begin_turn(struct turns *turns, uint64_t since, const struct event *event)
{
	struct cpu *cpu = find_cpu(turns, event->cpu);
	if (!cpu) {
		cpu = memory_zeroed(1, sizeof *cpu);
		table_insert(&turns->cpus, (uint32_t)event->cpu, 0)->pointer = cpu;
	}
	const struct table_entry *last =
	    table_find(&turns->threads, (uint32_t)event->tid, LAST_CPU);
	enum turn_origin origin = last && last->pointer == cpu ? TURN_FROM_HERE
				  : last && !last->pointer     ? TURN_FROM_FORK
							       : TURN_FROM_ELSEWHERE;
	fact(turns, event->tid, LAST_CPU)->pointer = cpu;
	if (origin != TURN_FROM_HERE)
		fact(turns, event->tid, LAST_START)->number = 0;
	if (!cpu->turns.count || vec_last(&cpu->turns)->tid != event->tid)
		vec_push(&cpu->turns, (struct cpu_turn){since, event->tid, origin});
	cpu->pid = event->pid;
}

static void on_switch(struct turns *turns, const struct event *event)
{
	if (!event->context_switch.out)
		begin_turn(turns, event->moment, event);
	else if (!find_cpu(turns, event->cpu)) /* it was running when the recording began */
		begin_turn(turns, MOMENT_FIRST, event);
	find_cpu(turns, event->cpu)->complete = true;
}

static void on_start(struct turns *turns, const struct event *event)
{
	begin_turn(turns, event->moment, event);
	struct cpu *cpu = find_cpu(turns, event->cpu);
	vec_push(&cpu->starts, (struct cpu_start){.moment = event->moment, .tid = event->tid});
	fact(turns, event->tid, LAST_START)->number = cpu->starts.count;
}

static void on_aux(struct turns *turns, const struct event *event)
{
	uint64_t start = fact(turns, event->tid, LAST_START)->number;
	struct cpu *cpu = start ? fact(turns, event->tid, LAST_CPU)->pointer : NULL;
	if (cpu)
		cpu->starts.items[start - 1].has_aux = true;
}

/* A thread that calls exec takes its leader's tid, with no switch. */
static void on_exec(struct turns *turns, const struct event *event)
{
	const struct cpu *cpu = find_cpu(turns, event->cpu);
	if (cpu && cpu->pid == event->pid)
		begin_turn(turns, event->moment, event);
}

void turns_add(struct turns *turns, const struct event *event)
{
	if (event->tid < 0)
		return;
	if (event->kind == EVENT_FORK && event->time)
		fact(turns, event->tid, LAST_CPU)->pointer = NULL;
	else if (event->kind == EVENT_AUX)
		on_aux(turns, event);
	else if (event->kind == EVENT_SWITCH && event->cpu >= 0)
		on_switch(turns, event);
	else if (event->kind == EVENT_ITRACE_START && event->cpu >= 0)
		on_start(turns, event);
	else if (event->kind == EVENT_COMM && event->comm.exec)
		on_exec(turns, event);
}

struct cpu_turns turns_of(const struct turns *turns, int cpu)
{
	const struct cpu *known = find_cpu(turns, cpu);
	return known ? (struct cpu_turns){known->turns.items, known->turns.count, known->complete}
		     : (struct cpu_turns){0};
}

struct cpu_starts turns_starts(const struct turns *turns, int cpu)
{
	const struct cpu *known = find_cpu(turns, cpu);
	return known ? (struct cpu_starts){known->starts.items, known->starts.count}
		     : (struct cpu_starts){0};
}

void turns_free(struct turns *turns)
{
	for (struct table_entry *entry = NULL; (entry = table_next(&turns->cpus, entry));) {
		struct cpu *cpu = entry->pointer;
		vec_free(&cpu->turns);
		vec_free(&cpu->starts);
		free(cpu);
	}
	table_free(&turns->cpus);
	table_free(&turns->threads);
}
