/* The cores of an Arm snapshot, as threads whose mappings are dumps and the user's ELF files. */
#ifndef ADDRSPACE_CORE_MEMORY_H
#define ADDRSPACE_CORE_MEMORY_H

#include "addrspace/tasks.h"
#include "binaries/image_set.h"
#include "perfio/snapshot/snapshot.h"

/* The cores' threads must exist. Fails if an ELF file cannot be used, or there is no snapshot. */
bool core_memory_map(const struct snapshot *, struct tasks *, struct image_set *, struct error *);

#endif
