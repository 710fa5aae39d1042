/* Whether the build has a sanitizer, and what the program tells it. */
#ifndef BASE_SANITIZER_H
#define BASE_SANITIZER_H

#include <stdbool.h>

#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#define SANITIZED true
#define sanitizer_forbid(start, size, forbidden)                                                   \
	((forbidden) ? __asan_poison_memory_region : __asan_unpoison_memory_region)(start, size)
#define sanitizer_allow_leaks(allowed) ((allowed) ? __lsan_disable() : __lsan_enable())
#else
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define SANITIZED true
#else
#define SANITIZED false
#endif
#define sanitizer_forbid(start, size, forbidden) ((void)(start), (void)(size), (void)(forbidden))
#define sanitizer_allow_leaks(allowed) ((void)(allowed))
#endif

#endif
