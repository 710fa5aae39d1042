/* Whole files in, and bytes out. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/cursor.h"
#include "base/error.h"

/* Opens a regular file to read, or gives -1 and errno. It never waits on a FIFO or a device. */
int file_open(const char *path, struct error *);

/* The same for a file that will be mapped. It is a copy if the host wants one. */
int file_open_to_map(const char *path, struct error *);

/* Maps a regular file read-only. */
bool file_map(const char *path, struct bytes *contents, struct error *);
bool file_map_descriptor(int fd, const char *name, struct bytes *contents, struct error *);
void file_unmap(struct bytes);

/* Appends the whole of a regular file, which may be one that cannot be mapped, as in /proc. */
struct text;
bool file_read(const char *path, struct text *, struct error *);

/* Writes all of it. The name is for the message; errno is kept on failure. */
bool file_write(int fd, const char *name, const void *, size_t size, struct error *);

/* Writes the whole of one file to another, whose name is given. A held interrupt stops it. */
bool file_copy(int from, int to, const char *name, struct error *);

/* A nameless file in $TMPDIR that vanishes when closed and unmapped, or -1. */
int file_temporary(struct error *);

#endif
