#include "api/arguments.h"

/* If the word names the row: what follows the name. Abbreviations would not stay unambiguous. */
static const char *after_name(const struct option_row *row, const char *word)
{
	size_t length = strlen(row->name);
	if (!strncmp(word, "--", 2) && !strncmp(word + 2, row->name, length))
		return !word[2 + length] || word[2 + length] == '=' ? word + 2 + length : NULL;
	return row->letter && word[0] == '-' && word[1] == row->letter ? word + 2 : NULL;
}

static const struct option_row *find_row(const char *word, const char **rest)
{
	static const struct option_group *const groups[] = {
	    &session_options_input, &session_options_itrace, &session_options_decoding,
	    &session_options_filters};
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		for (size_t j = 0; j < groups[i]->count; j++)
			if ((*rest = after_name(&groups[i]->rows[j], word)))
				return &groups[i]->rows[j];
	return NULL;
}

bool arguments_parse(const char *const *arguments, struct session_options *options,
		     struct arena *copies, struct error *err)
{
	while (*arguments) {
		const char *word = *arguments++, *rest;
		const struct option_row *row = find_row(word, &rest);
		if (!row)
			return fail(err,
				    "%s is unknown, or only chooses what the command prints: "
				    "spell options in full, as etmdecode script --help does",
				    word);
		const char *value = *rest ? rest + (word[1] == '-') : NULL;
		if (value && !row->value)
			return fail(err, "--%s takes no value", row->name);
		if (!value && row->value && !option_value_is_optional(row) &&
		    !(value = *arguments++))
			return fail(err, "--%s needs a value: %s", row->name, row->value);
		if (!option_apply(row, (char *)options + row->offset,
				  value ? arena_string(copies, value, strlen(value)) : NULL, err))
			return false;
	}
	return !options->input || fail(err, "--input does not apply: pass the path to etm_open");
}
