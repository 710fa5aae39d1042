#include "cli/option.h"

#include <getopt.h>
#include <limits.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"
#include "cli/abbreviations.h"

const struct option_row option_help = {"help", 'h', NULL, "show this help", option_set_true, 0};

struct binding {
	const struct option_row *row;
	void *target;
	int code; /* what getopt_long returns for it */
};

/* A command's options, in the forms that getopt_long wants. */
struct parser {
	const char *command;
	VEC(struct binding) bindings;
	VEC(struct option) names;
	struct text letters;
	struct arena abbreviations;
};

enum {
	OPERAND = 1,
	VALUE_MISSING = ':',
};

static void add_row(struct parser *parser, const struct option_row *row, void *base)
{
	int code = row->letter ? row->letter : UCHAR_MAX + 1 + (int)parser->bindings.count;
	int argument = row->value ? required_argument : no_argument;
	if (option_value_is_optional(row))
		argument = optional_argument;
	vec_push(&parser->bindings, (struct binding){row, (char *)base + row->offset, code});
	vec_push(&parser->names, (struct option){row->name, argument, NULL, code});
	if (row->letter) {
		text_char(&parser->letters, row->letter);
		text_repeat(&parser->letters, ':', (size_t)argument);
	}
}

static const struct binding *find(const struct parser *parser, int code)
{
	vec_each (binding, &parser->bindings)
		if (binding->code == code)
			return binding;
	return NULL;
}

static bool explain_refusal(const struct parser *parser, int code, const char *argument,
			    struct error *err)
{
	const struct binding *known = find(parser, optopt);
	if (known && code == VALUE_MISSING)
		return fail(err, "--%s needs a value: %s", known->row->name, known->row->value);
	if (known)
		return fail(err, "--%s takes no value", known->row->name);
	if (optopt)
		return fail(err, "the option -%c is not supported: see --help", optopt);

	int length = (int)strcspn(argument, "=");
	if (!strncmp(argument, "--dl", strlen("--dl")))
		return fail(err,
			    "the option %.*s is not supported: read the samples in C with "
			    "libetmdecode (man libetmdecode), or in Python with -s",
			    length, argument);
	vec_each (binding, &parser->bindings)
		if (!strncmp(binding->row->name, argument + 2, (size_t)length - 2))
			return fail(err, "%.*s may mean several options: spell it out", length,
				    argument);
	return fail(err, "the option %.*s is not supported: see --help", length, argument);
}

/* If the argument abbreviates an option of the first release, makes it a name of that option. */
static bool add_abbreviation(struct parser *parser, const char *argument)
{
	size_t length = strcspn(argument, "="), count = parser->names.count;
	struct text name = {0};
	if (length > 2 && abbreviations_expand(parser->command, argument + 2, length - 2, &name)) {
		for (size_t i = 0; i + 1 < count; i++) {
			struct option option = parser->names.items[i];
			if (strcmp(option.name, text_terminated(&name)) != 0)
				continue;
			option.name =
			    arena_string(&parser->abbreviations, argument + 2, length - 2);
			*vec_last(&parser->names) = option;
			vec_push(&parser->names, (struct option){0});
		}
	}
	text_free(&name);
	return parser->names.count > count;
}

/* An optional value needs its "=": after a blank it would be taken for an input. */
static bool check_next_word(const struct option_row *row, const char *word, struct error *err)
{
	return !option_value_is_optional(row) || !word || *word == '-' || !access(word, F_OK) ||
	       fail(err, "there is no file %s: if it is a value, write --%s=%s", word, row->name,
		    word);
}

static bool takes_rest(const struct option_row *row)
{
	return row->value && strstr(row->value, OPTION_REST);
}

static bool read_arguments(struct parser *parser, int argc, char **argv, struct operands *operands,
			   const bool *help, struct error *err)
{
	const char *letters = text_terminated(&parser->letters);
	*operands = (struct operands){.items = argv + 1};
	bool passes_rest = false;
	for (int code; !*help && (code = getopt_long(argc, argv, letters, parser->names.items,
						     NULL)) != -1;) {
		const struct binding *binding = find(parser, code);
		passes_rest |= binding && takes_rest(binding->row);
		if (code == OPERAND && passes_rest) {
			optind--;
			break;
		}
		if (code == OPERAND)
			operands->items[operands->count++] = optarg;
		else if (!binding && !optopt && add_abbreviation(parser, argv[optind - 1]))
			optind--;
		else if (!binding)
			return explain_refusal(parser, code, argv[optind - 1], err);
		else if ((!optarg && !check_next_word(binding->row, argv[optind], err)) ||
			 !option_apply(binding->row, binding->target, optarg, err))
			return false;
	}
	operands->rest = argv + (passes_rest ? optind : argc);
	while (!passes_rest && optind < argc)
		operands->items[operands->count++] = argv[optind++];
	return true;
}

bool option_parse(const char *command, const struct option_use *uses, void *settings, int argc,
		  char **argv, struct operands *operands, bool *help, struct error *err)
{
	struct parser parser = {.command = command};
	*help = false;
	text_string(&parser.letters, "-:"); /* operands in order, and no messages of getopt's */
	for (; uses->group; uses++)
		for (size_t i = 0; i < uses->group->count; i++)
			add_row(&parser, &uses->group->rows[i], (char *)settings + uses->offset);
	add_row(&parser, &option_help, help);
	vec_push(&parser.names, (struct option){0});

	bool parsed = read_arguments(&parser, argc, argv, operands, help, err);
	vec_free(&parser.bindings);
	vec_free(&parser.names);
	text_free(&parser.letters);
	arena_free(&parser.abbreviations);
	return parsed;
}
