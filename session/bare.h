/*
 * A bare trace buffer: a dump of a sink or a port, with nothing that says how it was set up. What
 * the options leave out is read from the syncs in the trace, and then tried against the code.
 */
#ifndef SESSION_BARE_H
#define SESSION_BARE_H

#include "base/option.h"
#include "base/text.h"
#include "perfio/selection.h"
#include "perfio/snapshot/bare.h"
#include "perfio/snapshot/unit_registers.h"

struct image_options;
struct session;

/* Zeroed gives nothing. */
struct bare_options {
	bool has_protocol, has_framing, has_profile;
	enum trace_protocol protocol;
	enum framing framing;
	enum core_profile profile;
	bool has_register[UNIT_REGISTER_COUNT];
	uint32_t registers[UNIT_REGISTER_COUNT];
};

/* bare_options.c. Setters of a struct bare_options, and the names that they take. */
bool bare_set_protocol(void *, const char *value, struct error *);
bool bare_set_framing(void *, const char *value, struct error *);
bool bare_set_profile(void *, const char *value, struct error *);
bool bare_set_registers(void *, const char *value, struct error *);

/* clang-format off */
#define BARE_OPTION_ROWS(offset) \
	{"protocol", 0, "NAME", "a bare buffer's protocol: etmv3, ptm, etmv4 or ete", \
	 bare_set_protocol, offset}, \
	{"framing", 0, "KIND", "a bare buffer holds frames, raw trace, or a dstream probe's blocks", \
	 bare_set_framing, offset}, \
	{"core-profile", 0, "a|r|m", "a bare buffer's kind of core (default: as the ELF file says)", \
	 bare_set_profile, offset}, \
	{"registers", 0, "LIST", "a bare buffer's trace registers, as in TRCCONFIGR=0x1001", \
	 bare_set_registers, offset}
/* clang-format on */

const char *bare_framing_name(enum framing);
bool bare_options_given(const struct bare_options *);

/* The unit with the registers that the options give. */
struct trace_unit bare_options_apply(const struct bare_options *, struct trace_unit);

/* Adds the options that would give this framing and unit. */
void bare_options_describe(enum framing, struct trace_unit, struct text *);

/* bare_syncs.c: what the A-syncs in a buffer tell. The weakest kind comes first. */
enum sync_kind {
	SYNC_ALONE,   /* an ITM's, or ETMv3 whose I-sync comes later */
	SYNC_AARCH32, /* with an I-sync: ETMv3 or PTM */
	SYNC_ETMV4,   /* with a Trace Info: ETMv4 or ETE */
	SYNC_KINDS,
};

struct bare_syncs {
	enum framing framing;
	size_t lead;  /* bytes before the first whole frame */
	size_t count; /* of IDs that have one; raw trace has the one ID 0 */
	struct bare_source {
		uint8_t id;
		enum sync_kind kind;
	} sources[INT8_MAX];
	enum sync_kind kind; /* the strongest of theirs */
};

/* It looks at the first megabyte, in the given framing if that is not NULL. */
bool bare_find_syncs(struct bytes, const enum framing *, struct bare_syncs *, struct error *);

/* Up to `size` bytes of one ID's trace, from its first A-sync on. */
void bare_sample(const struct aux_span *, size_t lead, uint8_t id, size_t size, struct text *);

/* bare.c. Whether the input is to be read as a bare buffer. */
bool bare_is_at(const char *path, const struct bare_options *, const struct image_options *);

/* The images may be NULL. */
struct recording *bare_load_file(const char *path, const struct bare_options *,
				 const struct selection *, const struct image_options *,
				 struct notes *, struct error *);

/* One unit with the usual registers and those of the options, and no trace yet. */
struct recording *bare_load_code(const char *name, const struct bare_options *,
				 const struct snapshot_dump *code, size_t count, struct notes *,
				 struct error *);

/* For that recording, in place of its trace. The bytes must last until the next call. */
bool bare_set_trace(struct recording *, const struct bare_options *, struct bytes, struct error *);

/*
 * bare_fit.c. Once the session has its history: if the code does not fit a unit's trace, tries
 * other settings. It drops a doubtful unit of which nothing decodes.
 */
bool bare_fit(struct session *, struct error *);

/* Says which are in use, as the options that would give them. */
void bare_note_settings(const struct session *);

#endif
