"""Code that no record leads to: the KPTI trampoline, the vDSO, modules, BPF and copies of kcore."""
import gzip
import lzma
import os
import struct
import unittest

import support
from fixtures import kernel_code
from fixtures.elf import Elf, core_file
from fixtures.kernel_code import KERNEL_ADDRESS, VDSO_ADDRESS
from fixtures.toolchain import assemble

MODULE = 0xffff7fff90000000  # out of a call's reach from the kernel
RET = struct.pack("<I", 0xd65f03c0)


def kernel(code, words="", at=KERNEL_ADDRESS):
    return (f"recording kernel {words}\ncode /vmlinux at={KERNEL_ADDRESS}{code}\n"
            f"mmap-kernel /vmlinux at={at}\n")


def addresses(fixture, *arguments, **options):
    printed = support.script(fixture, "--itrace=i1i", "-F", "ip", *arguments, **options)
    return [int(line, 16) for line in printed]


def said(fixture, *arguments):
    return support.etmdecode(*support.inputs(fixture), *arguments, status=None).stderr


def zstd_frame(data):
    """One segment with one raw block (RFC 8878)."""
    return (struct.pack("<IBI", 0xfd2fb528, 0xa0, len(data))
            + (len(data) << 3 | 1).to_bytes(3, "little") + data)


def cache(fixture, name, contents):
    path = fixture.sysroot / ".debug" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    return path


class Case(support.TestCase):
    def assert_runs(self, fixture, expected, packed):
        """Also from a pack, which holds those files."""
        self.assertEqual(support.executed(fixture, "--strict"), expected)
        pack = self.folder() / "pack"
        support.etmdecode("pack", *support.inputs(fixture), "-o", pack)
        self.assertEqual(sorted(path.name for path in pack.glob("files/*/*")), packed)
        fixture.data, fixture.sysroot = pack, self.folder()
        self.assertEqual(support.executed(fixture, "--strict"), expected)


class Trampoline(Case):
    RAN = ["main+0x0", "ask+0x0", "__entry_tramp_text_start+0x0", "__entry_tramp_text_start+0x8",
           "vectors+0x4", "vectors+0x8", "serve+0x0",
           *(f"ret_to_user+{4 * n:#x}" for n in range(5)),
           "tramp_exit+0x0", "ask+0x4", "main+0x4"]

    def system_call(self, address=0xffffffffff5f4000, more="", before_6_4=False):
        return self.fixture(
            kernel(kernel_code.trampoline(address, before_6_4), "directory" * bool(more),
                   KERNEL_ADDRESS + 0x2400000) + more + f"""
code /bin/app
    main:    bl ask
    .Lback:  svc #0
    ask:     svc #0
    .Lasked: ret
process 100 /bin/app
trace 100
    start main; atoms E; exception call .Lasked; address-context {address} el=1
    atoms EE; address .Ltrampled; atoms EE; address ret_to_user; atoms E; address {address + 0x800}
    atoms E; exception-return; address-context .Lasked el=0; atoms E; address .Lback
    exception call ask
""")

    def test_it_is_found_at_whatever_address_the_build_gives_it(self):
        for address in (0xffffffffff5f4000, 0xfffffbfffddf8000):
            for engine in support.ENGINES:
                self.assertEqual(
                    support.executed(self.system_call(address), "--strict", f"--engine={engine}"),
                    self.RAN)

    def test_older_kernels_branch_to_its_start_plus_an_offset(self):
        self.assert_runs(self.system_call(before_6_4=True),
                         [name.replace("exit", "exit_native") for name in self.RAN],
                         ["app", "vmlinux"])

    def test_a_kcore_is_enough(self):
        fixture = self.system_call(more="kcore /vmlinux")
        (fixture.sysroot / "vmlinux").unlink()
        self.assert_runs(fixture, self.RAN, ["app", "kallsyms", "kcore"])

    def test_vmlinux_supplies_it_where_the_kcore_ends_before_it(self):
        fixture = self.system_call(more="kcore /vmlinux")
        text = Elf(fixture.sysroot / "vmlinux").contents(".text")
        (fixture.data / "kcore_dir/kcore").write_bytes(
            core_file(fixture.address("_text"), text[:4096]))
        self.assertEqual(support.executed(fixture, "--strict"), self.RAN)

    def test_a_stack_runs_from_main_through_the_kernel_and_back(self):
        printed = support.etmdecode(*support.inputs(self.system_call()), "--itrace=i1ig9", "-F",
                                    "ip,sym").stdout
        stacks = [chain.split()[1::2] for chain in printed.split("\n\n") if chain.strip()]
        self.assertEqual(stacks[self.RAN.index("serve+0x0")],
                         ["serve", "ret_to_user", "ask", "main"])
        self.assertEqual(stacks[-2:], [["ask", "main"], ["main"]])


