#include "output/info/patch_text.h"

#include "output/json_member.h"

enum {
	MOST_NAMES = 4
};

static const struct {
	const char *name, *words;
} causes[PATCH_SUMMARY_CAUSES] = {
    [PATCH_SUMMARY_CAPABILITIES] = {"capabilities", "CPU capabilities"},
    [PATCH_SUMMARY_STATIC_KEYS] = {"static_keys", "static keys"},
    [PATCH_SUMMARY_FTRACE_SITES] = {"ftrace_sites", "ftrace sites"},
};

void patch_text(const struct patch_summary *summary, int label_width, struct text *out)
{
	if (!summary || !summary->any)
		return;
	text_printf(out, "%-*sinferred from the trace, for the code that ran\n", label_width,
		    "Patches");
	for (size_t i = 0; i < PATCH_SUMMARY_CAUSES; i++) {
		struct patch_counts counts = summary->counts[i];
		if (!(counts.on + counts.off + counts.flipped + counts.undecided))
			continue;
		text_printf(out, "%*s%s: %u on, %u off", label_width, "", causes[i].words,
			    counts.on, counts.off);
		if (counts.flipped)
			text_printf(out, ", %u flipped", counts.flipped);
		if (counts.undecided)
			text_printf(out, ", %u undecided", counts.undecided);
		text_char(out, '\n');
	}
	for (size_t i = 0; i < MIN(summary->flipped.count, MOST_NAMES); i++) {
		text_printf(out, "%*s%s", i ? 0 : label_width, "", i ? ", " : "flipped: ");
		text_name(out, summary->flipped.items[i]);
	}
	if (summary->flipped.count)
		text_string(out, summary->flipped.count > MOST_NAMES ? ", ...\n" : "\n");
	if (summary->from_files)
		text_printf(out,
			    "%*swhere a patch changes no branch, the bytes may be the file's\n",
			    label_width, "");
}

void patch_text_json(const struct patch_summary *summary, struct text *out)
{
	if (!summary || !summary->any)
		return;
	json_member_key(out, "patches");
	text_printf(out, "{\"bytes_from_files\":%s", summary->from_files ? "true" : "false");
	for (size_t i = 0; i < PATCH_SUMMARY_CAUSES; i++) {
		struct patch_counts counts = summary->counts[i];
		json_member_key(out, causes[i].name);
		text_printf(out, "{\"on\":%u,\"off\":%u,\"flipped\":%u,\"undecided\":%u}",
			    counts.on, counts.off, counts.flipped, counts.undecided);
	}
	json_member_begin_list(out, "flipped");
	vec_each (name, &summary->flipped) {
		text_string(out, name == summary->flipped.items ? "" : ",");
		text_json(out, *name);
	}
	text_string(out, "]}");
}
