/* Owns the images of one recording, and knows where to look for their files. */
#ifndef BINARIES_IMAGE_SET_H
#define BINARIES_IMAGE_SET_H

#include "binaries/image.h"
#include "binaries/image_options.h"

struct image_set;

/* Fails if the options name a file or folder that cannot be used. */
struct image_set *image_set_new(const struct image_options *, struct notes *, struct error *);
void image_set_free(struct image_set *);

const struct image_options *image_set_options(const struct image_set *);

size_t image_set_count(const struct image_set *);
struct image *image_set_at(const struct image_set *, size_t index);

/* Adding is not thread-safe, and opens no file. Strings and code outlive the set. */

/* A mapped file. The same path and build-id give the same image. */
struct image *image_set_add_file(struct image_set *, const char *path, const struct build_id *);

/* The vDSO, as a process mapped it. It may be taken from the kernel. */
struct image *image_set_add_vdso(struct image_set *, const struct build_id *, uint64_t start,
				 uint64_t size);

/* The ELF file at exactly that path, or its copy. */
struct image *image_set_add_given(struct image_set *, const struct given_image *);

/* The kernel, whose symbol `anchor` ("_text") ran at that address. Offsets are run addresses. */
struct image *image_set_add_kernel(struct image_set *, const char *anchor, uint64_t anchor_address,
				   const struct build_id *);

/* A module ("/lib/.../x.ko" or "[x]") that was loaded at start. Offsets are run addresses. */
struct image *image_set_add_module(struct image_set *, const char *path, uint64_t start,
				   uint64_t size, const struct build_id *);

/* Generated kernel code; only a kcore can hold it. Offsets are run addresses. */
struct image *image_set_add_generated(struct image_set *, const char *name);

/* The same with one symbol, and the code if the recording has it. `late`: made while recording. */
struct image *image_set_add_ksymbol(struct image_set *, const char *symbol, uint64_t start,
				    uint64_t size, struct bytes code, bool late);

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
