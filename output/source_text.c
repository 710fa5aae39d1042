#include "output/source_text.h"

#include "base/memory.h"
#include "output/json_member.h"

void source_text_add_json_line(struct source_line line, struct text *out)
{
	json_member_string(out, "file", line.path);
	if (line.path)
		json_member_number(out, "line", line.number);
	else
		json_member_null(out, "line");
}

void source_text_add(const char *line, struct text *out)
{
	char *copy = memory_string(line), *rest = copy;
	for (const char *part; (part = strsep(&rest, "\t"));) {
		text_name(out, part);
		text_string(out, rest ? "\t" : "");
	}
	free(copy);
}
