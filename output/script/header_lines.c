#include "output/script/header_lines.h"

#include <inttypes.h>
#include <time.h>

#include "base/number.h"
#include "output/script/attr_text.h"
#include "perfio/features.h"

struct header {
	const struct recording *recording;
	const struct features *features;
	struct text *out;
};

static void add_named(struct text *out, const char *before, const char *name, const char *after)
{
	text_string(out, before);
	text_name(out, name ? name : "");
	text_string(out, after);
}

static void add_date(struct text *out, time_t seconds, bool iso)
{
	struct tm local;
	char date[64];
	size_t size = 0;
	if (localtime_r(&seconds, &local))
		size = iso ? strftime(date, sizeof date, "%F %T", &local)
			   : strftime(date, sizeof date, "%a %b %e %T %Y", &local);
	text_add(out, date, size);
}

static void add_seconds(struct text *out, const char *before, uint64_t time)
{
	text_printf(out, "%s%" PRIu64 ".%06" PRIu64, before, time / NANOSECONDS,
		    time % NANOSECONDS / 1000);
}

static void add_cpu_counts(const struct header *header)
{
	text_printf(header->out, "# nrcpus online : %" PRIu32 "\n# nrcpus avail : %" PRIu32 "\n",
		    header->features->cpus_online, header->features->cpus_available);
}

static void add_memory(const struct header *header)
{
	text_printf(header->out, "# total memory : %" PRIu64 " kB\n", header->features->memory_kib);
}

static void add_command_line(const struct header *header)
{
	text_string(header->out, "# cmdline : ");
	vec_each (word, &header->features->command_line)
		add_named(header->out, "", *word, " ");
	text_char(header->out, '\n');
}

static void add_events(const struct header *header)
{
	struct text *out = header->out;
	for (size_t i = 0; i < header->recording->evsel_count; i++) {
		const struct evsel *evsel = &header->recording->evsels[i];
		add_named(out, "# event : name = ", evsel->name, ", ");
		for (size_t id = 0; id < evsel->id_count; id++)
			text_printf(out, "%s %" PRIu64, id ? "," : ", id = {", evsel->ids[id]);
		if (evsel->id_count)
			text_string(out, " }");
		attr_text_add(evsel, header->features, out);
		text_char(out, '\n');
	}
}

static void add_pmus(const struct header *header)
{
	const struct features *features = header->features;
	text_string(header->out, "# pmu mappings: ");
	vec_each (pmu, &features->pmus) {
		add_named(header->out, pmu == features->pmus.items ? "" : ", ", pmu->name, " = ");
		text_decimal(header->out, pmu->type, 0);
	}
	text_string(header->out, features->pmus.count ? "\n" : "not available\n");
}

static void add_groups(const struct header *header)
{
	const struct recording *recording = header->recording;
	vec_each (group, &header->features->groups) {
		size_t end = MIN((size_t)group->leader + group->members, recording->evsel_count);
		bool named = strcmp(group->name, "{anon_group}") != 0;
		add_named(header->out, "# group: ", named ? group->name : "", "{");
		for (size_t i = group->leader; i < end; i++)
			add_named(header->out, "", recording->evsels[i].name,
				  i + 1 < end ? "," : "");
		text_string(header->out, "}\n");
	}
}

static void add_sample_times(const struct header *header)
{
	uint64_t first = header->features->first_sample_time;
	uint64_t last = header->features->last_sample_time;
	add_seconds(header->out, "# time of first sample : ", first);
	add_seconds(header->out, "\n# time of last sample : ", last);
	text_printf(header->out, "\n# sample duration : %10.3f ms\n", (double)(last - first) / 1e6);
}

static void add_clock_frequency(const struct header *header)
{
	uint64_t resolution = header->features->clock_resolution;
	text_printf(header->out, "# clockid frequency: %" PRIu64 " MHz\n",
		    resolution ? 1000 / resolution : 0);
}

static void add_compression(const struct header *header)
{
	const struct features *features = header->features;
	text_printf(header->out, "# compressed : %s, level = %" PRIu32 ", ratio = %" PRIu32 "\n",
		    features->compression.type == 1 ? "Zstd" : "Unknown",
		    features->compression.level, features->compression.ratio);
}

