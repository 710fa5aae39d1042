/* Ini files as people save them: any line ending, a BOM, comments, any letter case, spaces. */
#ifndef PERFIO_SNAPSHOT_INI_H
#define PERFIO_SNAPSHOT_INI_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"

struct ini_entry {
	const char *key;   /* as written, but trimmed */
	const char *value; /* without its quotes or a comment behind it */
	unsigned line;
	const struct ini_entry *next;
};

struct ini_section {
	const char *file, *name;
	const struct ini_entry *entries; /* in file order; a key may repeat */
	const struct ini_section *next;
};

/*
 * Gives a section named "" that holds what comes before the first heading and leads to the others,
 * or NULL. All of it lives in the arena. The file's name is for messages.
 */
const struct ini_section *ini_parse(const char *file, struct bytes, struct arena *, struct error *);

/* The first with that name, in any letter case. If there is none, one that has no entries. */
struct ini_section ini_section(const struct ini_section *first, const char *name);

/* The first with that key and a value, or NULL. Keys match without a suffix: "TRCIDR0(0x078)". */
const struct ini_entry *ini_find(const struct ini_section *, const char *key);

/* NULL if there is none. With an error, that is a failure which names the file and the key. */
const char *ini_value(const struct ini_section *, const char *key);
const char *ini_required(const struct ini_section *, const char *key, struct error *);

/* Decimal, or hexadecimal after "0x". An absent key leaves the number as it was. */
bool ini_number(const struct ini_section *, const char *key, uint64_t *, struct error *);

/* Steps through a value that is a list with commas. NULL at its end. */
const char *ini_next_item(const char **list, struct arena *);

#endif
