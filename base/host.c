#include "base/host.h"

#include <stdlib.h>

static const struct host command;
static _Thread_local const struct host *current = &command;

const struct host *host_current(void)
{
	return current;
}

const struct host *host_enter(const struct host *host)
{
	const struct host *replaced = current;
	current = host;
	return replaced;
}

const char *host_variable(const char *name)
{
	return current->hides_environment ? NULL : getenv(name);
}