class Vdso(Case):
    CODE = "__kernel_gettimeofday: cbz x0, 1f\nnop\n1: ret"
    RAN = [f"__kernel_gettimeofday+{offset:#x}" for offset in (0, 4, 8) * 2]
    ENTRY = VDSO_ADDRESS + 0x1000
    RUN = f"""
comm 100 app
mmap2 100 [vdso] at={VDSO_ADDRESS} size=0x10000
trace 100
    start {ENTRY}; atoms NE; address {ENTRY}; atoms NE; address {ENTRY}
"""

    def in_vmlinux(self, image, words="", more=""):
        return self.fixture(kernel(kernel_code.holding(image), words) + more + self.RUN)

    def in_cache(self, *images):
        fixture = self.fixture(self.RUN)
        for image in images:
            cache(fixture, f"[vdso]/{image.build_id.hex()}/vdso", image.data)
        return fixture

    def test_it_is_taken_from_vmlinux_and_packed_alone(self):
        fixture = self.fixture(f"code /vmlinux at={KERNEL_ADDRESS}"
                               + kernel_code.holding(kernel_code.vdso(self.CODE)) + self.RUN)
        self.assert_runs(fixture, self.RAN, ["_vdso_"])
        self.assertIn("\nlinked-vdso\t", (fixture.data / "etmdecode-pack").read_text())

    def test_it_is_taken_from_a_kcore(self):
        fixture = self.in_vmlinux(kernel_code.vdso(self.CODE), "directory", "kcore /vmlinux")
        (fixture.sysroot / "vmlinux").unlink()
        self.assert_runs(fixture, self.RAN, ["_vdso_", "kallsyms", "kcore"])
        self.assertNotIn("linked-vdso", (fixture.data / "etmdecode-pack").read_text())

    def test_that_of_another_version_of_linux_is_refused(self):
        fixture = self.in_vmlinux(kernel_code.vdso(self.CODE, (6, 13, 0)))
        self.assertEqual(addresses(fixture, status=None), [])
        self.assertIn("vmlinux is not that of Linux 6.12.0: pass --vmlinux", said(fixture))

    def test_one_that_the_trace_contradicts_gives_no_instruction(self):
        fixture = self.in_vmlinux(kernel_code.vdso("other: b 1f\nnop\n1: ret"))
        self.assertEqual(addresses(fixture, status=None), [])
        self.assertIn("[vdso]: the code disagrees with the trace", said(fixture))

    def test_the_cached_one_of_the_recorded_release_is_chosen(self):
        other = "other: cbz x0, 1f\n1: ret"
        fixture = self.in_cache(kernel_code.vdso(other, (6, 1, 0)), kernel_code.vdso(other),
                                kernel_code.vdso(self.CODE, salt="6.12.0"))
        self.assertEqual(said(fixture), "")
        self.assert_runs(fixture, self.RAN, ["_vdso_"])

    def test_a_cached_one_that_only_may_be_it_is_named(self):
        fixture = self.in_cache(kernel_code.vdso(self.CODE))
        self.assertEqual(support.executed(fixture), self.RAN)
        self.assertIn("stands in for [vdso]", said(fixture))

    def test_of_two_that_may_be_it_neither_is_taken(self):
        fixture = self.in_cache(kernel_code.vdso(self.CODE), kernel_code.vdso("other: ret"))
        self.assertEqual(addresses(fixture, status=None), [])
        self.assertIn("several builds in the build-id cache could be it", said(fixture))

    @unittest.skipIf(os.uname().machine == "aarch64", "this process's vDSO would be for Arm")
    def test_our_own_is_tried_on_the_recorded_release(self):
        release = kernel_code.string_feature(kernel_code.OSRELEASE, os.uname().release)
        fixture = self.fixture(release + self.RUN)
        if os.environ.get("ETMDECODE_SANITIZER") != "qemu":
            self.assertIn("/proc/self/mem holds no code for Arm", said(fixture))


