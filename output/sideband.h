/* What a side-band record says, for --show-mmap-events and its kin. Neither form ends the line. */
#ifndef OUTPUT_SIDEBAND_H
#define OUTPUT_SIDEBAND_H

#include "base/text.h"
#include "perfio/event.h"

/* As perf prints it: "PERF_RECORD_COMM exec: cc1:4242/4242". */
void sideband_add_text(const struct event *, struct text *);

/* The same without the record's name. */
void sideband_add_details(const struct event *, struct text *);

/* As members of an object: see json_member.h. */
void sideband_add_json(const struct event *, struct text *);

#endif
