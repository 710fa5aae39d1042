/* The shells' tables of commands and options. */
#include "doc_generator.h"

#include "cli/version.h"

enum value_kind {
	VALUE_OTHER,
	VALUE_FILE,
	VALUE_FOLDER,
	VALUE_CHOICE,
};

/* By the first word of the value's name in the help. */
static const struct {
	const char *word;
	enum value_kind kind;
} named_kinds[] = {
    {"FILE", VALUE_FILE}, {"ELF", VALUE_FILE},     {"BINARY", VALUE_FILE},
    {"PATH", VALUE_FILE}, {"PROFILE", VALUE_FILE}, {"DIR", VALUE_FOLDER},
};

struct described {
	const struct option_row *row;
	enum value_kind kind;
	const char *choices; /* separated by spaces */
};

/* An option that takes one of some names lists them when it refuses another. */
static void ask_for_choices(const struct command *command, const struct option_row *row,
			    size_t offset, struct text *choices)
{
	static const char lead[] = "one of ";
	char *settings = memory_zeroed(1, command->settings_size);
	char nonsense[] = "?";
	struct error err;
	const char *list = NULL;
	if (!row->set(settings + offset + row->offset, nonsense, &err))
		list = strstr(err.message, lead);
	for (const char *at = list ? list + strlen(lead) : ""; *at; at++)
		if (*at != ',')
			text_char(choices, *at);
	free(settings);
}

static enum value_kind kind_by_name(const char *value)
{
	for (size_t i = 0; i < COUNT_OF(named_kinds); i++)
		if (!strncmp(value, named_kinds[i].word, strlen(named_kinds[i].word)))
			return named_kinds[i].kind;
	return VALUE_OTHER;
}

static void add_options(struct text *out, const struct command *command,
			void (*add)(struct text *, struct described))
{
	for (const struct option_use *use = command->options; use->group; use++) {
		for (size_t i = 0; i < use->group->count; i++) {
			const struct option_row *row = &use->group->rows[i];
			enum value_kind kind = row->value ? kind_by_name(row->value) : VALUE_OTHER;
			struct text choices = {0};
			if (row->value && kind == VALUE_OTHER)
				ask_for_choices(command, row, use->offset, &choices);
			if (choices.size)
				kind = VALUE_CHOICE;
			add(out, (struct described){row, kind, text_terminated(&choices)});
			text_free(&choices);
		}
	}
	add(out, (struct described){.row = &option_help, .choices = ""});
}

static void add_bash_option(struct text *out, struct described option)
{
	static const char *const actions[] = {
	    [VALUE_OTHER] = "", [VALUE_FILE] = "FILE", [VALUE_FOLDER] = "DIR", [VALUE_CHOICE] = ""};
	const struct option_row *row = option.row;
	const char *takes = option_value_is_optional(row) ? "?" : row->value ? "=" : "";
	text_printf(out, "\t\t\t[--%s]='%s%s%s'", row->name, takes, actions[option.kind],
		    option.choices);
	if (row->letter)
		text_printf(out, " [-%c]='%s%s%s'", row->letter, takes, actions[option.kind],
			    option.choices);
	text_char(out, '\n');
}

void describe_bash(struct text *out)
{
	const struct command *const *command;
	text_string(out, "\tcommands='");
	for (command = command_table; *command; command++)
		text_printf(out, "%s ", (*command)->name);
	text_string(out, "'\n\tcase $1 in\n");

	/* Backwards, since the first command is also the pattern that matches anything. */
	while (command != command_table) {
		command--;
		text_printf(out, "\t%s)\n\t\toptions=(\n",
			    command == command_table ? "*" : (*command)->name);
		add_options(out, *command, add_bash_option);
		text_string(out, "\t\t) ;;\n");
	}
	text_string(out, "\tesac\n");
}

/* For the inside of single quotes, with a backslash before each special character. */
static void add_quoted(struct text *out, const char *words, const char *special)
{
	for (; *words; words++) {
		if (*words == '\'')
			text_string(out, "'\\'");
		else if (strchr(special, *words))
			text_char(out, '\\');
		text_char(out, *words);
	}
}

static void add_zsh_spelling(struct text *out, struct described option, bool by_letter)
{
	static const char *const actions[] = {
	    [VALUE_OTHER] = " ", [VALUE_FILE] = "_files", [VALUE_FOLDER] = "_files -/"};
	const struct option_row *row = option.row;
	bool optional = option_value_is_optional(row);
	if (by_letter)
		text_printf(out, "\t\t'*-%c%s[", row->letter,
			    optional     ? "-"
			    : row->value ? "+"
					 : "");
	else
		text_printf(out, "\t\t'*--%s%s[", row->name,
			    optional     ? "=-"
			    : row->value ? "="
					 : "");
	add_quoted(out, row->help, "[]\\");
	text_char(out, ']');
	if (row->value) {
		text_string(out, optional ? "::" : ":");
		add_quoted(out, row->value, ":");
		if (option.kind == VALUE_CHOICE)
			text_printf(out, ":(%s)", option.choices);
		else
			text_printf(out, ":%s", actions[option.kind]);
	}
	text_string(out, "'\n");
}

static void add_zsh_option(struct text *out, struct described option)
{
	add_zsh_spelling(out, option, false);
	if (option.row->letter)
		add_zsh_spelling(out, option, true);
}

void describe_zsh(struct text *out)
{
	const struct command *const *command;
	text_string(out, "commands=(\n");
	for (command = command_table; *command; command++) {
		text_printf(out, "\t'%s:", (*command)->name);
		add_quoted(out, (*command)->summary, "");
		text_string(out, "'\n");
	}
	text_string(out, ")\nversion='--version[" VERSION_HELP "]'\ncase $words[2] in\n");
	while (command != command_table) {
		command--;
		text_printf(out, "%s)\n\tspecs=(\n",
			    command == command_table ? "*" : (*command)->name);
		add_options(out, *command, add_zsh_option);
		text_string(out, "\t) ;;\n");
	}
	text_string(out, "esac\n");
}
