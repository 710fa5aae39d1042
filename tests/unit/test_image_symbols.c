#include "workshop.h"

#include <pthread.h>

#include "binaries/demangle.h"

static const char program[] = "#include <stdio.h>\n"
			      "#include <stdlib.h>\n"
			      "__thread int calls;\n"
			      "static int twice(int x) { calls++; return 2 * x; }\n"
			      "int main(int count, char **words) {\n"
			      "  puts(words[0]);\n"
			      "  return twice(atoi(words[count]));\n"
			      "}\n";

static struct image *load(struct workshop *shop, const char *path)
{
	return image_set_add_file(images_with(shop, (struct image_options){0}), path, NULL);
}

static uint64_t offset_by_objdump(struct workshop *shop, const char *tools, const char *file,
				  const char *symbol)
{
	return hex(shell(shop,
			 "%sobjdump -dF %s | sed -n 's/.* <%s> (File Offset: \\(.*\\)):$/\\1/p'",
			 tools, file, symbol));
}

/* Compares each heading in objdump's listing that matches the pattern, and counts them. */
static size_t compare_with_objdump(struct workshop *shop, const char *tools, const char *file,
				   const char *pattern)
{
	struct image *image = load(shop, file);
	char *rest =
	    shell(shop,
		  "%sobjdump -dF %s | sed -n 's/ <\\(.*\\)> (File Offset:\\(.*\\)):$/\\2 \\1/p'"
		  " | grep -E ' (%s)$'",
		  tools, file, pattern);
	size_t count = 0;
	for (; rest; count++) {
		uint64_t address = hex(strsep(&rest, " "));
		uint64_t offset = hex(strsep(&rest, " "));
		const char *name = strsep(&rest, "\n");
		assert_string_equal(name_at(image, offset), name);
		assert_string_equal(name_at(image, offset + 3), name);
		assert_int_equal(image_symbol(image, offset)->offset, offset);
		assert_int_equal(image_elf_address(image, offset), address);
	}
	return count;
}

static void functions_and_stubs_are_where_objdump_shows_them(void **state)
{
	static const char *const ways[] = {
	    "-pie",
	    "-no-pie",
	    "-shared -fPIC",
	    "-no-pie -Wl,--section-start=.text=0x7654320",
	    "-no-pie -Wl,-z,force-bti",
	    "-no-pie -Wl,-z,force-bti,-z,pac-plt",
	    "-pie -Wl,-z,pac-plt,-z,now",
	};
	write_file("p.c", program);
	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		shell(*state, A64 "gcc %s p.c -o p 2>&1", ways[i]);
		assert_int_equal(
		    compare_with_objdump(*state, A64, "p",
					 "main|twice|call_weak_fn|.plt|(puts|atoi)@plt"),
		    6);
	}
}

static void a_stripped_library_keeps_its_dynamic_symbols(void **state)
{
	write_file("p.c", program);
	shell(*state, A64 "gcc -shared -fPIC p.c -o full && " A64 "strip full -o p");
	assert_int_equal(compare_with_objdump(*state, A64, "p", "puts@plt"), 1);
	uint64_t exported = offset_by_objdump(*state, A64, "full", "main");
	assert_string_equal(name_at(load(*state, "p"), exported), "main");
	uint64_t twice = offset_by_objdump(*state, A64, "full", "twice");
	assert_string_equal(name_at(load(*state, "p"), twice), "");
}

static void code_is_read_at_its_file_offset(void **state)
{
	write_file("p.s", ".global _start\n_start: movz x0, #0x1234\nret\n");
	shell(*state, A64 "gcc -nostdlib -static -Wl,-Ttext=0x7654320 p.s -o p");
	uint64_t start = offset_by_objdump(*state, A64, "p", "_start");
	struct image *image = load(*state, "p");
	assert_int_equal(word_at(image, start),
			 hex(shell(*state, A64 "objdump -d p | grep mov | cut -f2")));
	assert_int_equal(image_code(image, start + 4).size, 4);
	assert_int_equal(image_code(image, start + 8).size, 0);
	assert_int_equal(image_code(image, UINT64_MAX).size, 0);
}

