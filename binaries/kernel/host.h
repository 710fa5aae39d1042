/* The kernel that this process runs on, which may be the traced one. */
#ifndef BINARIES_KERNEL_HOST_H
#define BINARIES_KERNEL_HOST_H

#include "base/build_id.h"
#include "base/cursor.h"

bool host_has_kernel(const struct build_id *);

/* As uname -r gives it. False for NULL. */
bool host_has_release(const char *release);

/* The vDSO of this process. Empty if it has none. */
struct bytes host_vdso(void);

#endif
