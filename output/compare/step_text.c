#include "output/compare/step_text.h"

#include <inttypes.h>

#include "base/number.h"

#define BRANCH_ARROW " => "
#define GAP_ARROW " ~> "
#define START "start at "

static void add_offset(uint64_t offset, struct text *out)
{
	if (offset == EXECUTION_ABSENT)
		return;
	text_string(out, "+0x");
	text_hex(out, offset, 0);
}

static void add_place(const struct place *place, bool addressed, struct text *out)
{
	addressed |= place->symbol_offset == EXECUTION_ABSENT &&
		     place->binary_offset == EXECUTION_ABSENT &&
		     place->address != EXECUTION_ABSENT &&
		     !(place->binary && !strcmp(place->binary, EXECUTION_UNKNOWN));
	if (addressed)
		text_hex(out, place->address, 0);
	if (addressed && place->symbol)
		text_char(out, ' ');
	if (place->symbol)
		text_name(out, place->symbol);
	add_offset(place->symbol_offset, out);
	if (!place->binary)
		return;
	text_string(out, " (");
	text_name(out, place->binary);
	if (place->symbol_offset == EXECUTION_ABSENT)
		add_offset(place->binary_offset, out);
	text_char(out, ')');
}

void step_text_add(const struct execution *execution, struct visit visit, struct text *out)
{
	const struct step *step = &execution->steps.items[visit.step];
	if (visit.cpu >= 0)
		text_printf(out, "[%03d] ", visit.cpu);
	if (visit.time)
		text_printf(out, "%" PRIu64 ".%09" PRIu64 ": ", visit.time / NANOSECONDS,
			    visit.time % NANOSECONDS);
	if (step->kind == STEP_START)
		text_string(out, START);
	else
		add_place(&step->from, execution->exact, out);
	if (step->kind == STEP_BRANCH || step->kind == STEP_GAP)
		text_string(out, step->kind == STEP_GAP ? GAP_ARROW : BRANCH_ARROW);
	if (step->kind != STEP_INSTRUCTION)
		add_place(&step->to, execution->exact, out);
}

/* Takes a final +0xN off the words. */
static uint64_t cut_offset(char *words)
{
	char *plus = strrchr(words, '+');
	uint64_t offset;
	if (!plus || strncmp(plus, "+0x", 3) != 0 || !number_parse(plus + 1, 16, &offset))
		return EXECUTION_ABSENT;
	*plus = '\0';
	return offset;
}

static bool ends_in(const char *words, const char *end, const char *tail)
{
	size_t length = strlen(tail);
	return (size_t)(end - words) >= length && !strncmp(end - length, tail, length);
}

static bool follows_symbol(const char *words, const char *blank)
{
	const char *digits = blank;
	while (digits > words && strchr("0123456789abcdef", digits[-1]))
		digits--;
	return ends_in(words, digits, "+0x") || ends_in(words, blank, EXECUTION_UNKNOWN);
}

static bool closes_place(const char *at)
{
	static const char arrow[] = ")" BRANCH_ARROW;
	return !strcmp(at, ")") || !strncmp(at, arrow, strlen(arrow));
}

/* After a name, a path that is not absolute must be one word with a dot or a slash. */
static bool holds_path(const char *inside)
{
	size_t length = strcspn(inside, " ()");
	return *inside == '/' || *inside == '[' ||
	       (closes_place(inside + length) && strcspn(inside, "./") < length);
}

/* The blank before the first binary. A name may hold " (" too, but not after an offset. */
static char *find_binary(char *words)
{
	for (char *at = words; (at = strstr(at, " (")); at++)
		if (follows_symbol(words, at) || holds_path(at + 2) ||
		    (at == words && closes_place(at + strcspn(at, ")"))))
			return at;
	return NULL;
}

/* A name may hold an arrow too, so where there are binaries it must follow the first. */
static char *find_arrow(char *words, bool addressed, const char *arrow)
{
	char *binary = find_binary(words + (addressed ? strspn(words, "0123456789abcdef") : 0));
	char *at = strstr(binary ? binary : words, arrow);
	while (binary && at && at[-1] != ')')
		at = strstr(at + 1, arrow);
	return at;
}

static bool parse_place(struct execution *execution, char *words, bool addressed,
			struct place *place)
{
	words += strspn(words, " ");
	size_t length = strlen(words);
	while (length && words[length - 1] == ' ')
		words[--length] = '\0';
	char *last = words + length - (length > 0);
	if (addressed &&
	    (!number_read((const char **)&words, 16, &place->address) || (*words && *words != ' ')))
		return false;
	char *binary = *last == ')' ? find_binary(words) : NULL;
	if (binary) {
		*binary = *last = '\0';
		place->binary_offset = cut_offset(binary + 2);
		place->binary = execution_base_name(execution, binary + 2, strlen(binary + 2));
	}
	words += strspn(words, " ");
	place->symbol_offset = cut_offset(words);
	place->symbol = *words ? execution_name(execution, words, strlen(words)) : NULL;
	return addressed || (place->symbol && place->binary);
}

bool step_text_parse(struct execution *execution, char *words, bool addressed, struct step *step)
{
	*step = (struct step){PLACE_NONE, PLACE_NONE, STEP_INSTRUCTION};
	char *branch = find_arrow(words, addressed, BRANCH_ARROW), *to = NULL;
	char *arrow = branch ? branch : find_arrow(words, addressed, GAP_ARROW);
	if (arrow) {
		step->kind = branch ? STEP_BRANCH : STEP_GAP;
		*arrow = '\0';
		to = arrow + strlen(BRANCH_ARROW);
	} else if (!strncmp(words, START, strlen(START))) {
		step->kind = STEP_START;
		to = words + strlen(START);
	}
	return (step->kind == STEP_START ||
		parse_place(execution, words, addressed, &step->from)) &&
	       (!to || parse_place(execution, to, addressed, &step->to));
}

bool step_text_parse_moment(struct execution *execution, const char *word, struct visit *visit)
{
	uint64_t whole, fraction;
	bool cpu = *word == '[';
	word += cpu;
	if (cpu && !strncmp(word, "-01]", 4))
		return true;
	if (!number_read(&word, 10, &whole) || *word++ != (cpu ? ']' : '.'))
		return false;
	if (cpu) {
		visit->cpu = (int32_t)(whole & INT32_MAX);
		return true;
	}
	const char *digits = word;
	if (!number_read(&word, 10, &fraction) || *word != ':')
		return false;
	bool coarse = word - digits == 6;
	execution->coarse_time |= coarse;
	visit->time = whole * NANOSECONDS + fraction * (coarse ? 1000 : 1);
	return true;
}
