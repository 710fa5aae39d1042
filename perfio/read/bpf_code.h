/* The machine code of BPF programs, which perf saves in the header feature BPF_PROG_INFO. */
#ifndef PERFIO_READ_BPF_CODE_H
#define PERFIO_READ_BPF_CODE_H

#include "base/cursor.h"
#include "base/table.h"
#include "base/vec.h"

/* Zeroed is empty. */
struct bpf_code {
	VEC(struct bytes) functions;
	struct table index; /* into functions, by address and tag */
};

/* The cursor overruns if the feature is damaged. */
void bpf_code_parse(struct bpf_code *, struct cursor *);

/* The code of the function in a KSYMBOL record, whose name holds its tag. Empty if there is none.
 */
struct bytes bpf_code_find(const struct bpf_code *, const char *name, uint64_t address,
			   uint64_t size);

void bpf_code_free(struct bpf_code *);

#endif
