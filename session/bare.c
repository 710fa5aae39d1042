#include "session/bare.h"

#include <unistd.h>

#include "base/file.h"
#include "binaries/elf/arm_attributes.h"
#include "binaries/image_options.h"
#include "perfio/read/container.h"
#include "perfio/registers.h"
#include "perfio/snapshot/directory.h"

bool bare_is_at(const char *path, const struct bare_options *options,
		const struct image_options *images)
{
	if (bare_options_given(options))
		return true;
	struct error ignored;
	int fd =
	    images && images->given.count && !snapshot_is_at(path) ? file_open(path, &ignored) : -1;
	if (fd < 0)
		return false;
	uint8_t start[FORMAT_MAGIC_SIZE];
	ssize_t size = read(fd, start, sizeof start);
	close(fd);
	return size > 0 && !container_knows_magic((struct bytes){start, (size_t)size});
}

struct core {
	enum core_profile profile;
	bool is_armv8_1_m;
};

/* As the options say, or else the first ELF file. */
static struct core core_of(const struct bare_options *options, const struct image_options *images)
{
	struct core core = {.profile = options->profile};
	if (!images || !images->given.count)
		return core;
	bool absent;
	struct error ignored; /* it is reported when the code is loaded */
	elf_version(EV_CURRENT);
	struct objfile *file = objfile_open(images->given.items->path, &absent, &ignored);
	if (!file)
		return core;
	uint64_t profile = arm_attributes_find(file, TAG_CPU_ARCH_PROFILE);
	if (!options->has_profile)
		core.profile = profile == 'M' ? PROFILE_M : profile == 'R' ? PROFILE_R : PROFILE_A;
	core.is_armv8_1_m = arm_attributes_find(file, TAG_CPU_ARCH) == CPU_ARCH_V8_1_M;
	objfile_free(file);
	return core;
}

static struct trace_unit unit_for(const struct bare_options *options, bool etmv4, struct core core)
{
	enum trace_protocol protocol = options->has_protocol ? options->protocol
				       : etmv4               ? PROTOCOL_ETMV4
							     : PROTOCOL_ETMV3;
	struct trace_unit unit = unit_usual(protocol, core.profile);
	if (core.is_armv8_1_m && protocol == PROTOCOL_ETMV4) /* which came with ETMv4.5 */
		unit.idr1 = register_with_field(unit.idr1, TRCIDR1_TRCARCHMIN, 5);
	return bare_options_apply(options, unit);
}

static bool check_registers(const struct bare_options *options, enum trace_protocol protocol,
			    struct error *err)
{
	for (size_t i = 0; i < UNIT_REGISTER_COUNT; i++)
		if (options->has_register[i] && !unit_has_register(protocol, &unit_registers[i]))
			return fail(err, "--registers: the trace is %s, which has no %s",
				    protocol >= PROTOCOL_ETMV4 ? "ETMv4 or ETE" : "ETMv3 or PTM",
				    unit_registers[i].name);
	return true;
}

/* Of the chosen ID, or else of those that are most surely cores. */
static bool is_etmv4(const struct bare_syncs *syncs, const struct selection *selection)
{
	for (size_t i = 0; selection->has_trace_id && i < syncs->count; i++)
		if (syncs->sources[i].id == selection->trace_id)
			return syncs->sources[i].kind == SYNC_ETMV4;
	return syncs->kind == SYNC_ETMV4;
}