class Modules(Case):
    KERNEL = "\n _text: nop\n first: ret\n second: ret"
    LONE = f"""
code /lib/m.ko at={MODULE} module
    work: cbz x0, work
          ret
comm 100 app
mmap -1/0 /lib/m.ko name=/lib/m.ko.xz
trace 100
    start work el=1; atoms NE
"""

    def test_the_cache_may_hold_one_in_any_compression(self):
        for compress in (lzma.compress, gzip.compress, zstd_frame):
            fixture = self.fixture(kernel(self.KERNEL) + self.LONE)
            module = Elf(fixture.sysroot / "lib/m.ko")
            name = module.build_id.hex()
            cache(fixture, f".build-id/{name[:2]}/{name[2:]}/elf", compress(module.data))
            self.assert_runs(fixture, ["work+0x0", "work+0x4"], ["m.ko.xz", "vmlinux"])

    def test_one_that_is_cut_short_is_named(self):
        fixture = self.fixture(kernel(self.KERNEL) + self.LONE)
        packed = zstd_frame((fixture.sysroot / "lib/m.ko").read_bytes())
        (fixture.sysroot / "lib/m.ko.xz").write_bytes(packed[:-9])
        self.assertIn("m.ko.xz does not decompress to an ELF file", said(fixture))

    def test_far_calls_go_through_veneers_and_near_ones_straight_to_the_other_module(self):
        """.plt comes first, with room for one veneer more than the module calls symbols."""
        work = MODULE + 4 * 12
        fixture = self.fixture(kernel(self.KERNEL) + f"""
{kernel_code.NEOVERSE_N1}
code /lib/base.ko at={MODULE + 0x8000} module
    pad:  nop
    help: ret{kernel_code.module()}
code /lib/m.ko at={MODULE} module
    work: bl second
          bl first
          bl help
          bl second
          adrp x0, work{kernel_code.module("base")}
comm 100 app
mmap -1/0 /lib/m.ko
mmap -1/0 /lib/base.ko
trace 100
    start {work} el=1; atoms EE; address second; atoms E; address {work + 4}
    atoms EE; address first; atoms E; address {work + 8}; atoms EE; address {work + 12}
    atoms EE; address second
""")
        order = [symbol.name for symbol in Elf(fixture.sysroot / "lib/m.ko").symbols()
                 if symbol.name in ("first", "second")]
        first, second = ([MODULE + 12 * order.index(name) + 4 * n for n in range(3)]
                         for name in ("first", "second"))
        self.assertEqual(addresses(fixture, "--strict"), [
            work, *second, KERNEL_ADDRESS + 8, work + 4, *first, KERNEL_ADDRESS + 4,
            work + 8, MODULE + 0x8000 + 12 + 4, work + 12, *second])
        printed = support.script(fixture, "--insn-trace=disasm", "-F", "ip,disasm")
        self.assertIn(f"adrp x16, #{KERNEL_ADDRESS:#x}", printed[1])
        self.assertIn("add x16, x16, #8", printed[2])
        self.assertIn("br x16", printed[3])


