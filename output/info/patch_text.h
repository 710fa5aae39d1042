/* What `info` says about the patches that were inferred. Both add nothing if there are none. */
#ifndef OUTPUT_INFO_PATCH_TEXT_H
#define OUTPUT_INFO_PATCH_TEXT_H

#include "base/text.h"
#include "decoder/patch_summary.h"

/* Lines that go behind a label of that width. */
void patch_text(const struct patch_summary *, int label_width, struct text *);

/* A member of an object. */
void patch_text_json(const struct patch_summary *, struct text *);

#endif
