#include "base/spill.h"

#include <unistd.h>

static const char name[] = "a temporary file (in $TMPDIR, or else /tmp)";

bool spill_write(struct spill *spill, const void *data, size_t size, struct error *err)
{
	if (!spill->open) {
		spill->fd = file_temporary(err);
		spill->open = spill->fd >= 0;
	}
	spill->size += size;
	return spill->open && file_write(spill->fd, name, data, size, err);
}

bool spill_map(const struct spill *spill, struct bytes *contents, struct error *err)
{
	*contents = (struct bytes){0};
	return !spill->open || file_map_descriptor(spill->fd, name, contents, err);
}

void spill_close(struct spill *spill)
{
	if (spill->open)
		close(spill->fd);
	*spill = (struct spill){0};
}
