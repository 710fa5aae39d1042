/* Members of a JSON object that already has one, so that each starts with a comma. */
#ifndef OUTPUT_JSON_MEMBER_H
#define OUTPUT_JSON_MEMBER_H

#include "base/text.h"

/* The caller adds the value. */
static inline void json_member_key(struct text *out, const char *key)
{
	text_string(out, ",\"");
	text_string(out, key);
	text_string(out, "\":");
}

static inline void json_member_null(struct text *out, const char *key)
{
	json_member_key(out, key);
	text_string(out, "null");
}

/* NULL gives null. */
static inline void json_member_string(struct text *out, const char *key, const char *value)
{
	json_member_key(out, key);
	if (value)
		text_json(out, value);
	else
		text_string(out, "null");
}

static inline void json_member_number(struct text *out, const char *key, uint64_t value)
{
	json_member_key(out, key);
	text_decimal(out, value, 0);
}

/* Null if it is not known. */
static inline void json_member_number_if(struct text *out, const char *key, bool known,
					 uint64_t value)
{
	if (known)
		json_member_number(out, key, value);
	else
		json_member_null(out, key);
}

/* A pid, tid or CPU. A negative one is unknown, and gives null. */
static inline void json_member_id(struct text *out, const char *key, int id)
{
	json_member_number_if(out, key, id >= 0, (uint64_t)id);
}

static inline void json_member_boolean(struct text *out, const char *key, bool value)
{
	json_member_key(out, key);
	text_string(out, value ? "true" : "false");
}

/* As a string, since many readers hold a number in 53 bits. */
static inline void json_member_address(struct text *out, const char *key, uint64_t address)
{
	json_member_key(out, key);
	text_string(out, "\"0x");
	text_hex(out, address, 0);
	text_char(out, '"');
}

static inline void json_member_begin_list(struct text *out, const char *key)
{
	json_member_key(out, key);
	text_char(out, '[');
}

/* Starts an object in a list, up to the value of its first member. */
static inline void json_member_begin_item(struct text *out, const char *key)
{
	text_printf(out, "%s\n {\"%s\":", out->data[out->size - 1] == '[' ? "" : ",", key);
}

#endif
