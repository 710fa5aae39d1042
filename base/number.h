/* Numbers as people write them. Unlike strtoull, no sign, no blanks and no silent overflow. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#define NANOSECONDS UINT64_C(1000000000) /* in a second */

/* Reads digits and moves past them. Base 16 allows "0x". False if none or too many. */
bool number_read(const char **at, int base, uint64_t *);

/* The same for a whole string. */
bool number_parse(const char *, int base, uint64_t *);

/* Reads one character, or the byte that "\xNN" stands for, and moves past it. */
char number_read_escaped(const char **at);

#endif
