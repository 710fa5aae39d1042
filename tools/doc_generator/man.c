/* The man page's commands. Options that several share are described once, after them. */
#include "doc_generator.h"

#include "cli/version.h"

/* groff would typeset these, and a command copied from the page would not run. */
static const char *const escapes[128] = {
    ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
    ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
};

static void add_words(struct text *out, const char *before, const char *words, const char *after)
{
	text_string(out, before);
	if (*words == '.')
		text_string(out, "\\&");
	for (const unsigned char *at = (const unsigned char *)words; *at; at++) {
		if (*at < COUNT_OF(escapes) && escapes[*at])
			text_string(out, escapes[*at]);
		else
			text_char(out, (char)*at);
	}
	text_string(out, after);
}

static void add_option(struct text *out, const struct option_row *row)
{
	text_string(out, ".TP\n");
	if (row->letter)
		text_printf(out, "\\fB\\-%c\\fR, ", row->letter);
	add_words(out, "\\fB\\-\\-", row->name, "\\fR");
	if (option_value_is_optional(row))
		add_words(out, "[=", row->value + 1, "");
	else if (row->value)
		add_words(out, " \\fI", row->value, "\\fR");
	add_words(out, "\n", row->help, "\n");
}

static void add_group(struct text *out, const struct option_group *group)
{
	for (size_t i = 0; i < group->count; i++)
		add_option(out, &group->rows[i]);
}

static bool takes(const struct command *command, const struct option_group *group)
{
	for (const struct option_use *use = command->options; use->group; use++)
		if (use->group == group)
			return true;
	return false;
}

/* The first command that takes the group, if enough do that it is not worth repeating. */
static const struct command *first_sharer(const struct option_group *group)
{
	const struct command *first = NULL;
	size_t count = 0;
	for (const struct command *const *command = command_table; *command; command++)
		if (takes(*command, group) && !count++)
			first = *command;
	return count > 2 ? first : NULL;
}

static void add_command(struct text *out, const struct command *command)
{
	add_words(out, ".SS ", command->name, "\n");
	add_words(out, "\\fB" PROGRAM_NAME " ", command->name, "\\fR [\\fIOPTION\\fR]... ");
	add_words(out, "", command->operands, "\n.PP\n");
	add_words(out, "", command->description, "\n");
	for (const struct option_use *use = command->options; use->group; use++)
		if (!first_sharer(use->group))
			add_group(out, use->group);
	for (const struct glossary *list = command->glossaries; list && list->title; list++) {
		const char *term, *meaning;
		add_words(out, ".PP\n", list->title, ":\n.RS\n.PD 0\n");
		for (size_t i = 0; list->entry(i, &term, &meaning); i++) {
			add_words(out, ".TP 16\n\\fB", term, "\\fR\n");
			add_words(out, "", meaning, "\n");
		}
		text_string(out, ".PD\n.RE\n");
	}
}

static void add_shared_group(struct text *out, const struct option_group *group)
{
	const char *separator = "For ";
	add_words(out, ".SS ", group->title, "\n");
	for (const struct command *const *command = command_table; *command; command++) {
		if (takes(*command, group)) {
			add_words(out, separator, (*command)->name, "");
			separator = ", ";
		}
	}
	text_string(out, ":\n");
	add_group(out, group);
}

static void add_examples(struct text *out, const struct command *command)
{
	for (const struct example *example = command->examples; example->purpose; example++) {
		add_words(out, ".TP\n", example->purpose, ":\n");
		add_words(out, "\\fB" PROGRAM_NAME " ", example->arguments, "\\fR\n");
	}
}

void describe_man(struct text *out)
{
	const struct command *const *command;
	text_printf(out, ".PP\nWith no command it runs \\fB%s\\fR.\n", command_table[0]->name);
	for (command = command_table; *command; command++) {
		add_words(out, ".TP 12\n\\fB", (*command)->name, "\\fR\n");
		add_words(out, "", (*command)->summary, "\n");
	}
	text_string(out, ".SH COMMANDS\nMost also take some of the common options below.\n");
	for (command = command_table; *command; command++)
		add_command(out, *command);

	text_string(out, ".SH COMMON OPTIONS\n");
	add_option(out, &option_help);
	add_option(out,
		   &(struct option_row){.name = "version", .letter = 'V', .help = VERSION_HELP});
	for (command = command_table; *command; command++)
		for (const struct option_use *use = (*command)->options; use->group; use++)
			if (first_sharer(use->group) == *command)
				add_shared_group(out, use->group);

	text_string(out, ".SH EXAMPLES\n");
	for (command = command_table; *command; command++)
		add_examples(out, *command);
}
