#include "decoder/loss.h"

void loss_add(struct loss *loss, const struct loss *more)
{
	loss->bytes += more->bytes;
	loss->count += more->count;
	if (more->address && (!loss->address || more->address < loss->address))
		loss->address = more->address;
}
