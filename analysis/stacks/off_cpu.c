#include "analysis/stacks/off_cpu.h"

#include "base/search.h"

#define STILL_OUT UINT64_MAX

typedef VEC(struct off_cpu_period) period_list;

static void add_switch(struct off_cpu *off_cpu, const struct event *event)
{
	struct table_entry *entry = table_insert(&off_cpu->by_tid, (uint32_t)event->tid, 0);
	if (!entry->pointer)
		entry->pointer = memory_zeroed(1, sizeof(period_list));
	period_list *periods = entry->pointer;
	bool is_out = periods->count && vec_last(periods)->until == STILL_OUT;
	if (event->context_switch.out && !is_out)
		vec_push(periods, (struct off_cpu_period){STILL_OUT, event->time});
	else if (!event->context_switch.out && is_out)
		vec_last(periods)->until = event->time;
}

void off_cpu_load(struct off_cpu *off_cpu, const struct recording *recording)
{
	for (size_t i = 0; i < recording->event_count; i++) {
		if (recording_event_kind(recording, i) != EVENT_SWITCH)
			continue;
		struct event event;
		recording_event(recording, i, &event);
		/* Tid 0 is another thread on each CPU. */
		if (event.tid > 0 && event.time)
			add_switch(off_cpu, &event);
	}
}

void off_cpu_free(struct off_cpu *off_cpu)
{
	for (struct table_entry *entry = NULL; (entry = table_next(&off_cpu->by_tid, entry));) {
		period_list *periods = entry->pointer;
		vec_free(periods);
		free(periods);
	}
	table_free(&off_cpu->by_tid);
}

bool off_cpu_between(const struct off_cpu *off_cpu, int tid, uint64_t since, uint64_t until,
		     struct off_cpu_periods *found)
{
	const struct table_entry *entry = table_find(&off_cpu->by_tid, (uint32_t)tid, 0);
	if (!entry)
		return false;
	const period_list *periods = entry->pointer;
	size_t first = search_up_to(periods->items, periods->count, since), end = first;
	while (end < periods->count && periods->items[end].since < until)
		end++;
	*found = (struct off_cpu_periods){end > first ? periods->items + first : NULL, end - first};
	return true;
}
