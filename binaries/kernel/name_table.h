/* A table whose keys are names. It keeps only their hashes and lengths. */
#ifndef BINARIES_KERNEL_NAME_TABLE_H
#define BINARIES_KERNEL_NAME_TABLE_H

#include <string.h>

#include "base/table.h"

static inline struct table_entry *name_table_insert(struct table *table, const char *name)
{
	return table_insert(table, table_hash(name, strlen(name)), strlen(name));
}

static inline const struct table_entry *name_table_find(const struct table *table, const char *name)
{
	return table_find(table, table_hash(name, strlen(name)), strlen(name));
}

#endif
