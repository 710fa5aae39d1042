/* Ranges and branches by binary, at ELF addresses: what autofdo, llvm and bolt have in common. */
#ifndef OUTPUT_EXPORT_BRANCH_PROFILE_H
#define OUTPUT_EXPORT_BRANCH_PROFILE_H

#include "analysis/counts/pairs.h"
#include "base/names.h"
#include "binaries/segments.h"
#include "output/export/export.h"

/* Saved counts go into the table, where a sum that overflows shows at once. Trace has a list. */
struct pair_counts {
	struct table saved;
	pair_list list; /* once settled it has them all, in order */
};

struct binary_profile {
	char *path;                    /* the first in order of those that it had; may be empty */
	struct build_id_text build_id; /* may be empty */
	struct pair_counts ranges;     /* first and last instruction, to count */
	struct pair_counts branches;   /* from and to, to count; 0 is outside the binary */
	struct segments segments;      /* only for autofdo, which gives file offsets */
	uint64_t weight;               /* once settled: about how many bytes of code ran */
};

/* Frees what it holds. */
void binary_profile_release(struct binary_profile *);

struct branch_profile {
	struct export_job *job;
	struct binary_choice choice;
	VEC(struct binary_profile *) binaries; /* by the number of their identity */
	struct names identities;
	struct names passed_over; /* the binaries that --binary did not match */
	bool from_trace;          /* else from saved profiles */
};

/* For struct export_format. */
void *branch_profile_start(struct export_job *);
void branch_profile_free(void *);

/* What a format needs of each image that is counted. */
struct image_needs {
	const char *line_reader; /* the tool that will need line information, or NULL */
	bool (*look)(const struct session *, struct image *, struct binary_profile *,
		     struct error *); /* may be NULL */
};

bool branch_profile_add_trace(struct branch_profile *, const struct session *, struct image_needs,
			      struct error *);

/* Found by build-id or, without one, by path, and added if new. NULL if --binary excludes it. */
struct binary_profile *branch_profile_binary(struct branch_profile *, const char *path,
					     const char *build_id);

/* The binary of a saved format that names none. NULL with an error if --binary was given. */
struct binary_profile *branch_profile_nameless(struct branch_profile *, struct error *);

/* Drops empty binaries and puts the busiest first. Fails if none is left. Add nothing after. */
bool branch_profile_settle(struct branch_profile *, struct error *);

/* The same for a format that holds one binary, which it gives. */
const struct binary_profile *branch_profile_settle_one(struct branch_profile *, const char *format,
						       struct error *);

#endif
