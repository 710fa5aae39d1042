#include "workshop.h"

#include "base/cause.h"

/* A library with a hidden function. Another version has another build-id. */
static struct build_id build(struct workshop *shop, const char *path, int version,
			     const char *flags)
{
	shell(shop,
	      "echo 'static int hidden(void) { return %d; } int f(void) { return hidden(); }' >p.c "
	      "&& "
	      "mkdir -p $(dirname %s) && " A64 "gcc -g -shared -nostdlib %s p.c -o %s",
	      version, path, flags, path);
	return build_id_by_readelf(shop, path);
}

static void move(struct workshop *shop, const char *from, const char *to)
{
	shell(shop, "mkdir -p $(dirname %s) && mv %s %s", to, from, to);
}

/* FOLDER/.build-id/ab/cdef, and the suffix. */
static const char *by_id(struct workshop *shop, const char *folder, const struct build_id *id,
			 const char *suffix)
{
	struct build_id_text text = build_id_text(id);
	return shell(shop, "echo %s/.build-id/%.2s/%s%s", folder, text.hex, text.hex + 2, suffix);
}

static struct image *under_root(struct workshop *shop, const char *path, const struct build_id *id)
{
	shell(shop, "mkdir -p root");
	return image_set_add_file(images_with(shop, (struct image_options){.symfs = "root"}), path,
				  id);
}

static void a_file_is_found_under_symfs(void **state)
{
	struct build_id id = build(*state, "root/lib/a.so", 1, "");
	struct image *image = under_root(*state, "/lib/a.so", NULL);
	assert_int_equal(image_state(image), IMAGE_READY);
	assert_null(image_problem(image));
	assert_string_equal(image_name(image), "/lib/a.so");
	assert_string_equal(image_file(image), "root/lib/a.so");
	struct build_id found = image_build_id(image);
	assert_memory_equal(&found, &id, sizeof id);
}

static void a_missing_file_is_named_with_its_build_id_and_the_remedy(void **state)
{
	struct image *image = under_root(*state, "/lib/a.so", &(struct build_id){{0x3f, 0x2a}, 2});
	assert_int_equal(image_state(image), IMAGE_NOT_FOUND);
	assert_string_equal(image_problem(image), "/lib/a.so (build-id 3f2a) was not found");
	assert_int_equal(image_cause(image), CAUSE_NO_FILE);
	assert_null(image_file(image));
}

static void another_build_is_never_used(void **state)
{
	struct build_id recorded = build(*state, "old.so", 1, "");
	struct build_id present = build(*state, "root/a.so", 2, "");
	struct image *image = under_root(*state, "/a.so", &recorded);
	uint64_t f = address_by_nm(*state, "root/a.so", "f");
	assert_int_equal(image_state(image), IMAGE_WRONG_BUILD_ID);
	assert_contains(image_problem(image), build_id_text(&recorded).hex);
	assert_contains(image_problem(image), build_id_text(&present).hex);
	assert_int_equal(image_code(image, f).size, 0);
	assert_null(image_symbol(image, f));

	build(*state, "root/a.so", 1, "-Wl,--build-id=none");
	assert_contains(image_problem(under_root(*state, "/a.so", &recorded)), "has no build-id");
}

static void a_short_build_id_may_be_padded(void **state)
{
	struct build_id id = build(*state, "root/a.so", 1, "-Wl,--build-id=md5");
	id.size = BUILD_ID_MAX;
	assert_int_equal(image_state(under_root(*state, "/a.so", &id)), IMAGE_READY);
}

static void the_cache_that_perf_writes_serves_a_file_that_was_rebuilt(void **state)
{
	struct workshop *shop = *state;
	struct build_id id = build(shop, "a.so", 1, "");
	shell(shop, "perf --buildid-dir $PWD/cache buildid-cache --add a.so");
	build(shop, "a.so", 2, "");
	struct image_set *images =
	    images_with(shop, (struct image_options){.buildid_dir = "cache"});
	assert_string_equal(image_file(image_set_add_file(images, "a.so", &id)),
			    by_id(shop, "cache", &id, "/elf"));

	move(shop, "cache", ".debug");
	assert_int_equal(image_state(under_root(shop, "/a.so", &id)), IMAGE_READY);
	move(shop, ".debug", "root/.debug");
	assert_int_equal(image_state(under_root(shop, "/a.so", &id)), IMAGE_READY);
}

