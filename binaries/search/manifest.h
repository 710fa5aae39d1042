/*
 * The list that makes a folder a pack: for each search that succeeded where it was made, the file
 * that was found. A search in a pack tries that file first. docs/pack.md describes the format.
 */
#ifndef BINARIES_SEARCH_MANIFEST_H
#define BINARIES_SEARCH_MANIFEST_H

#include "base/text.h"
#include "binaries/search/query.h"

#define MANIFEST_NAME "etmdecode-pack"

struct manifest;

/* Gives NULL, and is true, if the path is not that of a pack. */
bool manifest_read(const char *folder, struct manifest **, struct error *);
void manifest_free(struct manifest *);

/* As search_paths. The manifest may be NULL. */
bool manifest_offer(const struct manifest *, const struct search *,
		    bool (*accept)(const char *path, void *), void *context);

/* The file that --kallsyms named when the pack was made, or NULL. */
const char *manifest_given_kallsyms(const struct manifest *);

/* Puts the images that --image named when the pack was made in front of these. */
bool manifest_given_images(const struct manifest *, struct given_images *, struct error *);

/* To write one: the first line, then for each file a key, its path in the pack and a newline. */
void manifest_add_heading(struct text *);
void manifest_add_key(struct text *, const struct search *, const char *found);
void manifest_add_image_key(struct text *, const struct given_image *);

#endif
