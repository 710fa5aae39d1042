#include "perfio/simpleperf/simpleperf.h"

#include <inttypes.h>

#include "base/lines.h"
#include "base/number.h"

/* The others are for call chains, tracepoints and debugging, and say nothing about trace. */
enum {
	RECORD_KERNEL_SYMBOLS = 32769,
	RECORD_PART = 32772,
	RECORD_PARTS_END = 32773,
	RECORD_EVENT_IDS = 32774,
	RECORD_LAST_KNOWN = 32778,
};

static void read_event_ids(struct evlist *evlist, struct cursor *in)
{
	for (uint64_t left = cursor_u64(in); left; left--) {
		uint64_t evsel = cursor_u64(in);
		uint64_t id = cursor_u64(in);
		if (!cursor_ok(in))
			return;
		if (evsel < evlist->all.count)
			table_insert(&evlist->by_id, id, 0)->number = evsel;
	}
}

static void read_whole_record(struct simpleperf *simpleperf, struct bytes record,
			      struct evlist *evlist)
{
	struct cursor in = cursor_over(record, 0);
	uint32_t type = format_record_header(&in).type;
	if (type == RECORD_KERNEL_SYMBOLS)
		simpleperf->kallsyms = cursor_bytes(&in, cursor_u32(&in));
	else if (type == RECORD_EVENT_IDS)
		read_event_ids(evlist, &in);
}

bool simpleperf_read_record(struct simpleperf *simpleperf, struct bytes record,
			    struct evlist *evlist, struct arena *arena)
{
	struct cursor in = cursor_over(record, 0);
	uint32_t type = format_record_header(&in).type;
	if (type < RECORD_KERNEL_SYMBOLS || type > RECORD_LAST_KNOWN)
		return false;
	simpleperf->present = true;
	if (type == RECORD_PART && in.left) {
		vec_reserve(&simpleperf->joined, in.left);
		memcpy(simpleperf->joined.items + simpleperf->joined.count, in.at, in.left);
		simpleperf->joined.count += in.left;
	} else if (type == RECORD_PARTS_END && simpleperf->joined.count) {
		size_t size = simpleperf->joined.count;
		record = (struct bytes){arena_copy(arena, simpleperf->joined.items, size), size};
		vec_free(&simpleperf->joined);
	}
	read_whole_record(simpleperf, record, evlist);
	return true;
}

/* Lines of "NAME,TYPE,CONFIG". */
static void name_evsels(struct evlist *evlist, const char *list, struct arena *arena)
{
	struct lines lines;
	struct error ignored;
	lines_open(&lines, "", (struct bytes){(const uint8_t *)list, strlen(list)}, &ignored);
	for (const char *line; (line = lines_next(&lines));) {
		size_t length = strcspn(line, ",");
		const char *at = line + length;
		uint64_t type, config;
		if (*at++ != ',' || !number_read(&at, 10, &type) || *at++ != ',' ||
		    !number_read(&at, 10, &config))
			continue;
		/* The trace's own settings are added to its config. */
		bool is_trace = !strncmp(line, "cs-etm", strlen("cs-etm"));
		vec_each (evsel, &evlist->all)
			if (!evsel->name && type == evsel->type &&
			    (config == evsel->config || is_trace))
				evsel->name = arena_string(arena, line, length);
	}
	lines_close(&lines);
}

/* Unlike the kernel, simpleperf leaves no LOST record: only a count, among others. */
static void note_dropped_records(const char *counts, struct notes *notes)
{
	static const char key[] = "userspace_lost_non_samples=";
	const char *at = strstr(counts, key);
	uint64_t dropped;
	at = at ? at + strlen(key) : "";
	if (number_read(&at, 10, &dropped) && dropped)
		notes_add(notes,
			  "simpleperf dropped %" PRIu64 " record%s, so mappings, threads or trace "
			  "may be missing: record with a larger --user-buffer-size",
			  dropped, dropped == 1 ? "" : "s");
}

static bool read_meta_info(struct simpleperf *simpleperf, struct bytes bytes, struct evlist *evlist,
			   struct arena *arena, struct notes *notes)
{
	struct cursor in = cursor_over(bytes, 0);
	while (in.left) {
		const char *key = cursor_string(&in);
		const char *value = cursor_string(&in);
		if (!strcmp(key, "simpleperf_version"))
			simpleperf->version = value;
		else if (!strcmp(key, "system_wide_collection"))
			simpleperf->system_wide = !strcmp(value, "true");
		else if (!strcmp(key, "event_type_info"))
			name_evsels(evlist, value, arena);
		else if (!strcmp(key, "record_stat"))
			note_dropped_records(value, notes);
	}
	return cursor_ok(&in);
}

void simpleperf_read_features(struct simpleperf *simpleperf, const struct features *features,
			      struct evlist *evlist, struct arena *arena, struct notes *notes)
{
	const struct feature_section *sections = features->sections;
	simpleperf->present |= sections[SIMPLEPERF_META_INFO].present;
	if (!simpleperf->present)
		return;
	bool whole =
	    read_meta_info(simpleperf, sections[SIMPLEPERF_META_INFO].bytes, evlist, arena, notes);
	whole &= simpleperf_read_files(simpleperf, sections[SIMPLEPERF_FILE].bytes, false, arena);
	whole &= simpleperf_read_files(simpleperf, sections[SIMPLEPERF_FILE2].bytes, true, arena);
	if (!whole)
		notes_add(notes, "simpleperf's list of files or its meta info is damaged and was "
				 "read in part");
	if (sections[SIMPLEPERF_BRANCH_LIST].present)
		notes_add(notes, "simpleperf turned the trace into a branch list, which only "
				 "simpleperf inject reads: record without --decode-etm");
}

void simpleperf_free(struct simpleperf *simpleperf)
{
	vec_free(&simpleperf->files);
	vec_free(&simpleperf->joined);
}
