/* Writes pages in the order of their numbers, which count from 0, whichever threads made them. */
#ifndef OUTPUT_SCRIPT_PAGE_WRITER_H
#define OUTPUT_SCRIPT_PAGE_WRITER_H

#include "base/text.h"

struct page_writer;

/* No page may be begun until the one that many before it, and all earlier ones, have been ended. */
struct page_writer *page_writer_new(int fd, const char *name, size_t pages, unsigned threads);

/* False if a write failed. */
bool page_writer_close(struct page_writer *, struct error *);

/* Thread-safe. Nothing more is written then. */
bool page_writer_has_failed(const struct page_writer *);

/* Writes a part of a page, once its turn has come. Empties the text. */
void page_writer_add(struct page_writer *, uint64_t page, struct text *);

/* The same for its last part, but this seldom waits: it may swap the text for an empty one. */
void page_writer_end(struct page_writer *, uint64_t page, unsigned thread, struct text *);

#endif
