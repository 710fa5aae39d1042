#include "workshop.h"

#include "base/cause.h"

#define LINKED 0xffff800080000000
#define MOVED 0xffff800082400000
#define MODULE 0xffff80007c000000
#define MODULE_SIZE 0x1000

#define NOP 0xd503201f
#define RET 0xd65f03c0

static const char kallsyms[] = "ffff800082400000 T _text\n"
			       "ffff800082400000 T _stext\n"
			       "ffff800082400004 T listed\n"
			       "ffff800082400008 t $x\n"
			       "ffff800082400100 D data\n"
			       "ffff80007c000000 t entry\t[my_mod]\n"
			       "ffff80007c000400 t late\t[my_mod]\n"
			       "ffff80007d000000 T other\t[other_mod]\n";

static struct build_id build_vmlinux(struct workshop *shop)
{
	write_file("k.s", ".global _text, schedule\n"
			  "_text: nop\n"
			  ".type schedule, %function\n"
			  "schedule: nop\n"
			  "ret\n"
			  ".size schedule, 8\n");
	shell(shop, A64 "as -g k.s -o k.o && " A64 "ld --build-id -e _text -Ttext=%#lx k.o -o k",
	      LINKED);
	return build_id_by_readelf(shop, "k");
}

/* Holds RET, RET, RET at the kernel's address, and NOP at the module's. */
static void build_kcore(struct workshop *shop)
{
	write_file("c.s", "ret\nret\nret\n.section .module, \"ax\"\nnop\n");
	shell(shop,
	      "mkdir kcore_dir && " A64 "as c.s -o c.o && " A64
	      "ld -n -s -e 0 -Ttext=%#lx --section-start=.module=%#lx c.o -o kcore_dir/kcore",
	      MOVED, MODULE);
	write_file("kcore_dir/kallsyms", kallsyms);
}

static struct image *kernel_with(struct workshop *shop, struct image_options options,
				 const struct build_id *id)
{
	return image_set_add_kernel(images_with(shop, options), "_text", MOVED, id);
}

static void vmlinux_is_moved_to_where_the_kernel_ran(void **state)
{
	struct source_line line;
	struct build_id id = build_vmlinux(*state);
	struct image *image = kernel_with(*state, (struct image_options){.vmlinux = "k"}, &id);
	assert_true(image_is_kernel(image));
	assert_string_equal(image_name(image), "[kernel.kallsyms]");
	assert_int_equal(word_at(image, MOVED + 8), RET);
	assert_int_equal(image_code(image, LINKED).size, 0);
	assert_string_equal(name_at(image, MOVED + 8), "schedule");
	assert_int_equal(image_elf_address(image, MOVED + 4),
			 address_by_nm(*state, "k", "schedule"));
	assert_true(image_source_line(image, MOVED + 8, &line));
	assert_int_equal(line.number, 5);
	assert_string_equal(notes_of(*state), "");
}

static void vmlinux_is_found_by_its_build_id(void **state)
{
	struct build_id id = build_vmlinux(*state);
	struct image_options options = {.symfs = "r[oo]t"};
	shell(*state, "mkdir -p 'r[oo]t/boot' && echo other >'r[oo]t/boot/vmlinux-6.0'");
	assert_int_equal(image_cause(kernel_with(*state, options, &id)), CAUSE_NO_KERNEL);
	shell(*state, "mv k 'r[oo]t/boot/vmlinux-6.1'");
	assert_string_equal(image_file(kernel_with(*state, options, &id)),
			    "r[oo]t/boot/vmlinux-6.1");
	assert_null(image_file(kernel_with(*state, options, NULL)));
}

static void another_vmlinux_is_not_used(void **state)
{
	build_vmlinux(*state);
	struct image *image =
	    kernel_with(*state, (struct image_options){.vmlinux = "k"}, &(struct build_id){{1}, 1});
	assert_int_equal(image_state(image), IMAGE_WRONG_BUILD_ID);
	assert_string_equal(name_at(image, MOVED + 8), "");
	assert_contains(notes_of(*state), "--vmlinux is not used, since k has build-id");
}

