#include "output/compare/step_escape.h"

#include "base/number.h"

static void escape(const char *name, struct text *out)
{
	if (!*name)
		text_string(out, "\\x00");
	for (; *name; name++)
		if (strchr(" #()+\\", *name))
			text_printf(out, "\\x%02x", *name);
		else
			text_char(out, *name);
}

static void unescape(const char *name, struct text *out)
{
	while (*name)
		text_char(out, number_read_escaped(&name));
}

static void respell(struct execution *execution, struct step *step,
		    void (*spell)(const char *, struct text *))
{
	const char **names[] = {&step->from.symbol, &step->from.binary, &step->to.symbol,
				&step->to.binary};
	struct text text = {0};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (!*names[i])
			continue;
		text.size = 0;
		spell(*names[i], &text);
		const char *spelled = text_terminated(&text);
		*names[i] = execution_name(execution, spelled, strlen(spelled));
	}
	text_free(&text);
}

void step_escape(struct execution *execution, struct step *step)
{
	respell(execution, step, escape);
}

void step_unescape(struct execution *execution, struct step *step)
{
	respell(execution, step, unescape);
}
