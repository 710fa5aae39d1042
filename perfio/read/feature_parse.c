#include "perfio/read/feature_parse.h"

#include "perfio/simpleperf/simpleperf.h"

void feature_parse_build_id(struct features *features, struct cursor *in)
{
	struct record_header header = format_record_header(in);
	struct cursor row =
	    cursor_over(cursor_bytes(in, (uint64_t)header.size - FORMAT_RECORD_HEADER_SIZE), 0);
	unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct feature_build_id entry = {.kernel = mode == PERF_RECORD_MISC_KERNEL};

	cursor_skip(&row, sizeof(int32_t)); /* the machine's pid */
	struct bytes id = cursor_bytes(&row, BUILD_ID_MAX);
	uint8_t size = cursor_u8(&row);
	cursor_skip(&row, BUILD_ID_RESERVED);
	entry.path = cursor_string(&row);
	in->overrun |= !cursor_ok(&row);
	if (!id.size || !cursor_ok(in) || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;

	entry.id.size = header.misc & BUILD_ID_HAS_SIZE ? MIN(size, BUILD_ID_MAX) : BUILD_ID_MAX;
	memcpy(entry.id.bytes, id.data, entry.id.size);
	if (!build_id_equal(&entry.id, &(struct build_id){0}))
		vec_push(&features->build_ids, entry);
}

static void parse_build_ids(struct features *features, struct cursor *in)
{
	while (in->left && cursor_ok(in))
		feature_parse_build_id(features, in);
}

static void parse_cpus(struct features *features, struct cursor *in)
{
	features->cpus_available = cursor_u32(in);
	features->cpus_online = cursor_u32(in);
}

static void parse_command_line(struct features *features, struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left; left--) {
		const char *word = format_string(in);
		if (!cursor_ok(in))
			return;
		vec_push(&features->command_line, word);
	}
}

static void parse_pmus(struct features *features, struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left; left--) {
		struct feature_pmu pmu = {.type = cursor_u32(in)};
		pmu.name = format_string(in);
		if (!cursor_ok(in))
			return;
		vec_push(&features->pmus, pmu);
	}
}

static void parse_groups(struct features *features, struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left; left--) {
		struct feature_group group = {.name = format_string(in)};
		group.leader = cursor_u32(in);
		group.members = cursor_u32(in);
		if (!cursor_ok(in))
			return;
		vec_push(&features->groups, group);
	}
}

static void parse_sample_times(struct features *features, struct cursor *in)
{
	features->first_sample_time = cursor_u64(in);
	features->last_sample_time = cursor_u64(in);
}

static void parse_compression(struct features *features, struct cursor *in)
{
	cursor_skip(in, sizeof(uint32_t)); /* version */
	features->compression.type = cursor_u32(in);
	features->compression.level = cursor_u32(in);
	features->compression.ratio = cursor_u32(in);
}

static void parse_reference(struct features *features, struct cursor *in)
{
	cursor_skip(in, sizeof(uint32_t)); /* version */
	features->reference.clock_id = cursor_u32(in);
	features->reference.wall_time = cursor_u64(in);
	features->reference.clock_time = cursor_u64(in);
}

static void parse_bpf(struct features *features, struct cursor *in)
{
	bpf_code_parse(&features->bpf_code, in);
}

static void parse_sections(struct features *features, const char *path, struct notes *notes)
{
	/* Each row has one of the three. */
	const struct {
		enum feature_id id;
		const char **string;
		uint64_t *number;
		void (*parse)(struct features *, struct cursor *);
	} rows[] = {
	    {FEATURE_BUILD_ID, .parse = parse_build_ids},
	    {FEATURE_HOSTNAME, .string = &features->hostname},
	    {FEATURE_OSRELEASE, .string = &features->os_release},
	    {FEATURE_VERSION, .string = &features->perf_version},
	    {FEATURE_ARCH, .string = &features->arch},
	    {FEATURE_NRCPUS, .parse = parse_cpus},
	    {FEATURE_CPUDESC, .string = &features->cpu_description},
	    {FEATURE_CPUID, .string = &features->cpu_id},
	    {FEATURE_TOTAL_MEM, .number = &features->memory_kib},
	    {FEATURE_CMDLINE, .parse = parse_command_line},
	    {FEATURE_PMU_MAPPINGS, .parse = parse_pmus},
	    {FEATURE_GROUP_DESC, .parse = parse_groups},
	    {FEATURE_SAMPLE_TIME, .parse = parse_sample_times},
	    {FEATURE_CLOCKID, .number = &features->clock_resolution},
	    {FEATURE_DIR_FORMAT, .number = &features->directory_version},
	    {FEATURE_BPF_PROG_INFO, .parse = parse_bpf},
	    {FEATURE_COMPRESSED, .parse = parse_compression},
	    {FEATURE_CLOCK_DATA, .parse = parse_reference},
	};
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct cursor in = cursor_over(features->sections[rows[i].id].bytes, 0);
		if (!in.left)
			continue;
		if (rows[i].string)
			*rows[i].string = format_string(&in);
		else if (rows[i].number)
			*rows[i].number = cursor_u64(&in);
		else
			rows[i].parse(features, &in);
		if (!cursor_ok(&in))
			notes_add(notes,
				  "%s: the header's %s section is damaged and was read in part",
				  path, format_feature_name(rows[i].id));
	}
}

void feature_parse_all(struct features *features, bool by_simpleperf, const char *path,
		       struct notes *notes)
{
	parse_sections(features, path, notes);

	unsigned unknown = 0;
	unsigned lowest = 0;
	for (unsigned id = FEATURE_KNOWN_COUNT; id < FEATURE_COUNT; id++)
		if (features->sections[id].present &&
		    !(by_simpleperf && id >= SIMPLEPERF_FILE && id <= SIMPLEPERF_INIT_MAP) &&
		    !unknown++)
			lowest = id;
	if (unknown)
		notes_add(notes, "%s: skipped %u unknown header feature%s (number %u%s)", path,
			  unknown, unknown == 1 ? "" : "s", lowest, unknown == 1 ? "" : " and up");
}

void feature_parse_free(struct features *features)
{
	vec_free(&features->command_line);
	vec_free(&features->pmus);
	vec_free(&features->groups);
	vec_free(&features->build_ids);
	bpf_code_free(&features->bpf_code);
	vec_free(&features->record_counts);
	vec_free(&features->storage.files);
}