/* The framing or the protocol that was given may hide syncs that are there. */
static bool check_syncs(const char *path, const struct bare_options *options,
			const struct selection *selection, struct bytes bytes,
			const struct bare_syncs *syncs, struct notes *notes, struct error *err)
{
	struct bare_syncs found = *syncs;
	if (options->has_framing && !bare_find_syncs(bytes, NULL, &found, err))
		return false;
	if (!found.count)
		return fail(err,
			    "%s is neither a perf.data file nor a trace buffer with an A-sync "
			    "packet: save it as binary, and capture more trace or sync more often",
			    path);
	struct text advice = {0};
	if (found.framing != syncs->framing)
		text_printf(&advice, " --framing=%s", bare_framing_name(found.framing));
	bool etmv4 = is_etmv4(&found, selection);
	if (options->has_protocol && etmv4 != (options->protocol >= PROTOCOL_ETMV4))
		text_string(&advice,
			    etmv4 ? " --protocol=etmv4 or ete" : " --protocol=etmv3 or ptm");
	if (advice.size && syncs->count)
		notes_add(notes, "the syncs in %s call for%s", path, text_terminated(&advice));
	else if (advice.size)
		error_set(err, "the syncs in %s call for%s", path, text_terminated(&advice));
	text_free(&advice);
	return syncs->count;
}

static bool read_file(struct recording *recording, const struct bare_options *options,
		      const struct selection *selection, const struct image_options *images,
		      struct notes *notes, struct error *err)
{
	const char *path = recording->path;
	struct bytes bytes;
	struct bare_syncs syncs;
	if (!bare_map(recording, &bytes, err))
		return false;
	if (!bytes.size || container_knows_magic(bytes))
		return container_check_magic(path, bytes, err) &&
		       fail(err, "%s is a perf.data file, and takes no options of a bare buffer",
			    path);
	if (!bare_find_syncs(bytes, options->has_framing ? &options->framing : NULL, &syncs, err) ||
	    !check_syncs(path, options, selection, bytes, &syncs, notes, err))
		return false;
	struct core core = core_of(options, images);
	for (size_t i = 0; i < syncs.count; i++) {
		struct bare_source source = syncs.sources[i];
		struct trace_unit unit = unit_for(options, source.kind == SYNC_ETMV4, core);
		unit.trace_id = syncs.framing == FRAMING_RAW ? selection->trace_id : source.id;
		bool is_chosen = selection->has_trace_id && selection->trace_id == source.id;
		bool doubtful = source.kind < syncs.kind && !is_chosen;
		if (!doubtful || (images && images->given.count))
			bare_add_unit(recording, unit, doubtful);
	}
	struct trace_unit usual = unit_for(options, is_etmv4(&syncs, selection), core);
	return check_registers(options, usual.protocol, err) &&
	       bare_set_bytes(recording, bytes, syncs.framing, err);
}

struct recording *bare_load_file(const char *path, const struct bare_options *options,
				 const struct selection *selection,
				 const struct image_options *images, struct notes *notes,
				 struct error *err)
{
	if (!strcmp(path, "-") || snapshot_is_at(path)) {
		error_set(err, "--protocol, --framing, --core-profile and --registers are for a "
			       "bare trace buffer in a file");
		return NULL;
	}
	struct recording *recording = bare_new(path, notes, err);
	if (recording && read_file(recording, options, selection, images, notes, err))
		return recording;
	recording_free(recording);
	return NULL;
}

struct recording *bare_load_code(const char *name, const struct bare_options *options,
				 const struct snapshot_dump *code, size_t count,
				 struct notes *notes, struct error *err)
{
	struct trace_unit unit = unit_for(options, true, core_of(options, NULL));
	struct recording *recording =
	    check_registers(options, unit.protocol, err) ? bare_new(name, notes, err) : NULL;
	if (!recording)
		return NULL;
	bare_add_unit(recording, unit, false);
	for (size_t i = 0; i < count; i++)
		bare_add_code(recording, code[i]);
	return recording;
}

bool bare_set_trace(struct recording *recording, const struct bare_options *options,
		    struct bytes bytes, struct error *err)
{
	struct bare_syncs syncs = {.framing = options->framing};
	return (options->has_framing || bare_find_syncs(bytes, NULL, &syncs, err)) &&
	       bare_set_bytes(recording, bytes, syncs.framing, err);
}
