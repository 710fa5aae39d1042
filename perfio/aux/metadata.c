#include "perfio/aux/metadata.h"

#include <inttypes.h>

#include "perfio/format.h"
#include "perfio/limits.h"
#include "perfio/registers.h"

enum {
	TRACE_TYPE_CORESIGHT = 3,
	NEWEST_VERSION = 2,
	TS_SOURCE_KERNEL_CLOCK = 1,
};

/* The event's config. ETMv3 and PTM have the same bits in ETMCR. */
enum {
	CONFIG_CONTEXTID = 1 << 14,
	CONFIG_VMID = 1 << 15,
	CONFIG_TIMESTAMPS = ETMCR_TIMESTAMPS,
	/* Newer kernels take this field instead. An older perf sets it, but not TRCCONFIGR.TS. */
	CONFIG_TIMESTAMP_RATE = 0xf << 4,
};

static const char *const trace_names[] = {
    [1] = "Intel PT",    [2] = "Intel BTS",     [4] = "Arm SPE",
    [5] = "s390 CPU-MF", [6] = "HiSilicon PTT", [7] = "PowerPC VPA DTL",
};

static const struct unit_kind {
	uint64_t magic;
	enum trace_protocol protocol;
	uint64_t parameters; /* the fewest, which is how many version 0 has */
} unit_kinds[] = {
    {UINT64_C(0x3030303030303030), PROTOCOL_ETMV3, 4},
    {UINT64_C(0x4040404040404040), PROTOCOL_ETMV4, 7},
    {UINT64_C(0x5050505050505050), PROTOCOL_ETE, 8},
};

static const struct unit_kind *kind_of(uint64_t magic)
{
	for (size_t i = 0; i < COUNT_OF(unit_kinds); i++)
		if (unit_kinds[i].magic == magic)
			return &unit_kinds[i];
	return NULL;
}

static uint32_t parameter(struct cursor *in)
{
	return (uint32_t)cursor_u64(in);
}

static void add_etmv3(struct units *units, struct trace_unit unit, struct cursor *in)
{
	unit.etmcr = parameter(in);
	uint32_t traceidr = parameter(in);
	unit.ccer = parameter(in);
	unit.idr = parameter(in);
	if (register_field(unit.idr, ETMIDR_MAJOR) == ARCH_MAJOR_PTM)
		unit.protocol = PROTOCOL_PTM;
	units_add(units, unit, traceidr);
}

/* A parameter that an older block lacks reads as 0. */
static void add_etmv4(struct units *units, struct trace_unit unit, struct cursor *in)
{
	unit.configr = parameter(in);
	uint32_t traceidr = parameter(in);
	unit.idr0 = parameter(in);
	unit.idr1 = parameter(in);
	unit.idr2 = parameter(in);
	unit.idr8 = parameter(in);
	cursor_skip(in, sizeof(uint64_t)); /* AUTHSTATUS */
	if (unit.protocol == PROTOCOL_ETE)
		unit.devarch = parameter(in);
	/* simpleperf writes an ETE block for any unit whose TRCDEVARCH the kernel shows. */
	if (register_field(unit.devarch, TRCDEVARCH_ARCHVER) == ARCH_MAJOR_ETMV4)
		unit.protocol = PROTOCOL_ETMV4;
	unit.stamps_kernel_clock = cursor_u64(in) == TS_SOURCE_KERNEL_CLOCK;
	units_add(units, unit, traceidr);
}

/* A block of an unknown kind is stepped over where it gives its size, and named in skipped. */
static bool parse_block(struct cursor *in, uint64_t version, struct units *units,
			struct error *skipped, struct error *err)
{
	uint64_t magic = cursor_u64(in);
	uint64_t cpu = cursor_u64(in);
	const struct unit_kind *kind = kind_of(magic);
	uint64_t fewest = kind ? kind->parameters : 0;
	bool began = cursor_ok(in);
	uint64_t count = version ? cursor_u64(in) : fewest;
	struct cursor block = cursor_over(format_array(in, count, sizeof(uint64_t)), 0);

