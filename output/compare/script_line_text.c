/* The fields are [comm] [pid/tid] [cpu] [time] [period] [event] [flags] address..., if chosen. */
#include "base/number.h"
#include "output/compare/script_line.h"
#include "output/compare/step_text.h"

enum {
	COMM_WIDTH = 16,
	ADDRESS_WIDTH = 17, /* with the blank before it */
	PERIOD_WIDTH = 11,
	HEAD_WORDS = 24,
};

struct word {
	char *gap, *start, *end; /* the gap is the blanks before it */
};

static struct word word_at(char *at)
{
	struct word word;
	word.gap = at;
	word.start = at + strspn(at, " ");
	for (word.end = word.start; *word.end && *word.end != ' ' && *word.end != '\t';)
		word.end++;
	return word;
}

static bool is_number(struct word word, int base, uint64_t *number)
{
	const char *at = word.start;
	return number_read(&at, base, number) && at == word.end;
}

static bool is_wide_address(struct word word)
{
	uint64_t address;
	return word.end - word.gap >= ADDRESS_WIDTH && is_number(word, 16, &address);
}

static bool holds(struct word word, const char *part)
{
	return memmem(word.start, (size_t)(word.end - word.start), part, strlen(part));
}

static bool parse_ids(struct word word, struct script_line *parsed)
{
	const char *at = word.start;
	int ids[2] = {-1, -1};
	for (int i = 0; i < 2; i++) {
		bool negative = *at == '-';
		uint64_t id;
		at += negative;
		if (!number_read(&at, 10, &id))
			return false;
		ids[0] = ids[1];
		ids[1] = negative ? -1 : (int)(id & INT32_MAX);
		if (i || *at != '/')
			break;
		at++;
	}
	if (at != word.end)
		return false;
	parsed->pid = ids[0];
	parsed->tid = ids[1];
	return true;
}

/* Backwards, because the name at the front may look like anything. */
static void parse_head(struct execution *execution, const struct word *words, size_t count,
		       struct script_line *parsed)
{
	uint64_t number;
	if (count && is_number(words[count - 1], 10, &number)) {
		struct word last = words[count - 1];
		bool follows_field = count > 1 && strchr(":]", words[count - 2].end[-1]);
		if (follows_field || last.end - last.gap >= PERIOD_WIDTH - (count == 1)) {
			parsed->period = number;
			count--;
		}
	}
	while (count && step_text_parse_moment(execution, words[count - 1].start, &parsed->visit))
		count--;
	if (count && parse_ids(words[count - 1], parsed))
		count--;
	if (count) {
		parsed->comm = words[0].start;
		parsed->comm_length = (size_t)(words[count - 1].end - words[0].start);
	}
}

static bool is_flag(struct word word)
{
	static const char names[] =
	    " call return jcc jmp int iret syscall sysret async hw tr strt end tx abrt ";
	size_t length = (size_t)(word.end - word.start);
	const char *found = memmem(names + 1, sizeof names - 2, word.start, length);
	return found && found[-1] == ' ' && found[length] == ' ';
}

/* Drops the fields that follow the addresses. */
static char *step_words(struct word address)
{
	static const char *const tails[] = {"\t", " insn: ", " ilen: ", " 0x"};
	struct word next = word_at(address.end);
	if (is_wide_address(next)) /* an instruction's addr comes before its ip */
		address = next;
	for (size_t i = 0; i < COUNT_OF(tails); i++) {
		char *tail = strstr(address.end, tails[i]);
		if (tail)
			*tail = '\0';
	}
	return address.start;
}

static enum line_verdict parse_after_event(struct word event, struct script_line *parsed)
{
	uint64_t number;
	struct word word = word_at(event.end);
	parsed->says_branch = holds(event, "branches");
	while (word.start < word.end && !is_number(word, 16, &number))
		word = word_at(word.end);
	parsed->step = step_words(word);
	return word.start < word.end ? LINE_SAMPLE : LINE_UNREADABLE;
}

enum line_verdict script_line_from_text(struct execution *execution, char *line,
					struct script_line *parsed)
{
	struct word words[HEAD_WORDS];
	bool other_event = false;
	if (!*line || *line == '#' || *line == '\t' || strstr(line, "PERF_RECORD_") ||
	    strstr(line, "instruction trace error") || strstr(line, "instruction trace address"))
		return LINE_OTHER;
	for (size_t count = 0; count < HEAD_WORDS; count++) {
		struct word word = words[count] = word_at(count ? words[count - 1].end : line);
		if (word.start == word.end)
			break;
		bool label = word.end[-1] == ':' && (*word.start < '0' || *word.start > '9');
		if (label && (holds(word, "branches:") || holds(word, "instructions:"))) {
			parse_head(execution, words, count, parsed);
			return parse_after_event(word, parsed);
		}
		other_event |= label && word.end - line > COMM_WIDTH;
		if (!is_wide_address(word))
			continue;
		if (other_event)
			break;
		while (count && words[count - 1].end - line != COMM_WIDTH &&
		       is_flag(words[count - 1]))
			count--;
		parse_head(execution, words, count, parsed);
		parsed->step = step_words(word);
		return LINE_SAMPLE;
	}
	return other_event ? LINE_OTHER : LINE_UNREADABLE;
}
