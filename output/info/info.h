/* How a file was recorded, what ran, and where every byte of its trace went. */
#ifndef OUTPUT_INFO_INFO_H
#define OUTPUT_INFO_INFO_H

#include "analysis/counts/tally.h"
#include "base/text.h"
#include "session/session.h"

/* One fact, as JSON and the screen each put it. */
struct info_term {
	const char *name, *words;
};

enum {
	INFO_OPTIONS_MAX = 16
};

struct info {
	const struct session *session;
	const struct recording *recording;
	const struct ledger *ledger;
	struct tally tally;
	struct final_faults faults;

	const struct info_term *mode, *time, *thread_source; /* NULL if there is no trace */
	bool kernel_stamps;        /* the timestamps are the kernel's counter */
	bool has_truer_times;      /* with --itrace=T */
	const char *thread_remedy; /* for instructions whose thread is not certain */
	const struct info_term *options[INFO_OPTIONS_MAX]; /* those that are on */
	size_t option_count;
	uint64_t lost_records, lost_samples; /* that the kernel dropped */
};

/* Decodes the whole trace. The result is valid until the next call to the decoder. */
struct info info_gather(const struct session *);
void info_free(struct info *);

const char *info_protocol_name(enum trace_protocol);

/* One object, with every list whole. */
void info_json(const struct info *, struct text *);

#endif