class Kcore(Case):
    def cached(self, trace, text=KERNEL_ADDRESS, module="m"):
        """The kcore has a RET where vmlinux has a NOP, and the module right behind the kernel."""
        fixture = self.fixture(kernel("\n _text: nop\n nop\n ret") + f"""
comm 100 app
mmap -1/0 [m] at={KERNEL_ADDRESS + 0x4000} size=0x1000
trace 100
    start _text el=1; {trace}""")
        build_id = Elf(fixture.sysroot / "vmlinux").build_id.hex()
        folder = f"[kernel.kcore]/{build_id}/2026010112000000"
        cache(fixture, f"{folder}/kcore", core_file(text, RET * 0x1400))
        cache(fixture, f"{folder}/kallsyms",
              f"{text:x} T _text\n{text + 0x4000:x} t work\t[{module}]\n".encode())
        return fixture

    def test_a_cached_one_serves_the_kernel_and_its_modules(self):
        self.assert_runs(self.cached("atoms E; address _text+0x4000; atoms E"),
                         ["_text+0x0", "work+0x0"], ["_kernel.kallsyms__ffff800008000000",
                                                     "_m__ffff800008004000", "kallsyms", "vmlinux"])

    def test_a_cached_one_of_another_boot_is_not_used(self):
        self.assertEqual(len(addresses(self.cached("atoms E", KERNEL_ADDRESS - 0x1000))), 3)

    def test_a_cached_one_does_not_serve_a_module_that_it_lacks(self):
        fixture = self.cached("atoms E; address _text+0x4000; atoms E", module="earlier")
        self.assertEqual(addresses(fixture), [KERNEL_ADDRESS])
        self.assertIn("[m] was not found", said(fixture))

    def test_a_module_that_loads_later_is_not_walked_through_free_pages(self):
        fixture = self.fixture(f"""
recording kernel directory
code memory at={MODULE}
    early: ret
           .org 0x3000
           ret
kcore memory
comm 100 app
mmap -1/0 [early] at={MODULE} size=0x8000
trace 100
    start early el=1; atoms E; address early+0x2000; atoms E; address early; atoms E
""")
        self.assertEqual(addresses(fixture), [MODULE, MODULE])
        self.assertIn("loaded after perf starts, so load it first", said(fixture))


class Guests(Case):
    def test_trace_at_el1_is_not_walked_through_a_kernel_at_el2(self):
        for words in ("per-cpu tid-in=vmid", "tid-in=none"):
            fixture = self.fixture(kernel("\n _text: eret\n host: nop; ret", words) + """
comm 100 qemu
trace 100
    start _text el=2; atoms E; address-context host el=1; atoms E; address host
    exception irq host; address-context host el=2; atoms E
""")
            for engine in support.ENGINES:
                with self.subTest(words, engine=engine):
                    self.assertEqual(support.executed(fixture, f"--engine={engine}"),
                                     ["_text+0x0", "host+0x0", "host+0x4"])
            self.assertIn("a guest's kernel ran", said(fixture))


class Bpf(Case):
    TAG = "00a1b2c3d4e5f607"

    def program(self, feature, words="", more=""):
        code = "\n _text: eret\n .Lfree: nop; nop; nop; ret"
        return self.fixture(kernel(code, words) + f"""{more}
{feature}
ksymbol bpf_prog_{self.TAG}_filter .Lfree 8
ksymbol bpf_prog_{self.TAG}_helper .Lfree+8 8
comm 100 app
trace 100
    start .Lfree el=1; atoms EE; address .Lfree+4; atoms E
""")

    def feature(self, tag):
        code = assemble("bl 1f; ret; 1: nop; ret", 0x401000)[0].contents(".text")
        return kernel_code.bpf_feature(KERNEL_ADDRESS + 4, tag, code[:8], code[8:])

    def test_its_code_comes_from_the_header(self):
        self.assert_runs(self.program(self.feature(self.TAG)), [
            f"bpf_prog_{self.TAG}_{place}"
            for place in ("filter+0x0", "helper+0x0", "helper+0x4", "filter+0x4")], ["vmlinux"])

    def test_neither_another_program_nor_an_older_kcore_stands_in(self):
        fixture = self.program(self.feature("11" * 8), "per-cpu directory", "kcore /vmlinux")
        self.assertEqual(addresses(fixture, status=None), [])
        self.assertIn("the kernel generated it during the recording", said(fixture))


if __name__ == "__main__":
    unittest.main()
