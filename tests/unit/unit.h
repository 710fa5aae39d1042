/* cmocka, with what it needs in front. Its fail() takes the place of base/error.h's. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#undef fail

#include <cmocka.h>

#endif
