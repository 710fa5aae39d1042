#include "perfio/read/bpf_code.h"

#include <linux/bpf.h>

#include "base/number.h"

/* Bits that say which of a program's arrays perf saved. */
enum {
	HAS_CODE = 1 << 0,
	HAS_ADDRESSES = 1 << 3,
	HAS_SIZES = 1 << 4,
	HAS_TAGS = 1 << 8,
	HAS_ALL = HAS_CODE | HAS_ADDRESSES | HAS_SIZES | HAS_TAGS,
};

static struct cursor array_at(struct bytes data, uint64_t offset)
{
	struct cursor in = cursor_over(data, 0);
	cursor_skip(&in, offset);
	return in;
}

/* In the file, the info's pointers are offsets into the data. Its functions lie back to back. */
static bool add_program(struct bpf_code *bpf, const struct bpf_prog_info *info, struct bytes data)
{
	struct cursor all = array_at(data, info->jited_prog_insns);
	struct cursor code = cursor_over(cursor_bytes(&all, info->jited_prog_len), 0);
	struct cursor addresses = array_at(data, info->jited_ksyms);
	struct cursor sizes = array_at(data, info->jited_func_lens);
	struct cursor tags = array_at(data, info->prog_tags);
	for (uint32_t i = 0; i < info->nr_jited_ksyms; i++) {
		uint64_t address = cursor_u64(&addresses);
		uint64_t tag = __builtin_bswap64(cursor_u64(&tags));
		struct bytes function = cursor_bytes(&code, cursor_u32(&sizes));
		if (!cursor_ok(&addresses) || !cursor_ok(&tags) || !cursor_ok(&sizes) ||
		    !cursor_ok(&code))
			return false;
		table_insert(&bpf->index, address, tag)->number = bpf->functions.count;
		vec_push(&bpf->functions, function);
	}
	return true;
}

void bpf_code_parse(struct bpf_code *bpf, struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left && cursor_ok(in); left--) {
		uint32_t info_size = cursor_u32(in);
		uint32_t data_size = cursor_u32(in);
		uint64_t arrays = cursor_u64(in);
		struct bytes stored = cursor_bytes(in, info_size);
		struct bytes data = cursor_bytes(in, data_size);
		struct bpf_prog_info info = {0};
		if (stored.size)
			memcpy(&info, stored.data, MIN(stored.size, sizeof info));
		if ((arrays & HAS_ALL) == HAS_ALL && info.jited_prog_len &&
		    !add_program(bpf, &info, data))
			in->overrun = true;
	}
}

struct bytes bpf_code_find(const struct bpf_code *bpf, const char *name, uint64_t address,
			   uint64_t size)
{
	static const char prefix[] = "bpf_prog_";
	uint64_t tag;
	if (strncmp(name, prefix, strlen(prefix)) != 0)
		return (struct bytes){0};
	name += strlen(prefix);
	const struct table_entry *entry =
	    number_read(&name, 16, &tag) ? table_find(&bpf->index, address, tag) : NULL;
	return entry && bpf->functions.items[entry->number].size == size
		   ? bpf->functions.items[entry->number]
		   : (struct bytes){0};
}

void bpf_code_free(struct bpf_code *bpf)
{
	vec_free(&bpf->functions);
	table_free(&bpf->index);
}
