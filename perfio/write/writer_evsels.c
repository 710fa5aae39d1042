/* The events of the output, and which of them a record is given to. */
#include "perfio/read/evsel_name.h"
#include "perfio/store.h"
#include "perfio/write/writer_parts.h"

#define ATTR_AT(field) offsetof(struct perf_event_attr, field)

enum {
	USUAL_ATTR_SIZE = 128, /* perf refuses an attr that is longer than its own */
	FLAGS_AT = ATTR_AT(read_format) + sizeof(uint64_t),
	MODIFIERS = ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_HOST |
		    ATTR_EXCLUDE_GUEST,
};

static const struct evlist *evlist_of(const struct writer *writer)
{
	return &store_of(writer->plan.recording)->evlist;
}

static size_t kept_count(const struct writer *writer)
{
	return writer->plan.strip ? 0 : writer->plan.recording->evsel_count;
}

static size_t needed_attr_size(const struct writer *writer)
{
	size_t size = USUAL_ATTR_SIZE;
	for (size_t i = 0; i < kept_count(writer); i++) {
		struct bytes attr = writer->plan.recording->evsels[i].attr;
		for (size_t at = size; at < attr.size; at += sizeof(uint64_t))
			if (format_attr_word(attr, at))
				size = at + sizeof(uint64_t);
	}
	return size;
}

static void set_word(uint8_t *attr, size_t offset, uint64_t value)
{
	memcpy(attr + offset, &value, sizeof value);
}

static const uint64_t *unused_id(struct writer *writer, uint64_t *last)
{
	while (evlist_with_id(evlist_of(writer), ++*last))
		continue;
	return arena_copy(&writer->arena, last, sizeof *last);
}

static void add_evsel(struct writer *writer, const struct evsel *model, uint64_t added,
		      uint64_t *last_id)
{
	struct writer_evsel evsel = {
	    .name = model->name,
	    .sample_type = model->sample_type | added | PERF_SAMPLE_IDENTIFIER,
	    .attr = arena_alloc(&writer->arena, writer->attr_size),
	    .ids = model->id_count ? model->ids : unused_id(writer, last_id),
	    .id_count = MAX(model->id_count, 1),
	};
	memcpy(evsel.attr, model->attr.data, MIN(model->attr.size, writer->attr_size));
	set_word(evsel.attr, ATTR_AT(type), model->type | (uint64_t)writer->attr_size << 32);
	set_word(evsel.attr, ATTR_AT(sample_type), evsel.sample_type);
	set_word(evsel.attr, FLAGS_AT, format_attr_flags(model->attr) | ATTR_SAMPLE_ID_ALL);
	if (added & ~model->sample_type & PERF_SAMPLE_BRANCH_STACK)
		set_word(evsel.attr, ATTR_AT(branch_sample_type), PERF_SAMPLE_BRANCH_ANY);
	vec_push(&writer->evsels, evsel);
}

static void add_new_evsel(struct writer *writer, const struct writer_event *event,
			  uint64_t *last_id)
{
	struct evsel model = *writer->plan.recording->trace_evsel;
	uint8_t attr[USUAL_ATTR_SIZE] = {0};
	model.type = PERF_TYPE_HARDWARE;
	model.config = event->config;
	model.name = evsel_name(&model, &writer->arena);
	set_word(attr, ATTR_AT(config), event->config);
	set_word(attr, ATTR_AT(sample_period), event->period);
	set_word(attr, ATTR_AT(read_format), model.read_format); /* perf wants all alike */
	set_word(attr, FLAGS_AT, format_attr_flags(model.attr) & MODIFIERS);
	model.attr = (struct bytes){attr, sizeof attr};
	model.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD;
	model.id_count = 0;
	add_evsel(writer, &model, event->sample_type, last_id);
}

/* perf script refuses a field that any event lacks, even one that never has a sample. */
static uint64_t added_to(const struct writer_plan *plan, const struct evsel *evsel)
{
	bool silent = evsel == plan->recording->trace_evsel ||
		      (evsel->type == PERF_TYPE_SOFTWARE && evsel->config == PERF_COUNT_SW_DUMMY);
	uint64_t added = plan->added_parts;
	for (size_t i = 0; silent && i < plan->event_count; i++)
		added |= plan->events[i].sample_type;
	return added;
}

void writer_make_evsels(struct writer *writer)
{
	const struct writer_plan *plan = &writer->plan;
	uint64_t last_id = 0;
	writer->attr_size = needed_attr_size(writer);
	for (size_t i = 0; i < kept_count(writer); i++)
		add_evsel(writer, &plan->recording->evsels[i],
			  added_to(plan, &plan->recording->evsels[i]), &last_id);
	for (size_t i = 0; i < plan->event_count; i++)
		add_new_evsel(writer, &plan->events[i], &last_id);
}

struct writer_stamp writer_stamp_new(const struct writer *writer, size_t event)
{
	const struct writer_evsel *evsel = &writer->evsels.items[kept_count(writer) + event];
	return (struct writer_stamp){evsel, evsel->ids[0], 0, -1, -1, -1};
}

struct writer_stamp writer_stamp_of(const struct writer *writer, const struct event *event)
{
	/* The sample of a group's member is its leader's record. */
	const struct evsel *own = evlist_writer(evlist_of(writer), event->record);
	size_t index = writer->plan.strip ? 0 : (size_t)(own - writer->plan.recording->evsels);
	const struct writer_evsel *evsel = &writer->evsels.items[index];
	bool keeps_id = !writer->plan.strip && evlist_with_id(evlist_of(writer), event->id) == own;
	return (struct writer_stamp){
	    .evsel = evsel,
	    .id = keeps_id ? event->id : evsel->ids[0],
	    .time = event->time,
	    .pid = event->running_pid,
	    .tid = event->running_tid,
	    .cpu = event->cpu,
	};
}
