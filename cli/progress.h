/* Keeps an eye on a long run: shows how far it is, and ends it if nobody reads its output. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Zeroed is not started. */
struct progress {
	bool visible, drawn;
	bool watches_output;
	uint64_t due; /* milliseconds */
};

/* streams_output: lines go to standard output all along, and a terminal there shows progress. */
void progress_start(struct progress *, bool streams_output);

/* For decoder_options.progress, with the struct as its context. */
void progress_update(void *context, uint64_t done, uint64_t total);

/* Wipes the line, so that messages can follow. */
void progress_end(struct progress *);

#endif
