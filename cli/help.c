#include "cli/help.h"

enum {
	PAGE_WIDTH = 80,
	MEANING_COLUMN = 28,
};

static size_t column(const struct text *out)
{
	const char *newline = out->size ? memrchr(out->data, '\n', out->size) : NULL;
	return newline ? (size_t)(out->data + out->size - newline - 1) : out->size;
}

/* Goes on from that column, on a new line if this one is past it, and ends the last line. */
static void add_wrapped(struct text *out, const char *words, size_t indent)
{
	if (column(out) && column(out) + 2 > indent)
		text_char(out, '\n');
	while (*words) {
		size_t length = strcspn(words, " ");
		if (column(out) > indent)
			text_char(out, column(out) + 1 + length > PAGE_WIDTH ? '\n' : ' ');
		if (column(out) < indent)
			text_repeat(out, ' ', indent - column(out));
		text_add(out, words, length);
		words += length + strspn(words + length, " ");
	}
	text_char(out, '\n');
}

static void add_term(struct text *out, const char *term, const char *meaning)
{
	text_printf(out, "  %s", term);
	add_wrapped(out, meaning, MEANING_COLUMN);
}

static void add_option(struct text *out, const struct option_row *row)
{
	if (row->letter)
		text_printf(out, "  -%c, --%s", row->letter, row->name);
	else
		text_printf(out, "      --%s", row->name);
	if (option_value_is_optional(row))
		text_printf(out, "[=%s", row->value + 1);
	else if (row->value)
		text_printf(out, " %s", row->value);
	add_wrapped(out, row->help, MEANING_COLUMN);
}

static void add_options(struct text *out, const struct option_use *use)
{
	for (const char *title = ""; use->group; use++) {
		if (strcmp(title, use->group->title) != 0)
			text_printf(out, "\n%s:\n", use->group->title);
		title = use->group->title;
		for (size_t i = 0; i < use->group->count; i++)
			add_option(out, &use->group->rows[i]);
	}
	text_char(out, '\n');
	add_option(out, &option_help);
}

static void add_details(struct text *out, const struct command *command)
{
	add_options(out, command->options);
	for (const struct glossary *list = command->glossaries; list && list->title; list++) {
		const char *term, *meaning;
		text_printf(out, "\n%s:\n", list->title);
		for (size_t i = 0; list->entry(i, &term, &meaning); i++)
			add_term(out, term, meaning);
	}
	text_string(out, "\nExamples:\n");
	for (const struct example *example = command->examples; example->purpose; example++)
		text_printf(out, "  # %s\n  " PROGRAM_NAME " %s\n", example->purpose,
			    example->arguments);
	text_char(out, '\n');
	add_wrapped(out,
		    "Exit status: 0 done, even with reported loss; 1 --strict met loss, or a "
		    "comparison found a difference; 2 bad usage, or input or output that cannot be "
		    "used.",
		    0);
}

enum status help_show_command(const struct command *command)
{
	struct text out = {0};
	text_printf(&out, "Usage: " PROGRAM_NAME " %s [OPTION]... %s\n\n", command->name,
		    command->operands);
	add_wrapped(&out, command->description, 0);
	add_details(&out, command);
	return message_output(&out);
}

enum status help_show_program(void)
{
	const struct command *usual = command_table[0];
	struct text out = {0};
	text_string(&out, "Usage: " PROGRAM_NAME " [COMMAND] [OPTION]... [FILE]\n"
			  "       " PROGRAM_NAME " COMMAND --help\n"
			  "       " PROGRAM_NAME " --version\n\n"
			  "Turns Arm CoreSight trace into the branches and instructions that ran.\n"
			  "\nCommands:\n");
	for (const struct command *const *command = command_table; *command; command++)
		add_term(&out, (*command)->name, (*command)->summary);
	text_printf(&out, "\nWith no command it runs %s, whose options follow.\n", usual->name);
	add_details(&out, usual);
	return message_output(&out);
}
