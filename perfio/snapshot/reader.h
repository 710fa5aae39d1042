/* What the parts of the snapshot reader share. */
#ifndef PERFIO_SNAPSHOT_READER_H
#define PERFIO_SNAPSHOT_READER_H

#include "base/table.h"
#include "perfio/read/builder.h"
#include "perfio/snapshot/ini.h"
#include "perfio/snapshot/snapshot.h"

struct device {
	const struct ini_section *ini;
	const char *name, *type; /* the type may be "" */
	bool is_source;
	int cpu;             /* of a core, or of the core that a source traces; else -1 */
	const char *buffers; /* the list of those that a source wrote to, or NULL */
};

struct reader {
	struct builder *builder;
	struct snapshot *snapshot;
	struct notes *notes;
	const char *folder;
	VEC(struct device) devices;
	struct table files; /* from a file's device and inode to its struct bytes */
};

/* The path of a file that the snapshot names, also if it is spelled as only Windows finds it. */
const char *reader_path(struct reader *, const char *name);

/* Maps a file that the snapshot names, once, for as long as the recording lives. */
bool reader_map(struct reader *, const char *name, struct bytes *contents, struct error *);

const struct ini_section *reader_ini(struct reader *, const char *name, struct error *);

/* The device of that name, or NULL. */
struct device *reader_device(const struct reader *, const char *name);

/* Adds the dumps in a device's file to that core's. */
bool dumps_read(struct reader *, const struct ini_section *, int cpu, struct error *);

/* Adds a source's device to the last buffer. */
bool source_read(struct reader *, const struct device *, bool raw, struct error *);

/* Adds the buffers, sources and AUX spans that the trace's ini file describes. */
bool buffers_read(struct reader *, const struct ini_section *, struct error *);

#endif
