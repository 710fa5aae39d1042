#include "output/script/layout.h"

#include <linux/perf_event.h>

#include "perfio/read/evsel_name.h"

#define WHO_AND_WHEN                                                                               \
	(FIELD_BIT(FIELD_COMM) | FIELD_BIT(FIELD_TID) | FIELD_BIT(FIELD_CPU) |                     \
	 FIELD_BIT(FIELD_TIME) | FIELD_BIT(FIELD_EVENT))
#define WHERE                                                                                      \
	(FIELD_BIT(FIELD_IP) | FIELD_BIT(FIELD_SYM) | FIELD_BIT(FIELD_SYMOFF) |                    \
	 FIELD_BIT(FIELD_DSO))

/* Fields that a sample has only if its event was recorded with them. */
static const struct recorded_field {
	enum field field;
	uint64_t sample_type;
	const char *remedy;
} recorded_fields[] = {
    {FIELD_CPU, PERF_SAMPLE_CPU, "record with --sample-cpu"},
    {FIELD_TIME, PERF_SAMPLE_TIME, "record with --timestamp"},
    {FIELD_IP, PERF_SAMPLE_IP, "record an event that samples it"},
    {FIELD_ADDR, PERF_SAMPLE_ADDR, "record with --data"},
};

static const struct dependency {
	enum field field, needs;
} dependencies[] = {
    {FIELD_SYMOFF, FIELD_SYM}, {FIELD_SRCLINE, FIELD_IP}, {FIELD_SRCCODE, FIELD_IP}};

static enum field_scope scope_of(const struct evsel *evsel)
{
	switch (evsel->type) {
	case PERF_TYPE_HARDWARE:
		return SCOPE_HARDWARE;
	case PERF_TYPE_SOFTWARE:
		return SCOPE_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return SCOPE_TRACEPOINT;
	case PERF_TYPE_RAW:
		return SCOPE_RAW;
	case PERF_TYPE_BREAKPOINT:
		return SCOPE_BREAKPOINT;
	default:
		return SCOPE_OTHER;
	}
}

static uint32_t fields_not_in(uint64_t sample_type)
{
	uint32_t missing = 0;
	for (size_t i = 0; i < COUNT_OF(recorded_fields); i++)
		if (!(sample_type & recorded_fields[i].sample_type))
			missing |= FIELD_BIT(recorded_fields[i].field);
	return missing;
}

static uint32_t requested(const struct field_request *request, uint32_t usual)
{
	return ((request->replaces ? 0 : usual) | request->added) & ~request->removed;
}

/* To perf, asking for flags alone is not a choice of fields. */
static bool is_default(const struct field_request *request)
{
	return !request->replaces &&
	       !((request->added | request->removed) & ~FIELD_BIT(FIELD_FLAGS));
}

static bool shows_callchain(const struct format *format, const struct layout *layout, bool has_one)
{
	return has_one && !format->options.hide_callchains && layout_shows(layout, FIELD_IP);
}

