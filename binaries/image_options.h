/* Where to look for the files of a recording. */
#ifndef BINARIES_IMAGE_OPTIONS_H
#define BINARIES_IMAGE_OPTIONS_H

#include <stdint.h>

#include "base/notes.h"

/* An ELF file that the user says was loaded. */
struct given_image {
	const char *path;
	const char *copy; /* in a pack, to read in its place; or NULL */
	bool has_address;
	uint64_t address; /* of its lowest segment */
};

enum {
	GIVEN_IMAGES_MAX = 256
};

struct given_images {
	struct given_image items[GIVEN_IMAGES_MAX];
	size_t count;
};

struct symdir_folders {
	const char *items[GIVEN_IMAGES_MAX];
	size_t count;
};

/* Each path may be NULL. The strings outlive the set. */
struct image_options {
	const char *symfs;
	const char *buildid_dir; /* NULL means ~/.debug */
	const char *vmlinux;
	const char *kallsyms;
	const char *recording_folder;    /* may hold kcore_dir */
	const char *os_release, *cpu_id; /* of the traced machine */
	struct given_images given;
	struct symdir_folders symdirs;
	struct symdir *symdir;               /* what is in them; the set fills it in */
	const struct simpleperf *simpleperf; /* the recording's */
	const struct manifest *manifest;     /* if the recording is a pack, else NULL */
	struct found_files *found_files;     /* is told of each file that is found; may be NULL */
	struct notes *notes; /* for trouble in fetching; if NULL, nothing is fetched */
	bool keep_mangled;
	/* There is no Arm trace, so a file for another machine may give symbols. */
	bool any_machine;
};

#endif
