#include "output/json_reader.h"

bool json_reader_open(struct json_reader *reader, struct error *err)
{
	static const char *const names[] = {JSON_FUNCTIONS(LIBRARY_NAME) NULL};
	reader->root = NULL;
	return library_load(LIBRARY_SONAME("json-c", 5), names, &reader->library, err);
}

void json_reader_close(struct json_reader *reader)
{
	if (reader->root)
		reader->library.json_object_put(reader->root);
	reader->root = NULL;
}

void json_reader_parse(struct json_reader *reader, const char *text)
{
	json_reader_close(reader);
	reader->root = reader->library.json_tokener_parse(text);
}

bool json_reader_has(const struct json_reader *reader, struct json_object *object, const char *key)
{
	return reader->library.json_object_object_get_ex(object, key, NULL);
}

struct json_object *json_reader_member(const struct json_reader *reader, struct json_object *object,
				       const char *key, json_type type)
{
	struct json_object *value;
	return reader->library.json_object_object_get_ex(object, key, &value) &&
		       reader->library.json_object_is_type(value, type)
		   ? value
		   : NULL;
}

const char *json_reader_string(const struct json_reader *reader, struct json_object *object,
			       const char *key)
{
	return reader->library.json_object_get_string(
	    json_reader_member(reader, object, key, json_type_string));
}

bool json_reader_number(const struct json_reader *reader, struct json_object *object,
			const char *key, uint64_t *number)
{
	struct json_object *value = json_reader_member(reader, object, key, json_type_int);
	if (value)
		*number = reader->library.json_object_get_uint64(value);
	return value;
}

bool json_reader_is_true(const struct json_reader *reader, struct json_object *object,
			 const char *key)
{
	return reader->library.json_object_get_uint64(
	    json_reader_member(reader, object, key, json_type_boolean));
}