static void a_hidden_kernel_address_comes_from_kallsyms(void **state)
{
	build_vmlinux(*state);
	write_file("kallsyms", kallsyms);
	struct image_options options = {.vmlinux = "k", .kallsyms = "kallsyms"};
	struct image *image = image_set_add_kernel(images_with(*state, options), "_text", 0, NULL);
	assert_int_equal(word_at(image, MOVED + 8), RET);

	write_file("kallsyms", "0000000000000000 T _text\n");
	image = image_set_add_kernel(images_with(*state, options), "_text", 0, NULL);
	assert_int_equal(word_at(image, LINKED + 8), RET);
	assert_contains(notes_of(*state), "copy /proc/kallsyms as root");
	assert_contains(notes_of(*state), "taken not to have moved");
}

static void kallsyms_gives_names_without_code(void **state)
{
	struct workshop *shop = *state;
	write_file("kallsyms", kallsyms);
	struct image *image =
	    kernel_with(shop, (struct image_options){.kallsyms = "kallsyms"}, NULL);
	struct image *module =
	    image_set_add_module(shop->images, "/no/my-mod.ko.xz", MODULE, MODULE_SIZE, NULL);
	assert_int_equal(image_state(image), IMAGE_NOT_FOUND);
	assert_string_equal(name_at(image, MOVED), "_stext");
	assert_string_equal(name_at(image, MOVED + 8), "listed");
	assert_string_equal(name_at(image, MODULE), "");
	assert_string_equal(image_name(module), "[my_mod]");
	assert_contains(image_problem(module), "[my_mod] at /no/my-mod.ko.xz was not found");
	assert_string_equal(name_at(module, MODULE + 8), "entry");
}

static void kallsyms_of_another_boot_serves_the_kernel_but_not_its_modules(void **state)
{
	write_file("kallsyms", kallsyms);
	struct image_set *images =
	    images_with(*state, (struct image_options){.kallsyms = "kallsyms"});
	struct image *image = image_set_add_kernel(images, "_text", LINKED, NULL);
	assert_string_equal(name_at(image, LINKED + 4), "listed");
	assert_string_equal(
	    name_at(image_set_add_module(images, "[my_mod]", MODULE, MODULE_SIZE, NULL), MODULE),
	    "");
}

static void kcore_is_preferred_for_code_and_vmlinux_for_symbols(void **state)
{
	build_vmlinux(*state);
	build_kcore(*state);
	struct image *image = kernel_with(
	    *state, (struct image_options){.vmlinux = "k", .recording_folder = "."}, NULL);
	assert_string_equal(image_file(image), "./kcore_dir/kcore");
	assert_int_equal(word_at(image, MOVED + 4), RET);
	assert_string_equal(name_at(image, MOVED + 4), "schedule");
}

static void kcore_alone_serves_the_kernel_modules_and_generated_code(void **state)
{
	struct workshop *shop = *state;
	build_kcore(shop);
	struct image *image =
	    kernel_with(shop, (struct image_options){.recording_folder = "."}, NULL);
	assert_int_equal(word_at(image, MOVED + 4), RET);
	assert_string_equal(name_at(image, MOVED + 4), "listed");

	image = image_set_add_module(shop->images, "[my_mod]", MODULE, MODULE_SIZE, NULL);
	assert_int_equal(word_at(image, MODULE), NOP);
	assert_string_equal(name_at(image, MODULE), "entry");

	image =
	    image_set_add_ksymbol(shop->images, "bpf_prog_1", MODULE, 4, (struct bytes){0}, false);
	assert_int_equal(word_at(image, MODULE), NOP);
	image = image_set_add_ksymbol(shop->images, "bpf_prog_2", MODULE + 0x100000, 4,
				      (struct bytes){0}, false);
	assert_int_equal(image_cause(image), CAUSE_KERNEL_GENERATED_CODE);
	assert_string_equal(name_at(image, MODULE + 0x100000), "bpf_prog_2");
}