static void an_ifunc_stub_is_named_after_its_function(void **state)
{
	write_file("p.c", "static int slow(void) { return 1; }\n"
			  "static void *_pick(void) { return slow; }\n"
			  "static int fast(void) __attribute__((ifunc(\"_pick\")));\n"
			  "int _start(void) { return fast(); }\n");
	static const char *const ways[] = {"-shared", "-static"};
	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		shell(*state, A64 "gcc -nostdlib %s p.c -o p", ways[i]);
		uint64_t called =
		    hex(shell(*state, A64 "objdump -dF p | sed -n 's/.*\tbl\t.*File Offset: //p'"));
		assert_string_equal(name_at(load(*state, "p"), called), "fast@plt");
	}
}

static void thumb_functions_start_at_even_offsets(void **state)
{
	write_file("p.s", ".syntax unified\n.arch armv7-a\n"
			  ".arm\n.type wide, %function\nwide: bl puts\nb exit\n.word 7\nbx lr\n"
			  ".size wide, .-wide\n"
			  ".thumb\n.type narrow, %function\nnarrow: nop\nb.w abort\n"
			  ".size narrow, .-narrow\n");
	shell(*state, A32 "as p.s -o p.o && " A32 "ld -shared p.o -o p && " A32
			  "ld -shared --long-plt p.o -o long");
	assert_int_equal(compare_with_objdump(*state, A32, "long", ".*@plt"), 3);
	assert_int_equal(compare_with_objdump(*state, A32, "p", "wide|narrow|.*@plt"), 5);
	uint64_t data = offset_by_objdump(*state, A32, "p", "wide") + 8;
	assert_string_equal(name_at(load(*state, "p"), data), "wide");
}

/* Assembles it, and names each of the first instructions. */
static const char *names_in(struct workshop *shop, const char *source, size_t count)
{
	write_file("p.s", source);
	shell(shop, "printf '.macro function name, size\\n.type \\\\name, %%%%function\\n"
		    ".size \\\\name, \\\\size\\n\\\\name:\\n.endm\\n' | cat - p.s | " A64
		    "as -o p.o && " A64 "ld -e 0 -Ttext=0x10000 p.o -o p");
	uint64_t start = hex(shell(shop, A64 "objdump -h p | awk '$2 == \".text\" {print $6}'"));
	struct image *image = load(shop, "p");
	struct text text = {0};
	for (uint64_t at = start, end = start + 4 * count, until; at < end; at += 4) {
		text_printf(&text, "%s,", name_at(image, at));
		const struct symbol *function = image_function_until(image, at, &until);
		assert_true(until >= at + 4);
		for (uint64_t later = at; later < MIN(until, end); later++)
			assert_ptr_equal(image_function(image, later), function);
	}
	const char *names = arena_string(&shop->arena, text.data, text.size);
	text_free(&text);
	return names;
}

/* These are the names that perf 6.1 and 6.12 print. */
static void aliases_are_chosen_as_perf_does(void **state)
{
	assert_string_equal(names_in(*state,
				     "unsized_label:\nfunction sized, 4\nnop\n"
				     ".weak weak_one\nfunction weak_one, 4\nfunction _own, 4\nnop\n"
				     ".global _all\nfunction _all, 4\nfunction local_one, 4\nnop\n"
				     "function __inner, 4\nfunction _out, 4\nnop\n"
				     "function abc, 4\nfunction longer, 4\nfunction xyz, 4\nnop\n"
				     "function one, 4\nfunction two, 4\nnop\n",
				     6),
			    "sized,_own,_all,_out,longer,one,");
}

static void a_symbol_without_size_ends_at_the_next_or_with_its_section(void **state)
{
	assert_string_equal(names_in(*state,
				     "first: nop\n.word 0\nnop\nfunction sized, 4\nnop\nnop\n"
				     "last: nop\nnop\n.section .other, \"ax\"\nnop\n",
				     8),
			    "first,first,first,sized,,last,last,,");
}

static void the_innermost_symbol_wins(void **state)
{
	assert_string_equal(names_in(*state,
				     "function outer, 16\nnop\nfunction inner, 4\nnop\nnop\n"
				     "label: nop\nnop\n",
				     5),
			    "outer,inner,outer,label,,");
}

static void names_are_demangled_without_parameters(void **state)
{
	struct workshop *shop = *state;
	static const char *const names[] = {
	    "_ZNK2ns1AIlE1fEiPc",
	    "_Z1gIiET_S0_.constprop.0",
	    "_ZdlPvm",
	    "_ZNSt6vectorIiSaIiEED2Ev",
	    "_ZN4core3ptr42drop_in_place$LT$alloc..string..String$GT$17h0123456789abcdefE",
	    "_RNvNtCs1234_7mycrate3foo3bar",
	    "_Znot_mangled",
	    "main",
	};
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_string_equal(demangle(names[i], &shop->arena),
				    shell(shop, A64 "c++filt -p -i '%s'", names[i]));
	assert_string_equal(demangle("_ZdlPv@@GLIBCXX_3.4", &shop->arena),
			    "operator delete@@GLIBCXX_3.4");
}

