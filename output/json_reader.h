/* Reads JSON with json-c, which is loaded on first use. Unlike most, it keeps all 64 bits of a
 * number. */
#ifndef OUTPUT_JSON_READER_H
#define OUTPUT_JSON_READER_H

#include <json-c/json.h>

#include "base/library.h"

#define JSON_FUNCTIONS(each)                                                                       \
	each(json_tokener_parse) each(json_object_put) each(json_object_object_get_ex)             \
	    each(json_object_is_type) each(json_object_get_string) each(json_object_get_uint64)    \
		each(json_object_array_length) each(json_object_array_get_idx)

struct json_reader {
	struct {
		JSON_FUNCTIONS(LIBRARY_POINTER)
	} library;
	struct json_object *root; /* NULL if the last text was not JSON */
};

bool json_reader_open(struct json_reader *, struct error *);

/* Takes one that is zeroed too. */
void json_reader_close(struct json_reader *);

/* Frees the text before it, and all that came from that. */
void json_reader_parse(struct json_reader *, const char *text);

/* These take any value, or NULL, for the object. A member of another type counts as absent. */
bool json_reader_has(const struct json_reader *, struct json_object *, const char *key);
struct json_object *json_reader_member(const struct json_reader *, struct json_object *,
				       const char *key, json_type);
const char *json_reader_string(const struct json_reader *, struct json_object *, const char *key);
bool json_reader_number(const struct json_reader *, struct json_object *, const char *key,
			uint64_t *);
bool json_reader_is_true(const struct json_reader *, struct json_object *, const char *key);

#endif
