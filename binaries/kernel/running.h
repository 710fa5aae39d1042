/* The kernel that this process runs on, which may be the traced one. */
#ifndef BINARIES_KERNEL_RUNNING_H
#define BINARIES_KERNEL_RUNNING_H

#include "base/build_id.h"
#include "base/cursor.h"

bool running_has_build_id(const struct build_id *);

/* As uname -r gives it. False for NULL. */
bool running_has_release(const char *release);

/* The vDSO of this process. Empty if it has none. */
struct bytes running_vdso(void);

#endif
