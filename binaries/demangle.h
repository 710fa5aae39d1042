/* C++ and Rust names, through libiberty. */
#ifndef BINARIES_DEMANGLE_H
#define BINARIES_DEMANGLE_H

#include "base/arena.h"

/* Without parameters or Rust's hash, as perf prints it; the name itself if it is not mangled. */
const char *demangle(const char *name, struct arena *);

/* The same with its parameters, and the suffix of a clone: "f(int) [clone .cold]". */
const char *demangle_signature(const char *name, struct arena *);

#endif
