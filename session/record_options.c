#include "session/record_options.h"

#include <unistd.h>

#include "base/text.h"
#include "perfio/features.h"
#include "perfio/format.h"

/* Only root sees the kernel's address, and the maps of others' processes, such as the first. */
bool recorded_with_enough_rights(const struct recording *recording)
{
	bool needs_kernel = recording->trace_evsel && !recording->trace_evsel->exclude_kernel;
	if (!needs_kernel && !recording->cpu_wide)
		return true;
	for (size_t i = 0; i < recording->event_count; i++) {
		if (recording_event_kind(recording, i) != EVENT_MMAP)
			continue;
		struct event event;
		recording_event(recording, i, &event);
		if (event.mmap.kernel ? event.mmap.start : event.pid == 1 && !needs_kernel)
			return true;
	}
	return false;
}

bool recorded_with_kcore(const struct recording *recording)
{
	if (!recording->folder)
		return false;
	struct text path = {0};
	text_printf(&path, "%s/kcore_dir/kcore", recording->folder);
	bool found = !access(text_terminated(&path), F_OK);
	text_free(&path);
	return found;
}

bool recorded_with_absent_kcore(const struct recording *recording)
{
	vec_each (word, &recording_features(recording)->command_line)
		if (!strcmp(*word, "--kcore"))
			return !recorded_with_kcore(recording);
	return false;
}

static bool any_event_has(const struct recording *recording, uint64_t flag)
{
	for (size_t i = 0; i < recording->evsel_count; i++)
		if (format_attr_flags(recording->evsels[i].attr) & flag)
			return true;
	return false;
}

bool recorded_with_switch_events(const struct recording *recording)
{
	return any_event_has(recording, ATTR_CONTEXT_SWITCH);
}

bool recorded_with_buildid_mmap(const struct recording *recording)
{
	return any_event_has(recording, ATTR_BUILD_ID);
}

bool recorded_per_cpu_with_timestamps(const struct recording *recording)
{
	return !recording->per_thread && recording->timestamps;
}