static void build_module(struct workshop *shop)
{
	write_file("m.s", ".type entry, %function\n"
			  "entry: bl schedule\n"
			  "cbz x0, cold\n"
			  "bl other\n"
			  "b cold\n"
			  ".section .init.text, \"ax\"\n"
			  "setup: nop\n"
			  ".section .text.unlikely, \"ax\"\n"
			  ".balign 64\n"
			  "cold: tbz x0, #1, entry\n"
			  ".section .plt, \"a\"\n"
			  ".byte 0\n"
			  ".section .text.late, \"ax\"\n"
			  ".type late, %function\n"
			  "late: ret\n");
	shell(shop, A64 "as -g m.s -o my-mod.ko");
}

static void a_module_is_linked_as_ld_would(void **state)
{
	struct workshop *shop = *state;
	struct source_line line;
	build_vmlinux(shop);
	build_module(shop);
	write_file("kallsyms", kallsyms);
	write_file("m.ld", "schedule = 0xffff800082400004; other = 0xffff80007d000000;\n"
			   "SECTIONS { .text 0xffff80007c000000 : { *(.text) *(.text.unlikely) }\n"
			   "/DISCARD/ : { *(.init.text .plt .text.late .debug*) } }\n");
	char *rest =
	    shell(shop, A64 "ld -T m.ld my-mod.ko -o linked && gzip my-mod.ko && " A64
			    "objdump -d linked | grep -E '\t(b|bl|cbz|tbz)\t' | cut -f1,2");
	shell(shop, "echo ffff800082400004 T schedule >>kallsyms");

	kernel_with(shop, (struct image_options){.kallsyms = "kallsyms"}, NULL);
	struct image *image =
	    image_set_add_module(shop->images, "my-mod.ko.gz", MODULE, MODULE_SIZE, NULL);
	size_t count = 0;
	for (; rest; count++) {
		uint64_t address = hex(strsep(&rest, "\t"));
		assert_int_equal(word_at(image, address), hex(strsep(&rest, "\n")));
	}
	assert_int_equal(count, 5);
	uint64_t cold = address_by_nm(shop, "linked", "cold");
	assert_string_equal(name_at(image, cold), "cold");
	assert_true(image_source_line(image, cold, &line));
	assert_int_equal(line.number, 10);
	assert_int_equal(word_at(image, MODULE + 0x400), RET);
	assert_string_equal(notes_of(shop), "");
}

static void what_is_not_known_of_a_module_is_left_out(void **state)
{
	struct workshop *shop = *state;
	build_vmlinux(shop);
	build_module(shop);
	kernel_with(shop, (struct image_options){.vmlinux = "k"}, NULL);
	struct image *image =
	    image_set_add_module(shop->images, "my-mod.ko", MODULE, MODULE_SIZE, NULL);
	assert_int_equal(image_code(image, MODULE).size, 8);
	assert_int_equal(image_code(image, MODULE + 8).size, 0);
	assert_int_equal(image_code(image, MODULE + 12).size, 4);
	assert_string_equal(name_at(image, MODULE + 8), "entry");
	assert_contains(notes_of(shop), "branches in [my_mod] whose targets are not known (1)");
	assert_contains(notes_of(shop), "not known where .text.late of [my_mod] was loaded");

	uint64_t out_of_reach = MODULE - 0x10000000;
	image = image_set_add_module(shop->images, "my-mod.ko", out_of_reach, MODULE_SIZE, NULL);
	assert_int_equal(image_code(image, out_of_reach).size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
	    workshop_test(vmlinux_is_moved_to_where_the_kernel_ran),
	    workshop_test(vmlinux_is_found_by_its_build_id),
	    workshop_test(another_vmlinux_is_not_used),
	    workshop_test(a_hidden_kernel_address_comes_from_kallsyms),
	    workshop_test(kallsyms_gives_names_without_code),
	    workshop_test(kallsyms_of_another_boot_serves_the_kernel_but_not_its_modules),
	    workshop_test(kcore_is_preferred_for_code_and_vmlinux_for_symbols),
	    workshop_test(kcore_alone_serves_the_kernel_modules_and_generated_code),
	    workshop_test(a_module_is_linked_as_ld_would),
	    workshop_test(what_is_not_known_of_a_module_is_left_out),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
