/* For tests that build their input with the cross tools. Each runs in an empty folder of its own.
 */
#ifndef TESTS_WORKSHOP_H
#define TESTS_WORKSHOP_H

#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "binaries/image_set.h"

#define A64 "aarch64-linux-gnu-"
#define A32 "arm-linux-gnueabihf-"

struct workshop {
	char *folder;
	struct arena arena;
	struct notes *notes;
	struct image_set *images;
};

static inline char *shell(struct workshop *, const char *format, ...) PRINTF_LIKE(2);

/* What a command, which must succeed, prints; without the last newline. */
static inline char *shell(struct workshop *shop, const char *format, ...)
{
	char command[4096];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(command, sizeof command, format, arguments);
	va_end(arguments);

	struct text text = {0};
	FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c): the test's own command */
	assert_non_null(output);
	for (size_t got; (got = fread(text_reserve(&text, BUFSIZ), 1, BUFSIZ, output));)
		text.size += got;
	if (pclose(output))
		fail_msg("failed: %s", command);
	char *printed = arena_string(&shop->arena, text.data, text.size);
	if (text.size && printed[text.size - 1] == '\n')
		printed[text.size - 1] = '\0';
	text_free(&text);
	return printed;
}

static inline void write_file(const char *path, const char *contents)
{
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	fputs(contents, file);
	assert_int_equal(fclose(file), 0);
}

static inline uint64_t hex(const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 16);
	assert_ptr_not_equal(end, text);
	return value;
}

static inline uint64_t address_by_nm(struct workshop *shop, const char *file, const char *symbol)
{
	return hex(shell(shop, A64 "nm %s | grep ' %s$'", file, symbol));
}

static inline struct build_id build_id_by_readelf(struct workshop *shop, const char *file)
{
	struct build_id id = {0};
	const char *digits = shell(shop, A64 "readelf -n %s | sed -n 's/.*Build ID: //p'", file);
	for (; *digits; digits += 2)
		id.bytes[id.size++] = (uint8_t)hex((char[]){digits[0], digits[1], '\0'});
	return id;
}

/* A new set, in place of the last. */
static inline struct image_set *images_with(struct workshop *shop, struct image_options options)
{
	struct error err = {{0}};
	image_set_free(shop->images);
	shop->images = image_set_new(&options, shop->notes, &err);
	assert_string_equal(err.message, "");
	return shop->images;
}

/* The name of the symbol there, or "" if there is none. */
static inline const char *name_at(struct image *image, uint64_t offset)
{
	const struct symbol *symbol = image_symbol(image, offset);
	return symbol ? image_symbol_name(image, symbol) : "";
}

static inline uint32_t word_at(struct image *image, uint64_t offset)
{
	struct cursor in = cursor_over(image_code(image, offset), 0);
	uint32_t word = cursor_u32(&in);
	assert_true(cursor_ok(&in));
	return word;
}

static inline void assert_contains(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("\"%s\" lacks \"%s\"", text ? text : "", part);
}

/* All the notes so far, a line each. */
static inline const char *notes_of(struct workshop *shop)
{
	struct text text = {0};
	size_t count;
	const char *const *notes = notes_list(shop->notes, &count);
	for (size_t i = 0; i < count; i++)
		text_printf(&text, "%s\n", notes[i]);
	const char *all = arena_string(&shop->arena, text.data, text.size);
	text_free(&text);
	return all;
}

static inline int workshop_open(void **state)
{
	struct workshop *shop = *state = memory_zeroed(1, sizeof *shop);
	shop->notes = notes_new();
	shop->folder = shell(shop, "cd $(mktemp -d) && pwd -P");
	return chdir(shop->folder) || setenv("HOME", shop->folder, 1);
}

static inline int workshop_close(void **state)
{
	struct workshop *shop = *state;
	int status = chdir("/");
	shell(shop, "rm -r '%s'", shop->folder);
	image_set_free(shop->images);
	notes_free(shop->notes);
	arena_free(&shop->arena);
	free(shop);
	return status;
}

#define workshop_test(test) cmocka_unit_test_setup_teardown(test, workshop_open, workshop_close)

#endif