static void add_reference_time(const struct header *header)
{
	static const char *const clocks[] = {[CLOCK_REALTIME] = "realtime",
					     [CLOCK_MONOTONIC] = "monotonic",
					     [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
					     [CLOCK_BOOTTIME] = "boottime",
					     [CLOCK_TAI] = "tai"};
	uint32_t id = header->features->reference.clock_id;
	uint64_t wall = header->features->reference.wall_time;
	uint64_t time = header->features->reference.clock_time;
	const char *clock = id < COUNT_OF(clocks) && clocks[id] ? clocks[id] : "(not found)";
	text_printf(header->out, "# clockid: %s (%" PRIu32 ")\n# reference time: ", clock, id);
	add_date(header->out, (time_t)(wall / NANOSECONDS), true);
	text_printf(header->out, ".%06" PRIu64, wall % NANOSECONDS / 1000);
	add_seconds(header->out, " = ", wall);
	text_printf(header->out, " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n", time / NANOSECONDS,
		    time % NANOSECONDS, clock);
}

static void add_directory_version(const struct header *header)
{
	text_printf(header->out, "# directory data version : %" PRIu64 "\n",
		    header->features->directory_version);
}

/* A count of names and values, then the name of their PMU unless it is given. */
static void add_capabilities(struct cursor *in, const char *pmu, struct text *out)
{
	struct text list = {0};
	for (uint32_t left = cursor_u32(in); left && cursor_ok(in); left--) {
		add_named(&list, list.size ? ", " : "", format_string(in), "=");
		text_name(&list, format_string(in));
	}
	add_named(out, "# ", pmu ? pmu : format_string(in), " pmu capabilities: ");
	text_printf(out, "%s\n", list.size ? text_terminated(&list) : "not available");
	text_free(&list);
}

static void add_cpu_capabilities(const struct header *header)
{
	struct cursor in = cursor_over(header->features->sections[FEATURE_CPU_PMU_CAPS].bytes, 0);
	add_capabilities(&in, "cpu", header->out);
}

static void add_pmu_capabilities(const struct header *header)
{
	struct cursor in = cursor_over(header->features->sections[FEATURE_PMU_CAPS].bytes, 0);
	for (uint32_t left = cursor_u32(&in); left && in.left; left--)
		add_capabilities(&in, NULL, header->out);
}

#define STRING(member) .string_at = offsetof(struct features, member)

/* A feature is shown by a function, or by fixed words and perhaps a string of struct features. */
static const struct feature_style {
	void (*add)(const struct header *);
	const char *words;
	size_t string_at;
} styles[FEATURE_COUNT_IN_6_12] = {
    [FEATURE_HOSTNAME] = {.words = "# hostname : ", STRING(hostname)},
    [FEATURE_OSRELEASE] = {.words = "# os release : ", STRING(os_release)},
    [FEATURE_VERSION] = {.words = "# perf version : ", STRING(perf_version)},
    [FEATURE_ARCH] = {.words = "# arch : ", STRING(arch)},
    [FEATURE_NRCPUS] = {.add = add_cpu_counts},
    [FEATURE_CPUDESC] = {.words = "# cpudesc : ", STRING(cpu_description)},
    [FEATURE_CPUID] = {.words = "# cpuid : ", STRING(cpu_id)},
    [FEATURE_TOTAL_MEM] = {.add = add_memory},
    [FEATURE_CMDLINE] = {.add = add_command_line},
    [FEATURE_EVENT_DESC] = {.add = add_events},
    [FEATURE_CPU_TOPOLOGY] = {.words = "# CPU_TOPOLOGY info available, use -I to display"},
    [FEATURE_NUMA_TOPOLOGY] = {.words = "# NUMA_TOPOLOGY info available, use -I to display"},
    [FEATURE_BRANCH_STACK] = {.words = "# contains samples with branch stack"},
    [FEATURE_PMU_MAPPINGS] = {.add = add_pmus},
    [FEATURE_GROUP_DESC] = {.add = add_groups},
    [FEATURE_AUXTRACE] = {.words = "# contains AUX area data (e.g. instruction trace)"},
    [FEATURE_STAT] = {.words = "# contains stat data"},
    [FEATURE_CACHE] = {.words = "# CACHE info available, use -I to display"},
    [FEATURE_SAMPLE_TIME] = {.add = add_sample_times},
    [FEATURE_MEM_TOPOLOGY] = {.words = "# MEM_TOPOLOGY info available, use -I to display"},
    [FEATURE_CLOCKID] = {.add = add_clock_frequency},
    [FEATURE_DIR_FORMAT] = {.add = add_directory_version},
    [FEATURE_COMPRESSED] = {.add = add_compression},
    [FEATURE_CPU_PMU_CAPS] = {.add = add_cpu_capabilities},
    [FEATURE_CLOCK_DATA] = {.add = add_reference_time},
    [FEATURE_HYBRID_TOPOLOGY] = {.words = "# HYBRID_TOPOLOGY info available, use -I to display"},
    [FEATURE_PMU_CAPS] = {.add = add_pmu_capabilities},
};

static void add_feature(const struct header *header, const struct feature_style *style)
{
	const char *string = NULL;
	if (style->string_at)
		string = *(const char *const *)((const char *)header->features + style->string_at);
	if (style->add)
		style->add(header);
	else if (style->words)
		add_named(header->out, style->words, string, "\n");
}

static void add_storage(const struct storage *storage, struct text *out)
{
	uint64_t offset = storage->pipe ? 0 : storage->data_offset;
	uint64_t size = storage->pipe ? 0 : storage->data_size;
	if (storage->modified) {
		text_string(out, "# captured on    : ");
		add_date(out, (time_t)storage->modified, false);
		text_char(out, '\n');
	}
	text_printf(out,
		    "# header version : 1\n# data offset    : %" PRIu64
		    "\n# data size      : %" PRIu64 "\n# feat offset    : %" PRIu64 "\n",
		    offset, size, offset + size);
}

void header_lines_add(const struct recording *recording, struct text *out)
{
	const struct features *features = recording_features(recording);
	const struct header header = {recording, features, out};
	tzset();
	text_string(out, "# ========\n");
	add_storage(&features->storage, out);
	for (uint32_t id = 1; id < FEATURE_COUNT_IN_6_12; id++)
		if (features->sections[id].present)
			add_feature(&header, &styles[id]);
	text_string(out, "# missing features: ");
	for (uint32_t id = 1; id < FEATURE_COUNT_IN_6_12; id++)
		if (!features->sections[id].present)
			add_named(out, "", format_feature_name(id), " ");
	text_string(out, "\n# ========\n#\n");
}
