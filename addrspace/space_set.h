/* Builds spaces: add them and their mappings in any order, then index them all at once. */
#ifndef ADDRSPACE_SPACE_SET_H
#define ADDRSPACE_SPACE_SET_H

#include "addrspace/space_parts.h"
#include "base/error.h"

/* The parent may be NULL. A parent's forks are added in order of time. */
struct space *space_set_add(struct space_set *, int pid, uint64_t since, struct space *parent);

/* An empty mapping is dropped. So is one past the limit, and space_set_index then fails. */
void space_set_map(struct space *, struct mapping);

static inline bool space_set_is_full(const struct space_set *set)
{
	return set->mapping_count > set->mapping_limit;
}

/* Makes the spaces ready for lookups. After more is added, it must be called again. */
bool space_set_index(struct space_set *, struct error *);

void space_set_free(struct space_set *);

/* The end of that many bytes, or of the addresses if that comes first. */
static inline uint64_t space_end_of(uint64_t start, uint64_t size)
{
	return start + MIN(size, UINT64_MAX - start);
}

#endif
