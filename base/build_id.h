#ifndef BASE_BUILD_ID_H
#define BASE_BUILD_ID_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
	BUILD_ID_MAX = 20
};

struct build_id {
	uint8_t bytes[BUILD_ID_MAX]; /* zero past size */
	uint8_t size;                /* 0 if there is none */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

/* Sizes are not compared: recorders pad short build-ids with zeros. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

static inline struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text text = {{0}};
	for (size_t i = 0; i < id->size; i++) {
		text.hex[2 * i] = "0123456789abcdef"[id->bytes[i] >> 4];
		text.hex[2 * i + 1] = "0123456789abcdef"[id->bytes[i] & 15];
	}
	return text;
}

#endif
