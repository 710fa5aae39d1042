#include "output/calls/code_place.h"

#include "output/json_member.h"

static const struct symbol *symbol_of(struct code_place place)
{
	return place.at.image ? image_symbol(place.at.image, place.at.offset - place.is_return)
			      : NULL;
}

static bool line_of(struct code_place place, struct source_line *line)
{
	if (place.line) {
		*line = *place.line;
		return line->path && line->number;
	}
	return place.at.image &&
	       image_source_line(place.at.image, place.at.offset - place.is_return, line) &&
	       line->number;
}

void code_place_text(struct code_place place, struct text *out)
{
	const struct symbol *symbol = symbol_of(place);
	struct location at = place.at;
	if (symbol)
		text_name(out, image_symbol_name(at.image, symbol));
	else if (at.image)
		text_name(out, basename(image_name(at.image)));
	text_string(out, at.image ? "+0x" : "0x");
	text_hex(out,
		 symbol     ? at.offset - symbol->offset
		 : at.image ? image_elf_address(at.image, at.offset)
			    : at.address,
		 0);
	code_place_line_text(place, out);
}

void code_place_line_text(struct code_place place, struct text *out)
{
	struct source_line line;
	if (!line_of(place, &line))
		return;
	text_string(out, " at ");
	text_name(out, basename(line.path));
	text_printf(out, ":%u", line.number);
}

void code_place_json(struct code_place place, struct text *out)
{
	const struct symbol *symbol = symbol_of(place);
	struct location at = place.at;
	text_string(out, "\"binary\":");
	if (at.image)
		text_json(out, image_name(at.image));
	else
		text_string(out, "null");
	json_member_address(out, "address", at.address);
	json_member_string(out, "symbol", symbol ? image_symbol_name(at.image, symbol) : NULL);
	json_member_number_if(out, "offset", symbol, symbol ? at.offset - symbol->offset : 0);
	struct source_line line = {0};
	bool has_line = line_of(place, &line);
	json_member_string(out, "file", has_line ? line.path : NULL);
	json_member_number_if(out, "line", has_line, line.number);
}

void code_place_json_site(const struct range *from, struct text *out)
{
	if (!from->block) {
		json_member_null(out, "site");
		return;
	}
	json_member_key(out, "site");
	text_char(out, '{');
	code_place_json((struct code_place){.at = range_last(from)}, out);
	text_char(out, '}');
}
