#include "base/option.h"

#include "base/number.h"
#include "base/text.h"

bool option_set_true(void *boolean, const char *value, struct error *err)
{
	(void)value, (void)err;
	*(bool *)boolean = true;
	return true;
}

bool option_set_false(void *boolean, const char *value, struct error *err)
{
	(void)value, (void)err;
	*(bool *)boolean = false;
	return true;
}

bool option_set_string(void *string, const char *value, struct error *err)
{
	(void)err;
	*(const char **)string = value;
	return true;
}

bool option_set_count(void *uint32, const char *value, struct error *err)
{
	uint64_t count;
	if (!number_parse(value, 10, &count) || !count || count > INT32_MAX)
		return fail(err, "write a whole number from 1 to %d", INT32_MAX);
	*(uint32_t *)uint32 = (uint32_t)count;
	return true;
}

int option_choose(const char *value, const char *const *names, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(value, names[i]))
			return (int)i;
	struct text list = {0};
	for (size_t i = 0; i < count; i++)
		text_printf(&list, "%s%s", i ? ", " : "", names[i]);
	error_set(err, "choose one of %s", text_terminated(&list));
	text_free(&list);
	return -1;
}

bool option_apply(const struct option_row *row, void *target, const char *value, struct error *err)
{
	struct error cause;
	return row->set(target, value, &cause) ||
	       fail(err, "--%s%s%s: %s", row->name, value ? "=" : "", value ? value : "",
		    cause.message);
}
