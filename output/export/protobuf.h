/* Writes protobuf's wire format: numbers, strings and messages within messages. */
#ifndef OUTPUT_EXPORT_PROTOBUF_H
#define OUTPUT_EXPORT_PROTOBUF_H

#include "base/text.h"

void protobuf_number(struct text *, unsigned field, uint64_t value);
void protobuf_string(struct text *, unsigned field, const char *);

/* The fields in between are the message's. Give the one's result to the other. */
size_t protobuf_begin(struct text *, unsigned field);
void protobuf_end(struct text *, size_t start);

#endif