static void a_name_that_would_explode_stays_mangled(void **state)
{
	struct workshop *shop = *state;
	struct text name = {0};
	text_string(&name, "_Z1fI1AIiiE");
	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		text_printf(&name, "S0_IS%c_S%c_E", *last, *last);
	text_string(&name, "Evv");
	assert_string_equal(demangle(text_terminated(&name), &shop->arena), name.data);
	assert_contains(demangle("_Z1fI1AIiiES0_IS1_S1_EEvv", &shop->arena),
			"A<A<int, int>, A<int");
	text_free(&name);
}

static void stubs_are_demangled_unless_the_options_say_not_to(void **state)
{
	write_file("p.c", "void _Z4nextv(void);\nvoid _Z5firstv(void) { _Z4nextv(); }\n");
	shell(*state, A64 "gcc -shared -nostdlib p.c -o p");
	uint64_t stub = offset_by_objdump(*state, A64, "p", "_Z4nextv@plt");
	assert_string_equal(name_at(load(*state, "p"), stub), "next@plt");
	struct image_set *images =
	    images_with(*state, (struct image_options){.keep_mangled = true});
	assert_string_equal(name_at(image_set_add_file(images, "p", NULL), stub), "_Z4nextv@plt");
}

static void compare_with_addr2line(struct workshop *shop, struct image *image, const char *file)
{
	uint64_t start = offset_by_objdump(shop, A64, file, "main");
	uint64_t address = address_by_nm(shop, file, "main");
	uint64_t size = hex(shell(shop, A64 "nm -S %s | awk '$4 == \"main\" {print $2}'", file));
	char *rest = shell(shop,
			   "seq %" PRIu64 " 4 %" PRIu64 " | xargs printf '%%x\\n' | " A64
			   "addr2line -e %s | sed 's/ (discr.*//'",
			   address, address + size - 4, file);
	for (uint64_t offset = start; rest; offset += 4) {
		struct source_line line;
		char found[1024];
		assert_true(image_source_line(image, offset, &line));
		snprintf(found, sizeof found, "%s:%u", line.path, line.number);
		assert_string_equal(found, strsep(&rest, "\n"));
	}
}

static void lines_are_those_of_addr2line(void **state)
{
	static const char *const ways[] = {
	    "-g -O2",
	    "-gdwarf-4 -no-pie",
	    "-g -gz -ffunction-sections -Wl,--gc-sections",
	};
	shell(*state, "mkdir source");
	write_file("source/p.c", program);
	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		shell(*state,
		      A64 "gcc %s source/p.c -o p && " A64 "objcopy -R .debug_aranges p bare",
		      ways[i]);
		compare_with_addr2line(*state, load(*state, "bare"), "p");
	}
}

static void code_without_debug_information_has_no_lines(void **state)
{
	struct source_line line;
	write_file("p.c", program);
	shell(*state, A64 "gcc p.c -o p && " A64 "gcc -g p.c -o debug");
	uint64_t start = offset_by_objdump(*state, A64, "p", "main");
	assert_false(image_source_line(load(*state, "p"), start, &line));
	uint64_t stub = offset_by_objdump(*state, A64, "debug", "puts@plt");
	assert_false(image_source_line(load(*state, "debug"), stub, &line));
}

struct survey {
	struct image *image;
	size_t code, names, lines;
};

static void *survey_image(void *context)
{
	struct survey *survey = context;
	struct source_line line;
	for (uint64_t offset = 0; offset < 0x1000; offset += 4) {
		survey->names += strlen(name_at(survey->image, offset));
		survey->code += image_code(survey->image, offset).size;
		survey->lines += image_source_line(survey->image, offset, &line) ? line.number : 0;
	}
	return NULL;
}

static void threads_share_an_image(void **state)
{
	write_file("p.c", program);
	shell(*state, A64 "gcc -g p.c -o p");
	struct survey alone = {.image = load(*state, "p")};
	survey_image(&alone);
	assert_true(alone.code && alone.names && alone.lines);

	struct image *image = load(*state, "p");
	struct survey surveys[4];
	pthread_t threads[COUNT_OF(surveys)];
	for (size_t i = 0; i < COUNT_OF(surveys); i++) {
		surveys[i] = (struct survey){.image = image};
		assert_int_equal(pthread_create(&threads[i], NULL, survey_image, &surveys[i]), 0);
	}
	alone.image = image;
	for (size_t i = 0; i < COUNT_OF(surveys); i++) {
		pthread_join(threads[i], NULL);
		assert_memory_equal(&surveys[i], &alone, sizeof alone);
	}
}

