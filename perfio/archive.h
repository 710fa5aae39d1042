/* What to do with the tarball that perf archive writes beside a recording. */
#ifndef PERFIO_ARCHIVE_H
#define PERFIO_ARCHIVE_H

#define ARCHIVE_SUFFIX ".tar.bz2"
#define ARCHIVE_REMEDY                                                                             \
	"unpack it with tar xf FILE -C DIR, and give the recording with --buildid-dir DIR"

#endif
