/* The code that the parent has sent. It outlasts decoders, since a round trip is slow. */
#include <sys/mman.h>
#include <unistd.h>

#include "decoder/opencsd/sandbox.h"
#include "decoder/opencsd/server.h"

enum {
	SLOT_BITS = 12,
	HOLES = 16,
	STORE_SIZE = 16 << 20, /* untouched until used. When it is full, the cache starts again */
};

struct slot {
	uint64_t view; /* never 0 in a slot that is in use */
	struct code_span span;
	const uint8_t *code;
};

struct cache {
	struct slot slots[1 << SLOT_BITS];
	struct slot holes[HOLES]; /* the latest spans that have no code */
	size_t stored, hole_count;
	uint8_t store[STORE_SIZE];
};

static struct slot *slot_for(struct cache *cache, uint64_t view, uint64_t key)
{
	uint64_t hash = (key + view * 0xc2b2ae3d27d4eb4f) * 0x9e3779b97f4a7c15;
	return &cache->slots[hash >> (64 - SLOT_BITS)];
}

static bool covers(const struct slot *slot, uint64_t view, uint64_t address)
{
	return slot->view == view && slot->span.address <= address && address <= slot->span.last;
}

/* Code answers only for its own page, past which the span may stop short of the code's end. */
static bool answers(const struct slot *slot, uint64_t view, uint64_t address)
{
	return covers(slot, view, address) && address / CODE_PAGE == slot->span.address / CODE_PAGE;
}

/*
 * The library does not know A32's ERET for a branch, so it is shown BX R0 with the same condition.
 * Neither word is an A64 branch. As T32, both start with a move or shift, and the next instruction
 * keeps its size and kind.
 */
static void replace_erets(struct code_span span, uint8_t *code)
{
	static const uint32_t condition = 0xf0000000, eret = 0x0160006e, bx = 0x01200010;
	for (size_t at = -span.address % 4; at + 4 <= span.size; at += 4) {
		uint32_t word;
		memcpy(&word, code + at, sizeof word);
		if ((word & ~condition) != eret || word >= condition)
			continue;
		word = (word & condition) | bx;
		memcpy(code + at, &word, sizeof word);
	}
}

static struct slot fetch(struct cache *cache, uint64_t view, uint64_t address)
{
	if (cache->stored + CODE_MOST > STORE_SIZE)
		memset(cache, 0, offsetof(struct cache, store));
	uint8_t *code = cache->store + cache->stored;
	struct code_span span;
	server_send((struct element){.type = ELEMENT_NEEDS_CODE, .address = address});
	if (!sandbox_receive(&sandbox_parent, &span, sizeof span, sizeof span) ||
	    sandbox_receive(&sandbox_parent, code, span.size, span.size) != span.size)
		_exit(0);
	replace_erets(span, code);
	cache->stored += span.is_fleeting ? 0 : span.size;
	return (struct slot){view, span, code};
}

/* A page's slot holds one span. Other addresses in it, with or without code, have their own. */
static struct slot find(uint64_t view, uint64_t address)
{
	static struct cache *cache;
	if (!cache)
		cache = mmap(NULL, sizeof *cache, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (cache == MAP_FAILED)
		server_fail(OUTCOME_NO_MEMORY);
	struct slot *page = slot_for(cache, view, ~(address / CODE_PAGE));
	if (answers(page, view, address))
		return *page;
	struct slot *own = slot_for(cache, view, address);
	if (answers(own, view, address))
		return *own;
	for (size_t i = 0; i < HOLES; i++)
		if (covers(&cache->holes[i], view, address))
			return cache->holes[i];
	struct slot fetched = fetch(cache, view, address);
	bool page_is_taken =
	    page->view == view && page->span.address / CODE_PAGE == address / CODE_PAGE;
	if (fetched.span.is_fleeting)
		return fetched;
	if (!fetched.span.size && fetched.span.address != fetched.span.last)
		cache->holes[cache->hole_count++ % HOLES] = fetched;
	else
		*(fetched.span.size && !page_is_taken ? page : own) = fetched;
	return fetched;
}

uint32_t server_read_code(uint64_t view, uint64_t address, uint32_t wanted, uint8_t *out)
{
	struct slot slot = find(view, address);
	if (!slot.span.size)
		return 0;
	uint64_t skipped = address - slot.span.address;
	uint32_t size = (uint32_t)MIN(slot.span.size - skipped, wanted);
	memcpy(out, slot.code + skipped, size);
	/* The library wants four bytes even for a two-byte instruction at the end of the code. */
	if (size != 2 || wanted < 4 || isa_instruction_size(ISA_T32, (uint16_t)(out[1] << 8)) != 2)
		return size;
	out[2] = out[3] = 0;
	return 4;
}