static void damaged_files_are_survived(void **state)
{
	struct workshop *shop = *state;
	write_file("p.c", program);
	shell(shop, A64 "gcc -g -Wl,-z,max-page-size=4096,-z,norelro p.c -o p");
	size_t size = strtoul(shell(shop, "wc -c <p"), NULL, 10);
	const char *intact = shell(shop, "cat p");
	size_t named = 0;
	unsigned short seed[3] = {1, 2, 3};
	for (int turn = 0; turn < 300; turn++) {
		char *damaged = arena_copy(&shop->arena, intact, size);
		for (int i = 0; i < 20; i++)
			damaged[(size_t)nrand48(seed) % size] = (char)nrand48(seed);
		FILE *file = fopen("damaged", "w");
		fwrite(damaged, 1, turn % 10 ? size : (size_t)nrand48(seed) % size, file);
		fclose(file);
		struct survey survey = {.image = load(shop, "damaged")};
		survey_image(&survey);
		assert_true(image_state(survey.image) == IMAGE_READY ||
			    image_problem(survey.image));
		named += survey.names != 0;
	}
	assert_in_range(named, 150, 299);
}

static void a_perf_map_names_anonymous_memory(void **state)
{
	shell(*state, "mkdir tmp");
	write_file("tmp/perf-77.map", "5000 20 replaced\n"
				      "not a line\n"
				      "0x5020 0x10 LazyCompile:* f a.js:1\r\n"
				      "5000 10 Lfoo;::bar");
	struct image_set *images = images_with(*state, (struct image_options){.symfs = "."});
	struct image *image = image_set_add_anonymous(images, 77);
	assert_string_equal(image_name(image), "/tmp/perf-77.map");
	assert_int_equal(image_state(image), IMAGE_ANONYMOUS);
	assert_string_equal(name_at(image, 0x500c), "Lfoo;::bar");
	assert_string_equal(name_at(image, 0x5010), "");
	assert_string_equal(name_at(image, 0x502f), "LazyCompile:* f a.js:1");
}

static void a_patch_has_its_own_code_and_the_symbols_of_what_it_patches(void **state)
{
	static const uint32_t old[] = {1, 2, 3};
	static const uint32_t new[] = {7};
	struct image_set *images = images_with(*state, (struct image_options){0});
	struct image *code = image_set_add_code(images, "jit", "hot", 0x80,
						(struct bytes){(const uint8_t *)old, sizeof old});
	struct image *patch = image_set_add_patch(images, code, 0x84,
						  (struct bytes){(const uint8_t *)new, sizeof new});
	assert_int_equal(word_at(code, 0x84), 2);
	assert_int_equal(word_at(patch, 0x84), 7);
	assert_string_equal(image_name(patch), "jit");
	assert_string_equal(name_at(patch, 0x84), "hot");
	assert_int_equal(image_symbol(patch, 0x84)->offset, 0x80);
	assert_string_equal(name_at(code, 0x8c), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    workshop_test(functions_and_stubs_are_where_objdump_shows_them),
	    workshop_test(a_stripped_library_keeps_its_dynamic_symbols),
	    workshop_test(code_is_read_at_its_file_offset),
	    workshop_test(an_ifunc_stub_is_named_after_its_function),
	    workshop_test(thumb_functions_start_at_even_offsets),
	    workshop_test(aliases_are_chosen_as_perf_does),
	    workshop_test(a_symbol_without_size_ends_at_the_next_or_with_its_section),
	    workshop_test(the_innermost_symbol_wins),
	    workshop_test(names_are_demangled_without_parameters),
	    workshop_test(a_name_that_would_explode_stays_mangled),
	    workshop_test(stubs_are_demangled_unless_the_options_say_not_to),
	    workshop_test(lines_are_those_of_addr2line),
	    workshop_test(code_without_debug_information_has_no_lines),
	    workshop_test(threads_share_an_image),
	    workshop_test(damaged_files_are_survived),
	    workshop_test(a_perf_map_names_anonymous_memory),
	    workshop_test(a_patch_has_its_own_code_and_the_symbols_of_what_it_patches),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
