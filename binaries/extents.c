#include "binaries/extents.h"

#include "base/search.h"

void spans_add(struct spans *spans, struct span span)
{
	if (span.bytes.size)
		vec_push(&spans->list, span);
}

static int compare_spans(const void *a, const void *b)
{
	const struct span *first = a;
	const struct span *second = b;
	if (first->offset != second->offset)
		return COMPARE(first->offset, second->offset);
	return COMPARE(first->bytes.size, second->bytes.size);
}

void spans_sort(struct spans *spans)
{
	vec_sort(&spans->list, compare_spans);
}

void spans_slide(struct spans *spans, uint64_t slide)
{
	vec_each (span, &spans->list)
		span->offset = span->address + slide;
	spans_sort(spans);
}

const struct span *spans_at(const struct spans *spans, uint64_t offset)
{
	size_t before = search_up_to(spans->list.items, spans->list.count, offset);
	const struct span *span = before ? &spans->list.items[before - 1] : NULL;
	return span && offset - span->offset < span->bytes.size ? span : NULL;
}

struct bytes spans_bytes(const struct spans *spans, uint64_t offset)
{
	const struct span *span = spans_at(spans, offset);
	if (!span)
		return (struct bytes){0};
	size_t skipped = offset - span->offset;
	return (struct bytes){span->bytes.data + skipped, span->bytes.size - skipped};
}

bool spans_offset_of(const struct spans *spans, size_t section, uint64_t address, uint64_t *offset)
{
	vec_each (span, &spans->list) {
		if (span->section == section && address - span->address < span->bytes.size) {
			*offset = span->offset + (address - span->address);
			return true;
		}
	}
	return false;
}

void spans_free(struct spans *spans)
{
	vec_free(&spans->list);
}