	if (began && !kind) {
		error_set(skipped,
			  "the trace unit of CPU %" PRIu64 " has the unknown magic %#" PRIx64
			  ": only ETMv3, PTM, ETMv4 and ETE are read",
			  cpu, magic);
		return (version && cursor_ok(in)) || fail(err, "%s", skipped->message);
	}
	if (!kind || !cursor_ok(in) || count < fewest)
		return fail(err, "the CoreSight metadata is cut short after %zu trace units",
			    units->all.count);
	if (cpu >= LIMIT_CPUS)
		return fail(
		    err, "the CoreSight metadata names CPU %" PRIu64 ", past the limit of %d CPUs",
		    cpu, LIMIT_CPUS);

	struct trace_unit unit = {.protocol = kind->protocol, .cpu = (int)cpu};
	(kind->protocol == PROTOCOL_ETMV3 ? add_etmv3 : add_etmv4)(units, unit, &block);
	return true;
}

/* A recorder may count offline CPUs and leave their room blank. */
static bool is_blank(struct cursor in)
{
	if (!in.left)
		return false;
	while (in.left)
		if (cursor_u8(&in))
			return false;
	return true;
}

bool metadata_parse(struct cursor *in, struct metadata *metadata, struct units *units,
		    struct notes *notes, struct error *err)
{
	uint32_t type = (uint32_t)cursor_u64(in);
	if (type != TRACE_TYPE_CORESIGHT) {
		const char *name = type < COUNT_OF(trace_names) ? trace_names[type] : NULL;
		metadata->other_trace = name ? name : "unknown";
		return true;
	}
	uint64_t version = cursor_u64(in);
	uint32_t cpus = cursor_u32(in);
	metadata->pmu_type = cursor_u32(in);
	metadata->snapshot_mode = cursor_u64(in);
	if (version > NEWEST_VERSION)
		return fail(err,
			    "the CoreSight metadata has version %" PRIu64
			    ", and only versions 0 to %d are read: use a newer etmdecode",
			    version, NEWEST_VERSION);

	struct error skipped = {""};
	for (uint32_t i = 0; i < cpus && !is_blank(*in); i++)
		if (!parse_block(in, version, units, &skipped, err))
			return false;
	if (!units->all.count)
		return fail(err, "%s",
			    *skipped.message ? skipped.message
					     : "the CoreSight metadata lists no trace unit");
	if (*skipped.message)
		notes_add(notes, "%s", skipped.message);
	return true;
}

/* The bits that any unit has, in the form of the event's config. */
static uint64_t config_of_units(const struct units *units)
{
	uint64_t config = 0;
	vec_each (unit, &units->all)
		config |= unit->etmcr | (unit->configr & TRCCONFIGR_CID ? CONFIG_CONTEXTID : 0U) |
			  (unit->configr & TRCCONFIGR_VMIDOPT ? CONFIG_VMID : 0U) |
			  (unit->configr & TRCCONFIGR_TS ? CONFIG_TIMESTAMPS : 0U);
	return config;
}

bool metadata_has_timestamps(const struct units *units, uint64_t config)
{
	return (config & CONFIG_TIMESTAMP_RATE) ||
	       ((config | config_of_units(units)) & CONFIG_TIMESTAMPS);
}

enum tid_source metadata_tid_source(const struct units *units, uint64_t config)
{
	uint64_t fields = config_of_units(units) & (CONFIG_CONTEXTID | CONFIG_VMID);
	if (!fields)
		fields = config;

	/* ETMv3 and PTM have no tid in VMID: there the two bits are the size of the context ID. */
	if (fields & CONFIG_VMID)
		return units->all.items[0].protocol >= PROTOCOL_ETMV4 ? TID_IN_VMID
								      : TID_IN_CONTEXTID;
	return fields & CONFIG_CONTEXTID ? TID_IN_CONTEXTID : TID_NOT_TRACED;
}
