/* Owns the images of one recording, and knows where to look for their files. */
#ifndef BINARIES_IMAGE_SET_H
#define BINARIES_IMAGE_SET_H

#include "base/notes.h"
#include "binaries/image.h"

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
	const char *recording_folder; /* may hold kcore_dir */
	struct given_images given;
	struct symdir_folders symdirs;
	struct symdir *symdir;               /* what is in them; the set fills it in */
	const struct simpleperf *simpleperf; /* the recording's */
	const struct manifest *manifest;     /* if the recording is a pack, else NULL */
	struct found_files *found_files;     /* is told of each file that is found; may be NULL */
	struct notes *notes; /* for trouble in fetching; if NULL, nothing is fetched */
	bool keep_mangled;
	bool
	    any_machine; /* there is no Arm trace, so a file for another machine may give symbols */
};

struct image_set;

/* Fails if the options name a file or folder that cannot be used. */
struct image_set *image_set_new(const struct image_options *, struct notes *, struct error *);
void image_set_free(struct image_set *);

const struct image_options *image_set_options(const struct image_set *);

size_t image_set_count(const struct image_set *);
struct image *image_set_at(const struct image_set *, size_t index);

/* Adding is not thread-safe, and opens no file. Strings and code outlive the set. */

/* A mapped file or "[vdso]". The same path and build-id give the same image. */
struct image *image_set_add_file(struct image_set *, const char *path, const struct build_id *);

/* The ELF file at exactly that path, or its copy. */
struct image *image_set_add_given(struct image_set *, const struct given_image *);

/* The kernel, whose symbol `anchor` ("_text") ran at that address. Offsets are run addresses. */
struct image *image_set_add_kernel(struct image_set *, const char *anchor, uint64_t anchor_address,
				   const struct build_id *);

/* A module ("/lib/.../x.ko" or "[x]") that was loaded at start. Offsets are run addresses. */
struct image *image_set_add_module(struct image_set *, const char *path, uint64_t start,
				   const struct build_id *);

/* Generated kernel code; only kcore can hold it. Offsets are run addresses. */
struct image *image_set_add_generated(struct image_set *, const char *name);

/* The same with one symbol. */
struct image *image_set_add_ksymbol(struct image_set *, const char *symbol, uint64_t start,
				    uint64_t size);

/* A process's anonymous memory, with the names in its perf-PID.map. Offsets are run addresses. */
struct image *image_set_add_anonymous(struct image_set *, int pid);

/* Code held in memory, whose first byte has that offset. One symbol covers it, unless NULL. */
struct image *image_set_add_code(struct image_set *, const char *name, const char *symbol,
				 uint64_t offset, struct bytes code);

/* Other code for part of an image, whose name, offsets, symbols and lines it shares. */
struct image *image_set_add_patch(struct image_set *, struct image *patched, uint64_t offset,
				  struct bytes code);

/* Maps a file that the recording names but that is no image, for as long as the set lives. */
bool image_set_read(struct image_set *, const char *recorded_path, struct bytes *contents);

#endif