static void the_vdso_comes_from_the_cache(void **state)
{
	struct build_id id = build(*state, "vdso", 1, "");
	assert_int_equal(image_cause(under_root(*state, "[vdso]", &id)), CAUSE_NO_VDSO);
	move(*state, "vdso", by_id(*state, ".debug", &id, "/vdso"));
	assert_int_equal(image_state(under_root(*state, "[vdso]", &id)), IMAGE_READY);
}

static void a_deleted_file_is_sought_at_its_old_path(void **state)
{
	struct build_id id = build(*state, "root/a.so", 1, "");
	assert_string_equal(image_file(under_root(*state, "/a.so (deleted)", &id)), "root/a.so");
	assert_string_equal(notes_of(*state), "");
	assert_string_equal(image_file(under_root(*state, "/a.so (deleted)", NULL)), "root/a.so");
	assert_contains(notes_of(*state), "may be another build");
}

/* Leaves root/lib/a.so stripped, and its symbols and lines in a.dbg. */
static struct build_id build_apart(struct workshop *shop, const char *flags)
{
	struct build_id id = build(shop, "root/lib/a.so", 1, flags);
	shell(shop, A64 "objcopy --only-keep-debug root/lib/a.so a.dbg && " A64
			"objcopy --strip-all --add-gnu-debuglink=a.dbg root/lib/a.so");
	return id;
}

static void separate_debug_files_give_symbols_and_lines(void **state)
{
	struct build_id id = build_apart(*state, "");
	uint64_t hidden = address_by_nm(*state, "a.dbg", "hidden");
	const char *const places[] = {
	    "root/lib/a.dbg",
	    "root/lib/.debug/a.dbg",
	    "root/usr/lib/debug/lib/a.dbg",
	    "root/usr/lib/debug/lib/a.so",
	    "root/usr/lib/debug/lib/a.so.debug",
	    by_id(*state, "root/usr/lib/debug", &id, ".debug"),
	    by_id(*state, ".debug", &id, "/debug"),
	};
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		struct source_line line;
		assert_string_equal(name_at(under_root(*state, "/lib/a.so", NULL), hidden), "");
		move(*state, "a.dbg", places[i]);
		struct image *image = under_root(*state, "/lib/a.so", NULL);
		assert_string_equal(name_at(image, hidden), "hidden");
		assert_true(image_source_line(image, hidden, &line));
		assert_contains(line.path, "/p.c");
		move(*state, places[i], "a.dbg");
	}
}

static void a_debug_file_of_another_build_is_passed_over(void **state)
{
	static const char *const ways[] = {"", "-Wl,--build-id=none"};
	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		build_apart(*state, ways[i]);
		uint64_t hidden = address_by_nm(*state, "a.dbg", "hidden");
		move(*state, "a.dbg", "root/lib/a.dbg");
		assert_string_equal(name_at(under_root(*state, "/lib/a.so", NULL), hidden),
				    "hidden");
		build(*state, "root/lib/a.dbg", 2, ways[i]);
		assert_string_equal(name_at(under_root(*state, "/lib/a.so", NULL), hidden), "");
	}
}

static void a_debug_file_is_no_code(void **state)
{
	struct build_id id = build_apart(*state, "");
	move(*state, "a.dbg", "root/lib/a.so");
	assert_contains(image_problem(under_root(*state, "/lib/a.so", &id)), "holds no code");
}

static void a_file_for_another_machine_gives_symbols_at_most(void **state)
{
	struct build_id id = build(*state, "root/a.so", 1, "");
	uint64_t f = address_by_nm(*state, "root/a.so", "f");
	/* e_machine becomes EM_X86_64. */
	shell(*state, "printf '\\076' | dd of=root/a.so bs=1 seek=18 conv=notrunc 2>&1");

	struct image *image = under_root(*state, "/a.so", NULL);
	assert_int_equal(image_state(image), IMAGE_UNUSABLE);
	assert_contains(image_problem(image), "root/a.so is not for Arm");
	assert_string_equal(name_at(image, f), "");

	image = under_root(*state, "/a.so", &id);
	assert_string_equal(name_at(image, f), "f");
	assert_int_equal(image_code(image, f).size, 0);

	struct image_set *images = images_with(*state, (struct image_options){.any_machine = true});
	assert_string_equal(name_at(image_set_add_file(images, "root/a.so", NULL), f), "f");
}

