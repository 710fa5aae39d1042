#include "session/name_set.h"

#include <fnmatch.h>

#include "base/lines.h"
#include "base/number.h"

#define FILE_PREFIX "file://"

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool follows(const char *word, const char *at, const char *text)
{
	size_t length = strlen(text);
	return (size_t)(at - word) >= length && !memcmp(at - length, text, length);
}

/* As in operator*, operator->* and operator char*. */
static bool starts_starred_operator(const char *word, const char *at)
{
	static const char keyword[] = "operator";
	return (at == word || at[-1] == ':') && !strncmp(at, keyword, strlen(keyword)) &&
	       strspn(at + strlen(keyword), "*- ");
}

/* Names hold stars too: operators, f<char*>, and a JIT's JS:*f. */
static bool star_is_literal(const char *word, const char *star)
{
	int depth = 0;
	for (const char *at = word; at < star; at++) {
		if (starts_starred_operator(word, at))
			return true;
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
	}
	if (depth > 0)
		return !follows(word, star, "<") && !follows(word, star, ", ") &&
		       !follows(word, star, "::") && (star[-1] != '(' || follows(word, star, " ("));
	return follows(word, star, ":") && !follows(word, star, "::");
}

/* Gives whether it has a wildcard. Brackets are common in names, and so are no wildcard. */
static bool write_glob(const char *word, struct text *out)
{
	bool wild = false;
	for (const char *at = word; *at; at++) {
		if (!strncmp(at, "...", 3)) {
			text_char(out, '*');
			at += 2;
			wild = true;
		} else if (*at == '?' || (*at == '*' && !star_is_literal(word, at))) {
			text_char(out, *at);
			wild = true;
		} else {
			text_string(out, strchr("*[\\", *at) ? "\\" : "");
			text_char(out, *at);
		}
	}
	return wild;
}

static void add_reading(struct name_set *set, const char *word)
{
	struct text glob = {0};
	vec_push(&set->exact, word);
	if (write_glob(word, &glob))
		vec_push(&set->globs, arena_string(&set->strings, glob.data, glob.size));
	text_free(&glob);
}

static void add_word(struct name_set *set, const char *start, size_t length)
{
	const char *word = arena_string(&set->strings, start, length);
	vec_push(&set->words, word);
	add_reading(set, word);
	if (strstr(word, "\\x")) { /* as control characters are printed */
		char *plain = arena_string(&set->strings, word, length), *out = plain;
		for (const char *at = word; *at;)
			*out++ = number_read_escaped(&at);
		*out = '\0';
		add_reading(set, plain);
	}
}

void name_set_add(struct name_set *set, const char *word)
{
	add_word(set, word, strlen(word));
	vec_sort(&set->exact, compare_names);
}

static bool add_file(struct name_set *set, const char *path, struct error *err)
{
	struct lines lines;
	if (!lines_open_file(&lines, path, err))
		return false;
	vec_push(&set->files, path);
	for (const char *name; (name = lines_next_trimmed(&lines));)
		add_word(set, name, strlen(name));
	lines_close(&lines);
	return true;
}

/* A demangler puts a blank after each comma, but for that of operator,. */
static size_t word_length(const char *word)
{
	const char *end = strchrnul(word, ',');
	while (*end && (end[1] == ' ' || follows(word, end, "::operator")))
		end = strchrnul(end + 1, ',');
	return (size_t)(end - word);
}

bool name_set_add_list(struct name_set *set, const char *list, struct error *err)
{
	char *rest = arena_string(&set->strings, list, strlen(list));
	for (char *part; (part = strsep(&rest, ","));) {
		if (strncmp(part, FILE_PREFIX, strlen(FILE_PREFIX)) != 0)
			vec_push(&set->exact, part);
		else if (!add_file(set, part + strlen(FILE_PREFIX), err))
			return false;
	}
	vec_push(&set->exact, arena_string(&set->strings, list, strlen(list)));
	while (*(list += strspn(list, ","))) {
		size_t length = word_length(list);
		if (strncmp(list, FILE_PREFIX, strlen(FILE_PREFIX)) != 0)
			add_word(set, list, length);
		list += length;
	}
	vec_sort(&set->exact, compare_names);
	return true;
}

void name_set_free(struct name_set *set)
{
	vec_free(&set->words);
	vec_free(&set->exact);
	vec_free(&set->globs);
	vec_free(&set->files);
	arena_free(&set->strings);
}

bool name_set_holds(const struct name_set *set, const char *name)
{
	return *name && set->exact.count &&
	       bsearch((const void *)&name, (const void *)set->exact.items, set->exact.count,
		       sizeof name, compare_names);
}

static bool glob_fits(const struct name_set *set, const char *name, const char *needs)
{
	vec_each (glob, &set->globs)
		if (strstr(*glob, needs) && !fnmatch(*glob, name, 0))
			return true;
	return false;
}

/* So that *string* does not mean every function that takes one, a glob must show which it means. */
bool name_set_matches(const struct name_set *set, const struct function_names *names)
{
	return name_set_holds(set, names->shown) || name_set_holds(set, names->linkage) ||
	       name_set_holds(set, names->signature) || glob_fits(set, names->shown, "") ||
	       glob_fits(set, names->linkage, "_Z") || glob_fits(set, names->signature, "(");
}

bool name_set_matches_function(const struct name_set *set, struct image *image,
			       const struct symbol *symbol)
{
	if (symbol) {
		struct function_names names = image_function_names(image, symbol);
		return name_set_matches(set, &names);
	}
	const char *binary = image ? basename(image_name(image)) : "";
	size_t length = strlen(binary);
	vec_each (word, &set->words)
		if (**word == '[' &&
		    (!strcmp(*word, "[unknown]") || !strcmp(*word, binary) ||
		     (!strncmp(*word + 1, binary, length) && !strcmp(*word + 1 + length, "]"))))
			return true;
	return false;
}

bool name_set_matches_inlined(const struct name_set *set, const struct function_names *names)
{
	const char *const forms[] = {names->shown, names->signature};
	bool matches = name_set_matches(set, names);
	struct text marked = {0};
	for (size_t i = 0; !matches && i < COUNT_OF(forms); i++) {
		marked.size = 0;
		text_printf(&marked, "%s" INLINED_MARK, forms[i]);
		const char *name = text_terminated(&marked);
		matches = name_set_holds(set, name) || glob_fits(set, name, INLINED_MARK);
	}
	text_free(&marked);
	return matches;
}

const struct inlined_call *name_set_find_inlined(const struct name_set *set,
						 const struct inlined_call *call)
{
	while (call && !name_set_matches_inlined(set, &call->function->names))
		call = call->outer;
	return call;
}
