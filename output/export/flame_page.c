#include "output/export/flame_page.h"

#include "base/embed.h"

EMBED(flame_page_markup, "output/export/flame_page.html")
EMBED(flame_page_script, "output/export/flame_page.js")
extern const char flame_page_markup[];
extern const char flame_page_script[];

/* With no '<' in it, no name can end the element that holds the JSON. */
static void add_name(struct text *out, const char *name)
{
	struct text quoted = {0};
	text_json(&quoted, name);
	for (size_t i = 0; i < quoted.size; i++) {
		if (quoted.data[i] == '<')
			text_string(out, "\\u003c");
		else
			text_char(out, quoted.data[i]);
	}
	text_free(&quoted);
}

/* Names are numbered in order of use, so the page does not depend on the order of its inputs. */
static void add_data(const struct call_tree *tree, struct text *out)
{
	size_t count;
	uint32_t *order = call_tree_order(tree, &count);
	uint32_t *numbers = memory_zeroed(tree->names.list.count, sizeof *numbers), used = 0;
	struct text names = {0};
	text_string(out, "{\"frames\":[");
	for (size_t i = 0; i < count; i++) {
		const struct call_node *node = &tree->nodes.items[order[i]];
		if (!numbers[node->name]) {
			text_string(&names, used ? "," : "");
			add_name(&names, tree->names.list.items[node->name]);
			numbers[node->name] = ++used;
		}
		text_printf(out, "%s[%u,%u,%llu]", i ? "," : "", node->depth,
			    numbers[node->name] - 1, (unsigned long long)node->self);
	}
	text_printf(out, "],\n\"names\":[%s]%s}", text_terminated(&names),
		    tree->counts_cycles ? ",\"unit\":\"cycles\"" : "");
	text_free(&names);
	free(numbers);
	free(order);
}

void flame_page_add(const struct call_tree *tree, struct text *out)
{
	text_string(out, flame_page_markup);
	text_string(out, "<script id=\"profile\" type=\"application/json\">");
	add_data(tree, out);
	text_printf(out, "</script>\n<script>\n%s</script>\n", flame_page_script);
}
