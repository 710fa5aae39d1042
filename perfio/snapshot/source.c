/* A trace source's device file: its protocol, and the registers that shape its packets. */
#include <strings.h>

#include "perfio/registers.h"
#include "perfio/snapshot/reader.h"
#include "perfio/snapshot/unit_registers.h"

enum {
	NO_PROTOCOL = -1,
	TRACE_ID_MASK = 0x7f,
};

static const struct source_type {
	const char *prefix;
	int protocol;
	const char *id_register;
	unsigned id_shift;
} source_types[] = {
    {"ETM3", PROTOCOL_ETMV3, "ETMTRACEIDR", 0}, {"ETMv3", PROTOCOL_ETMV3, "ETMTRACEIDR", 0},
    {"PTM", PROTOCOL_PTM, "ETMTRACEIDR", 0},    {"PFT", PROTOCOL_PTM, "ETMTRACEIDR", 0},
    {"ETM4", PROTOCOL_ETMV4, "TRCTRACEIDR", 0}, {"ETMv4", PROTOCOL_ETMV4, "TRCTRACEIDR", 0},
    {"ETE", PROTOCOL_ETE, "TRCTRACEIDR", 0},    {"STM", NO_PROTOCOL, "STMTCSR", 16},
    {"ITM", NO_PROTOCOL, "ITMTCR", 16},
};

static const struct source_type *type_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(source_types); i++)
		if (!strncasecmp(name, source_types[i].prefix, strlen(source_types[i].prefix)))
			return &source_types[i];
	return NULL;
}

static const struct source_type *type_by_registers(const struct ini_section *registers)
{
	struct error ignored;
	uint64_t id = 0;
	if (ini_number(registers, "TRCIDR1", &id, &ignored) && id)
		return type_named(
		    register_field(id, TRCIDR1_TRCARCHMAJ) == ARCH_MAJOR_ETMV4 ? "ETM4" : "ETE");
	if (ini_number(registers, "ETMIDR", &id, &ignored) && id)
		return type_named(register_field(id, ETMIDR_MAJOR) == ARCH_MAJOR_PTM ? "PTM"
										     : "ETM3");
	return NULL;
}

static enum core_profile profile_by_registers(const struct trace_unit *unit)
{
	if (unit->protocol == PROTOCOL_ETMV3 && !(unit->idr & ETMIDR_SECURITY_EXTENSIONS))
		return unit->idr & ETMIDR_ALTERNATIVE_BRANCHES ? PROFILE_M : PROFILE_R;
	/* Only M-profile cores have 32-bit addresses and neither a context ID nor a VMID. */
	uint32_t sizes = unit->idr2 & (TRCIDR2_IASIZE | TRCIDR2_CIDSIZE | TRCIDR2_VMIDSIZE);
	return unit->protocol == PROTOCOL_ETMV4 && sizes == 4 ? PROFILE_M : PROFILE_A;
}

/* Cores are named as "Cortex-M55" or as "ARMv8-M". */
static enum core_profile profile_of(const char *core_type, const struct trace_unit *unit)
{
	static const char *const marks[] = {
	    [PROFILE_A] = "-A", [PROFILE_R] = "-R", [PROFILE_M] = "-M"};
	bool known = !strncasecmp(core_type, "Cortex-", strlen("Cortex-")) ||
		     !strncasecmp(core_type, "ARM", strlen("ARM"));
	for (enum core_profile profile = 0; known && profile < COUNT_OF(marks); profile++)
		if (strcasestr(core_type, marks[profile]))
			return profile;
	return profile_by_registers(unit);
}

static bool read_registers(struct reader *reader, const struct ini_section *registers,
			   struct trace_unit *unit, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(unit_registers); i++) {
		const struct unit_register *row = &unit_registers[i];
		if (!unit_has_register(unit->protocol, row))
			continue;
		uint64_t value = row->usual[unit->protocol];
		if (!ini_number(registers, row->name, &value, err))
			return false;
		if (row->may_matter && !ini_find(registers, row->name))
			notes_add(reader->notes,
				  "%s: [regs] has no %s, so %#x is assumed: add it if the trace "
				  "decodes wrongly",
				  registers->file, row->name, (unsigned)value);
		*unit_register_in(unit, row) = (uint32_t)value;
	}
	return true;
}

static bool add_unit(struct reader *reader, const struct ini_section *registers,
		     struct trace_unit unit, struct error *err)
{
	struct snapshot *snapshot = reader->snapshot;
	if (!read_registers(reader, registers, &unit, err))
		return false;
	unit.profile = profile_of(snapshot->cores.items[unit.cpu].type, &unit);
	unit.stamps_kernel_clock = snapshot->clock.known;
	vec_last(&snapshot->sources)->unit = (int)snapshot->units.count;
	vec_push(&snapshot->units, unit);
	return true;
}

/* A source that no core claims traces the only core, or else one that the snapshot leaves out. */
static int cpu_of(struct reader *reader, const struct device *device)
{
	struct snapshot *snapshot = reader->snapshot;
	size_t cores = 0;
	vec_each (other, &reader->devices)
		cores += !other->is_source && other->cpu >= 0;
	if (device->cpu >= 0 || cores == 1)
		return MAX(device->cpu, 0);
	notes_add(reader->notes,
		  "[core_trace_sources] gives %s none of the snapshot's cores, so it is shown as a "
		  "core of its own",
		  device->name);
	vec_push(&snapshot->cores, (struct snapshot_core){device->name, ""});
	return (int)snapshot->cores.count - 1;
}

bool source_read(struct reader *reader, const struct device *device, bool raw, struct error *err)
{
	struct snapshot *snapshot = reader->snapshot;
	struct ini_section registers = ini_section(device->ini, "regs");
	const struct source_type *type = type_named(device->type);
	type = type ? type : type_by_registers(&registers);
	uint64_t id = 0;
	if (type && !ini_number(&registers, type->id_register, &id, err))
		return false;
	struct snapshot_source source = {
	    .name = device->name,
	    .type = *device->type || !type ? device->type : type->prefix,
	    .buffer = (uint32_t)snapshot->buffers.count - 1,
	    .unit = -1,
	    .trace_id = (uint8_t)(type ? id >> type->id_shift & TRACE_ID_MASK : 0),
	};
	vec_push(&snapshot->sources, source);

	if (!type)
		notes_add(reader->notes,
			  "%s: %s is skipped, since type=%s is none of ETM3, PTM, ETM4 and ETE",
			  registers.file, device->name, device->type);
	else if (type->protocol == NO_PROTOCOL)
		notes_add(reader->notes, "%s is skipped: %s trace carries no instructions",
			  device->name, type->prefix);
	if (!type || type->protocol == NO_PROTOCOL)
		return true;
	if (!raw && !source.trace_id)
		notes_add(reader->notes,
			  "%s: [regs] gives no trace ID in %s, so %s gets trace only if it is "
			  "alone in its buffer: add it",
			  registers.file, type->id_register, device->name);
	return add_unit(reader, &registers,
			(struct trace_unit){.protocol = (enum trace_protocol)type->protocol,
					    .cpu = cpu_of(reader, device),
					    .trace_id = source.trace_id,
					    .sink = source.buffer},
			err);
}