static void what_is_no_elf_file_is_refused(void **state)
{
	static const char *const paths[] = {"/fifo",  "/device", "/folder",
					    "/empty", "/text",   "/x.ko"};
	shell(*state, "mkdir -p root/folder && cd root && mkfifo fifo && ln -s /dev/zero device && "
		      "touch empty && seq 100 | tee text >x.ko");
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct image *image = under_root(*state, paths[i], NULL);
		assert_int_equal(image_state(image), IMAGE_UNUSABLE);
		assert_contains(image_problem(image),
				i < 3 ? "not a regular file" : "not an ELF file");
		assert_null(image_symbol(image, 0));
	}
}

static void an_image_holds_no_descriptor(void **state)
{
	struct source_line line;
	build(*state, "root/a.so", 1, "");
	uint64_t f = address_by_nm(*state, "root/a.so", "f");
	int lowest_free = dup(STDERR_FILENO);
	close(lowest_free);
	assert_true(image_source_line(under_root(*state, "/a.so", NULL), f, &line));
	assert_int_equal(dup(STDERR_FILENO), lowest_free);
	close(lowest_free);
}

static void the_same_path_and_build_id_give_the_same_image(void **state)
{
	struct build_id id = {{1}, 1};
	struct image_set *images = images_with(*state, (struct image_options){0});
	struct image *first = image_set_add_file(images, "/a", &id);
	assert_int_equal(image_index(image_set_add_file(images, "/a", NULL)), 1);
	assert_int_equal(image_index(image_set_add_file(images, "/b", &id)), 2);
	assert_ptr_equal(image_set_add_file(images, "/a", &id), first);
	assert_int_equal(image_set_count(images), 3);
}

static void a_side_file_may_lie_beside_the_recording(void **state)
{
	struct bytes contents;
	struct image_set *images =
	    images_with(*state, (struct image_options){.recording_folder = "."});
	assert_false(image_set_read(images, "/nonexistent/jit-7.dump", &contents));
	write_file("jit-7.dump", "DTiJ");
	assert_true(image_set_read(images, "/nonexistent/jit-7.dump", &contents));
	assert_memory_equal(contents.data, "DTiJ", 4);
}

static void options_that_cannot_be_used_are_refused(void **state)
{
	static const struct {
		struct image_options options;
		const char *message;
	} cases[] = {
	    {{.symfs = "text"}, "--symfs: text is not a directory"},
	    {{.buildid_dir = "no"}, "--buildid-dir: cannot open no: No such file or directory"},
	    {{.vmlinux = "text"}, "--vmlinux: text is not an ELF file"},
	    {{.kallsyms = "."}, "--kallsyms: . is not a regular file"},
	};
	struct workshop *shop = *state;
	write_file("text", "text");
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct error err;
		assert_null(image_set_new(&cases[i].options, shop->notes, &err));
		assert_string_equal(err.message, cases[i].message);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    workshop_test(a_file_is_found_under_symfs),
	    workshop_test(a_missing_file_is_named_with_its_build_id_and_the_remedy),
	    workshop_test(another_build_is_never_used),
	    workshop_test(a_short_build_id_may_be_padded),
	    workshop_test(the_cache_that_perf_writes_serves_a_file_that_was_rebuilt),
	    workshop_test(the_vdso_comes_from_the_cache),
	    workshop_test(a_deleted_file_is_sought_at_its_old_path),
	    workshop_test(separate_debug_files_give_symbols_and_lines),
	    workshop_test(a_debug_file_of_another_build_is_passed_over),
	    workshop_test(a_debug_file_is_no_code),
	    workshop_test(a_file_for_another_machine_gives_symbols_at_most),
	    workshop_test(what_is_no_elf_file_is_refused),
	    workshop_test(an_image_holds_no_descriptor),
	    workshop_test(the_same_path_and_build_id_give_the_same_image),
	    workshop_test(a_side_file_may_lie_beside_the_recording),
	    workshop_test(options_that_cannot_be_used_are_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
