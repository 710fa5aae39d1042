/* A flame graph as one HTML page: flame_page.html, the tree as JSON, and flame_page.js. */
#ifndef OUTPUT_EXPORT_FLAME_PAGE_H
#define OUTPUT_EXPORT_FLAME_PAGE_H

#include "analysis/stacks/tree.h"
#include "base/text.h"

void flame_page_add(const struct call_tree *, struct text *);

#endif
