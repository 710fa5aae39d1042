/*
 * A shared library that is loaded on first use. Linking OpenCSD and capstone costs every run some
 * 3 ms, a quarter of the time for a megabyte of trace, and most runs need neither.
 */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include <stddef.h>

#include "base/error.h"

/* For a list of functions given as a macro: a struct of pointers, and their names in order. */
#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function,

#define LIBRARY_QUOTE(major) #major
#define LIBRARY_SONAME(name, major) "lib" name ".so." LIBRARY_QUOTE(major)

/* Fills in a pointer for each name, up to a NULL one. The library stays loaded. */
bool library_load(const char *soname, const char *const *names, void *pointers, struct error *);

#endif