static bool counts_page_faults(const struct evsel *evsel)
{
	return evsel->type == PERF_TYPE_SOFTWARE &&
	       (evsel->config == PERF_COUNT_SW_PAGE_FAULTS ||
		evsel->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		evsel->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void choose_recorded(const struct format *format, const struct evsel *evsel,
			    const struct itrace *itrace, struct layout *layout)
{
	enum field_scope scope = scope_of(evsel);
	const struct field_request *request = &format->options.fields.scopes[scope];
	bool has_callchain = (evsel->sample_type & PERF_SAMPLE_CALLCHAIN) ||
			     (itrace->added_callchain_size && format->recording->trace_evsel);
	uint32_t usual = WHO_AND_WHEN;
	if (scope != SCOPE_TRACEPOINT)
		usual |= WHERE | FIELD_BIT(FIELD_PERIOD);
	else if (has_callchain && !format->options.hide_callchains && is_default(request))
		usual |= WHERE;
	if (scope == SCOPE_RAW)
		usual |= FIELD_BIT(FIELD_ADDR);

	layout->fields = requested(request, usual & ~fields_not_in(evsel->sample_type));
	layout->event_name = evsel->name;
	layout->callchain = shows_callchain(format, layout, has_callchain);
	layout->address_is_code = counts_page_faults(evsel);
}

/* perf makes hardware events of the trace, with the trace's own modifiers. */
static const char *synthesized_name(struct format *format, enum perf_hw_id event)
{
	struct evsel evsel = *format->recording->trace_evsel;
	evsel.type = PERF_TYPE_HARDWARE;
	evsel.config = event;
	return evsel_name(&evsel, &format->names);
}

static void choose_synthesized(struct format *format, const struct format_subject *subject)
{
	const struct recording *recording = format->recording;
	const struct field_request *request = &format->options.fields.scopes[SCOPE_HARDWARE];
	uint32_t usual = WHO_AND_WHEN | WHERE | FIELD_BIT(FIELD_PERIOD);
	if (!(recording->trace_evsel->sample_type & PERF_SAMPLE_CPU))
		usual &= ~FIELD_BIT(FIELD_CPU);
	if (!subject->trace_has_time || !recording->timestamps || subject->itrace.timeless)
		usual &= ~FIELD_BIT(FIELD_TIME);

	if (subject->itrace.period) {
		struct layout *layout = &format->instruction;
		layout->fields = requested(request, usual);
		layout->event_name = synthesized_name(format, PERF_COUNT_HW_INSTRUCTIONS);
		layout->callchain = shows_callchain(format, layout, subject->itrace.callchain_size);
	}
	if (subject->itrace.branches) {
		/* perf drops the target at any change of fields, unless addr is asked for. */
		if (is_default(request) || format->options.json)
			usual |= FIELD_BIT(FIELD_ADDR);
		format->branch.fields = requested(request, usual);
		format->branch.event_name =
		    synthesized_name(format, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
		format->branch.address_is_code = true;
	}
}

static bool check_dependencies(const struct layout *layout, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(dependencies); i++) {
		const struct dependency *rule = &dependencies[i];
		if (layout_shows(layout, rule->field) && !layout_shows(layout, rule->needs))
			return fail(err, "the field %s needs %s: add the one or remove the other",
				    field_descriptions[rule->field].name,
				    field_descriptions[rule->needs].name);
	}
	return true;
}

/* A field that only some events have is fine: the others show 0, as they do in perf. */
static bool check_recorded(const struct format *format, const struct format_subject *subject,
			   struct error *err)
{
	const struct recording *recording = format->recording;
	uint32_t shown = format->branch.fields | format->instruction.fields;
	uint64_t held = 0;
	if (shown)
		held = subject->trace_has_time ? UINT64_MAX : ~(uint64_t)PERF_SAMPLE_TIME;
	else if (recording->trace_evsel)
		held = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU;
	for (size_t i = 0; recording->sample_count && i < recording->evsel_count; i++) {
		shown |= format->recorded[i].fields;
		held |= recording->evsels[i].sample_type;
	}
	for (size_t i = 0; i < COUNT_OF(recorded_fields); i++) {
		const struct recorded_field *rule = &recorded_fields[i];
		if ((shown & FIELD_BIT(rule->field)) && !(held & rule->sample_type))
			return fail(err, "no sample has the field %s: leave it out, or %s",
				    field_descriptions[rule->field].name,
				    rule->field == FIELD_TIME && subject->itrace.timeless
					? "decode without --itrace=Z"
					: rule->remedy);
	}
	return true;
}

static bool finish_layout(struct format *format, const struct layout *layout, struct error *err)
{
	if (layout->event_name)
		format->event_width = MAX(format->event_width, strlen(layout->event_name));
	return check_dependencies(layout, err);
}

bool layout_choose_all(struct format *format, const struct format_subject *subject,
		       struct error *err)
{
	const struct recording *recording = format->recording;
	format->recorded = memory_zeroed(recording->evsel_count, sizeof *format->recorded);
	for (size_t i = 0; i < recording->evsel_count; i++) {
		choose_recorded(format, &recording->evsels[i], &subject->itrace,
				&format->recorded[i]);
		if (!finish_layout(format, &format->recorded[i], err))
			return false;
	}
	if (recording->trace_evsel)
		choose_synthesized(format, subject);
	return finish_layout(format, &format->branch, err) &&
	       finish_layout(format, &format->instruction, err) &&
	       check_recorded(format, subject, err);
}
