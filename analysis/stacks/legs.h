/*
 * Private to this folder. A leg is some ranges in a row within one function, of which only the last
 * can change the stack. One table serves one worker, and knows the legs of its blocks and paths.
 */
#ifndef ANALYSIS_STACKS_LEGS_H
#define ANALYSIS_STACKS_LEGS_H

#include "analysis/functions.h"
#include "decoder/paths.h"

enum leg_exit {
	EXIT_DIRECT, /* with no branch, or by a direct jump */
	EXIT_CALL,
	EXIT_RETURN,
	EXIT_INDIRECT_JUMP,
	EXIT_UNUSUAL, /* only transitions.c can tell what it does */
};

/* Flags for where it starts. */
enum leg_entry {
	ENTRY_WITHIN_FUNCTION = 1,
	ENTRY_AFTER_CALL = 2, /* so that may be a return address */
};

/* Stands for the function of a block that spans two, or that does not call and return as others. */
#define LEG_UNUSUAL_FUNCTION ((UINT32_C(1) << 26) - 1)

struct block_leg {
	uint32_t function : 26; /* its id in the table's functions */
	uint32_t entry : 2;
	uint32_t known : 1;
	uint32_t exit : 3; /* if it is taken */
};

/* A leg of a path, after the first. Distances are from the start of the path. */
struct later_leg {
	uint64_t counts; /* before it: the ranges, under the instructions */
	uint32_t function : 30, entry : 2;
	int32_t return_to; /* if a call led to it; else LEG_NOT_CALLED */
};

#define LEG_NOT_CALLED 1

/* If any step within a path is unusual, it has no legs, and its ranges are taken one by one. */
struct path_legs {
	struct later_leg second;
	uint32_t function; /* the first one's */
	int32_t end;       /* the distance to the end of the last one */
	uint32_t more;     /* where the later legs are, if the second is not the only one */
	uint8_t count;
	uint8_t exit;  /* the last one's */
	uint8_t entry; /* the first one's */
	bool known;
};

/* Zeroed is empty. */
struct legs {
	struct functions functions;
	VEC(struct block_leg) by_block;
	VEC(struct path_legs) by_path; /* the caller extends it to every path's number */
	VEC(struct later_leg) more;

	/* The functions by id. Other threads may read it, so what it outgrows stays. */
	const struct function **by_id;
	uint32_t function_count, room;
};

struct block_leg legs_add_block(struct legs *, const struct range *);
void legs_add_path(struct legs *, const struct path *, uint64_t address);
void legs_forget_paths(struct legs *);
void legs_free(struct legs *);

static inline struct block_leg legs_of_block(struct legs *legs, const struct range *range)
{
	uint32_t id = range->block->id;
	return id < legs->by_block.count && legs->by_block.items[id].known
		   ? legs->by_block.items[id]
		   : legs_add_block(legs, range);
}

static inline enum leg_exit leg_exit_of(struct block_leg leg, const struct range *range)
{
	return leg.exit & -(unsigned)range_taken(range);
}

#endif
