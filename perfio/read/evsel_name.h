#ifndef PERFIO_READ_EVSEL_NAME_H
#define PERFIO_READ_EVSEL_NAME_H

#include "base/arena.h"
#include "perfio/event.h"

/* What perf calls an event that the file does not name, such as "cycles:u". */
const char *evsel_name(const struct evsel *, struct arena *);

#endif
