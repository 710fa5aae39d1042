/* The text of the source files that line information names, each read once. Thread-safe. */
#ifndef BINARIES_SOURCE_FILES_H
#define BINARIES_SOURCE_FILES_H

#include "base/notes.h"
#include "binaries/image_types.h"

struct source_files;

/* The folder is --source-dir, or NULL. The notes are told of the first file that is not found. */
struct source_files *source_files_new(const char *folder, struct notes *);
void source_files_free(struct source_files *);

/* Without its line end. NULL if the file was not found, or has no such line. */
const char *source_files_text(struct source_files *, struct source_line);

#endif
