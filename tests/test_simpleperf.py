"""Recordings in the layout of Android's simpleperf."""
import json
import shutil
from dataclasses import replace

import support
from support import etmdecode, lines

from fixtures import records, simpleperf
from fixtures.options import Options
from fixtures.ring import sink_bytes
from fixtures.simpleperf import File
from fixtures.snapshot import Program
from fixtures.toolchain import assemble
from fixtures.units import Unit

CODE = "main: bl leaf\n b main\nleaf: ret"
PACKETS = "start main; atoms EE; address main+4; atoms E"
RAN = ["app main+0x0", "app leaf+0x0", "app main+0x4"]
PID, LOADED, PATH = 1234, 0x7f00001000, "/system/bin/app"
ETMV4_2_DEVARCH = 0x47724a13
KERNEL, MODULE = 0xffffffd000081000, 0xffffffd100000000


class SimpleperfCase(support.TestCase):
    def setUp(self):
        self.symdir = self.folder()

    def begin(self, listed=None, **settings):
        """`listed` is what the metadata says of the unit, where that is not the truth."""
        self.options = Options(per_cpu=True, **settings)
        self.unit = Unit.of(self.options, 0)
        self.recording = simpleperf.Recording(self.options, replace(self.unit, **listed or {}))
        self.recording.add(self.recording.comm(PID, "app"))

    def install(self, elf, name):
        (self.symdir / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(elf.path, self.symdir / name)

    def trace(self, program, packets, **options):
        data = program.trace(self.unit, packets, PID)
        self.recording.trace(PID, sink_bytes([(self.unit.trace_id, data)], self.options.trbe),
                             **options)

    def run_on(self, *arguments, **options):
        path = self.recording.write(self.folder() / "perf.data")
        return etmdecode(*arguments, "-i", path, "--symdir", self.symdir, **options)

    def info(self):
        return json.loads(self.run_on("info", "--json").stdout)

    def ran(self, *options, quiet=True):
        done = self.run_on("--itrace=i1i", "-F", "comm,ip,sym,symoff", *options)
        if quiet:
            self.assertEqual(done.stderr, "")
        return [" ".join(line.split()[::2]) for line in lines(done.stdout)]


class Process(SimpleperfCase):
    def app(self, stripped=False, with_id=True, **settings):
        """Traces a position-independent program once, and gives its file and its MMAP."""
        self.begin(**settings)
        elf, _ = assemble(CODE, LOADED, "shared", stripped)
        self.mapping = self.recording.mmap(PID, LOADED, 0x1000, elf.sections[".text"].offset, PATH,
                                           elf.build_id * with_id)
        self.trace(Program(CODE, LOADED), PACKETS)
        return elf

    def mapped_app(self, **settings):
        elf = self.app(**settings)
        self.recording.add(self.mapping)
        return elf

    def test_every_layout_decodes_with_a_binary_of_any_name_and_folder(self):
        for settings in ({}, {"version": 0}, {"trbe": True}, {"tid_in": "vmid"}, {"zstd": True},
                         {"system_wide": True}, {"trbe": True, "zstd": True}):
            with self.subTest(**settings):
                self.install(self.mapped_app(**settings), "deep/er/renamed.so")
                self.trace(Program(CODE, LOADED), PACKETS)
                self.assertEqual(self.ran(), RAN * 2)

    def test_it_is_packed_and_checked(self):
        self.install(self.mapped_app(), "deep/renamed.so")
        pack, golden = self.folder(), self.folder() / "golden"
        self.run_on("pack", "-o", pack)
        self.run_on("check", "--expect", golden, "--update")
        self.assertIn("main+0x0 (app) => leaf+0x0 (app)", golden.read_text())
        printed = self.run_on("script").stdout
        self.trace(Program(CODE, LOADED), PACKETS)
        self.run_on("check", "--expect", golden, status=1)
        shutil.rmtree(self.symdir / "deep")
        etmdecode("check", pack, "--expect", golden, "--strict")
        etmdecode("diff", "-", pack, input=printed)

    def test_info_has_the_event_and_the_mode_from_the_meta_info(self):
        self.mapped_app(system_wide=True)
        info = self.info()
        self.assertEqual((info["events"], info["mode"]), (["cs-etm"], "system_wide"))

    def test_first_mappings_may_come_in_a_feature(self):
        for zstd in (False, True):
            with self.subTest(zstd=zstd):
                self.install(self.app(system_wide=True, zstd=zstd), "app")
                self.recording.features[simpleperf.INIT_MAP] = self.recording.stored(self.mapping)
                self.assertEqual(self.ran(), RAN)

    def test_an_etmv4_unit_that_is_listed_as_ete_is_read_as_etmv4(self):
        self.install(self.mapped_app(listed={"ete": True, "devarch": ETMV4_2_DEVARCH}), "app")
        self.trace(Program(CODE, LOADED), "start main; atoms E; exception-return; atoms E")
        for engine in ("native", "opencsd"):
            self.assertEqual(self.ran("--engine", engine), RAN + RAN[:2])
        self.assertEqual([unit["protocol"] for unit in self.info()["units"]], ["ETMv4"])

    def test_the_trace_id_that_the_kernel_announces_replaces_the_listed_one(self):
        self.install(self.mapped_app(listed={"trace_id": 0x22}), "app")
        self.recording.add(self.recording.hw_id(PID, self.unit.trace_id | 1 << 56))
        self.assertEqual(self.ran(), RAN)

    def test_a_span_that_is_flagged_as_partial_is_reported(self):
        self.install(self.mapped_app(trbe=True), "app")
        self.trace(Program(CODE, LOADED), PACKETS, flags=simpleperf.AUX_PARTIAL)
        self.assertEqual(self.ran(quiet=False), RAN * 2)
        self.assertIn("wrapped or was cut", self.run_on("--strict", status=1).stderr)

    def test_records_that_the_recorder_dropped_are_reported(self):
        self.install(self.mapped_app(), "app")
        counts = "userspace_lost_samples=3,userspace_lost_non_samples={},other=4"
        self.recording.meta_info["record_stat"] = counts.format(0)
        self.assertEqual(self.ran(), RAN)
        self.recording.meta_info["record_stat"] = counts.format(12)
        self.assertRegex(self.run_on().stderr, "dropped 12 records.* --user-buffer-size")

    def test_a_recording_that_saved_none_of_its_trace_says_so(self):
        self.begin()
        self.trace(Program(CODE, LOADED), PACKETS, saved=False)
        said = self.run_on().stderr
        self.assertRegex(said, "traced but not saved: .* --user-buffer-size")
        self.assertNotRegex(said, "-m,SIZE|sink is enabled")

    def test_absent_bytes_are_counted_and_the_rest_is_decoded(self):
        self.install(self.mapped_app(), "app")
        self.trace(Program(CODE, LOADED), PACKETS, saved=False)
        self.trace(Program(CODE, LOADED), PACKETS)
        self.assertEqual(self.ran(quiet=False), RAN * 2)
        info = self.info()
        self.assertEqual(info["unsaved_bytes"], info["trace_bytes"] // 2)

    def test_another_build_of_the_same_name_is_not_used(self):
        self.mapped_app()
        self.install(assemble(CODE + "\nnop", LOADED, "shared")[0], "app")
        done = self.run_on()
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"/system/bin/app .*/app has build-id .* --symdir DIR")

    def test_with_no_build_id_the_only_file_of_that_name_is_used(self):
        self.install(self.mapped_app(with_id=False), "bin/app")
        (self.symdir / "bin/loop").symlink_to(self.symdir)
        self.assertEqual(self.ran(), RAN)
        self.install(assemble(CODE + "\nnop", LOADED, "shared")[0], "other/app")
        self.assertEqual(self.ran(quiet=False), [])

    def test_with_no_build_id_the_whole_path_tells_files_of_one_name_apart(self):
        self.install(self.mapped_app(with_id=False), "symbols" + PATH)
        for other in ("a/bin/app", "othersystem/bin/app"):
            self.install(assemble("nop\n" + CODE, LOADED, "shared")[0], other)
        self.assertEqual(self.ran(), RAN)

    def test_a_stripped_binary_takes_the_recorded_symbols(self):
        for feature in (simpleperf.FILE, simpleperf.FILE2):
            with self.subTest(feature):
                self.begin()
                elf, _ = assemble(CODE, 0x401000, stripped=True)
                self.install(elf, "app")
                offset = elf.sections[".text"].offset
                self.recording.add(self.recording.mmap(PID, 0x401000, 12, offset, PATH,
                                                       elf.build_id))
                self.recording.files([
                    File("/other", simpleperf.ELF, 0, 0, [(0x401000, 12, "wrong")]),
                    File(PATH, simpleperf.ELF, 0x401000, offset,
                         [(0x401000, 8, "main"), (0x401008, 4, "_Z4leafv")])], feature)
                self.trace(Program(CODE, 0x401000), PACKETS)
                self.assertEqual(self.ran(), RAN)

    def test_a_damaged_list_of_files_is_reported_and_the_trace_decoded(self):
        self.install(self.mapped_app(), "app")
        self.recording.features[simpleperf.FILE2] = b"\4\0\0\0\x0a\x7fab"
        self.assertEqual(self.ran(quiet=False), RAN)
        self.assertIn("damaged", self.run_on().stderr)

    def test_a_missing_symdir_is_refused(self):
        self.mapped_app()
        self.assertIn("--symdir: cannot list", self.run_on("--symdir", "absent", status=2).stderr)


class Launch(SimpleperfCase):
    """The recorder's child calls exec, and of all that ran, only the program is at hand."""

    CODE = "main: bl leaf\n br x0\nleaf: ret"
    LINKER, CHILD = 0x7e00001000, 0x5500001000

    def launch(self, first_offset):
        """The kernel maps all of a program as data, and then its code over that."""
        self.begin()
        made, program = self.recording, Program(self.CODE, LOADED)
        elf, _ = assemble(self.CODE, LOADED, "shared")
        self.install(elf, "app")
        made.add(made.mmap(PID, self.CHILD, 0x1000, 0x1000, "/system/bin/simpleperf", b"1" * 16))
        made.add(made.mmap(PID, self.CHILD + 0x1000, 0x1000, 0, "/data/reserved", protection=0))
        made.add(made.comm(PID, "launched", live=True))
        made.add(made.mmap(PID, LOADED - 0x1000, 0x4000, first_offset, PATH,
                           protection=records.PROT_READ, live=True))
        made.add(made.mmap(PID, LOADED, 0x1000, 0x1000, PATH, elf.build_id, live=True))
        made.add(made.mmap(PID, self.LINKER, 0x1000, 0, "/system/bin/linker64", live=True))
        self.trace(program, f"""start {self.CHILD}; atoms ENE; exception call {self.CHILD + 64}
                                resume {self.LINKER}; atoms NEE; address main
                                atoms E; exception instruction-fault leaf
                                resume leaf; atoms E; address main+4
                                atoms E; address {self.LINKER}; atoms EN""")

    def test_the_program_is_decoded_whole(self):
        self.launch(0)
        self.assertEqual(self.ran(quiet=False), [line.replace("app", "launched") for line in RAN])

    def test_data_mappings_do_not_move_a_branch_target(self):
        self.launch(0x1000)
        profile = self.run_on("export", "--format=autofdo").stdout
        self.assertEqual([line for line in lines(profile) if "->" in line],
                         ["1000->1008:1", "1004->0:1", "1008->1004:1"])

    def test_a_mapping_with_no_access_is_not_code(self):
        self.launch(0)
        spaces = json.loads(self.run_on("maps", "--json").stdout)["spaces"]
        kinds = {each["name"]: each["kind"] for space in spaces for each in space["mappings"]}
        self.assertEqual((kinds["/data/reserved"], kinds["/system/bin/linker64"]), ("data", "file"))


class Kernel(SimpleperfCase):
    CODE = "_text: nop\n_stext: bl schedule\n eret\nschedule: ret"

    def kernel(self, start=KERNEL + 4, name="[kernel.kallsyms]_stext"):
        """KASLR has moved it."""
        self.begin(kernel=True)
        vmlinux = Program(self.CODE, 0xffffffc000081000).elf
        self.install(vmlinux, "out/kernel.elf")
        self.recording.add(self.recording.mmap(-1, 0, 2**64 - 1, 0, "[bpf]"))
        self.recording.add(self.recording.mmap(-1, start, 2**64 - 1 - start, 0, name,
                                               vmlinux.build_id))
        self.trace(Program(self.CODE, KERNEL), "start _stext el=1; atoms EE")

    def test_the_kernel_is_placed_by_the_start_of_its_mapping(self):
        self.kernel()
        self.assertEqual(self.ran(), ["app _stext+0x0", "app schedule+0x0"])

    def test_an_old_recording_places_it_by_its_kallsyms_of_any_length(self):
        for others in (0, 5000):
            with self.subTest(others):
                self.kernel(0, "[kernel.kallsyms]")
                self.recording.kallsyms("".join(f"{KERNEL + 4096 + 4 * n:x} t other{n}\n"
                                                for n in range(others)) + f"{KERNEL:x} T _text\n")
                self.assertEqual(self.ran(), ["app _stext+0x0", "app schedule+0x0"])

    def test_kallsyms_may_begin_at_stext(self):
        self.kernel(0, "[kernel.kallsyms]")
        self.recording.kallsyms(f"{KERNEL + 4:x} T _stext\n")
        self.assertEqual(self.ran(), ["app _stext+0x0", "app schedule+0x0"])

    def test_a_stripped_vmlinux_is_placed_by_its_text_section(self):
        self.begin(kernel=True)
        vmlinux = assemble(self.CODE, 0xffffffc000081000, stripped=True)[0]
        self.install(vmlinux, "vmlinux")
        self.recording.add(self.recording.mmap(-1, KERNEL, 2**64 - 1 - KERNEL, 0,
                                               "[kernel.kallsyms]_stext", vmlinux.build_id))
        self.recording.kallsyms(f"{KERNEL:x} T _stext\n{KERNEL + 12:x} T schedule\n")
        self.trace(Program(self.CODE, KERNEL), "start _stext el=1; atoms EE")
        self.assertEqual(self.ran(), ["app _stext+0x4", "app schedule+0x0"])

    def test_what_is_absent_has_a_remedy_that_simpleperf_allows(self):
        self.kernel()
        shutil.rmtree(self.symdir / "out")
        self.recording.add(self.recording.mmap(-1, MODULE, 0x4000, 0, "[zram]"))
        for address in (MODULE, KERNEL - 0x100000):
            self.trace(Program(self.CODE, KERNEL), f"start {address} el=1; atoms E")
        said = self.run_on().stderr
        self.assertRegex(said, r"kallsyms\] .* was not found: pass --symdir DIR with its vmlinux")
        self.assertIn("[zram] was not found: pass --symdir DIR with its .ko file", said)
        self.assertIn("[bpf] cannot be read, since the kernel generated it", said)
        self.assertNotIn("--kcore", said)


class Module(SimpleperfCase):
    """The loader sizes the .plt in front of the code, so the file does not tell where that is."""

    CODE = "nop\nzram_read: cbz x0, zram_done\n nop\nzram_done: ret"
    PATH = "/vendor/lib/modules/zram-lz4.ko"
    RAN = ["app zram_read+0x0", "app zram_done+0x0"]

    def module(self, text, path=PATH, with_id=True, name="modules/z.ko"):
        self.begin(kernel=True)
        module = simpleperf.kernel_module(".type helper, %function; helper:" + self.CODE)
        self.install(module, name)
        self.recording.add(self.recording.mmap(-1, MODULE, 0x4000, 0, path,
                                               module.build_id * with_id))
        self.trace(Program(self.CODE, text), "start zram_read el=1; atoms EE")

    def list_symbols(self, text):
        """The copy on the device has lost its local symbols."""
        self.recording.kallsyms(f"{text + 4:x} t zram_read\t[zram_lz4]\n"
                                f"{text + 12:x} t zram_done\t[zram_lz4]\n")

    def test_it_is_placed_by_its_recorded_offset(self):
        for feature, distance in ((simpleperf.FILE, 0x40), (simpleperf.FILE2, 0x40),
                                  (simpleperf.FILE2, 0)):
            with self.subTest(feature=feature, distance=distance):
                self.module(MODULE + distance)
                self.recording.files([File(self.PATH, simpleperf.MODULE, 4, distance + 4, [])],
                                     feature)
                self.assertEqual(self.ran(), self.RAN)

    def test_one_whose_file_the_recorder_did_not_find_is_placed_by_kallsyms(self):
        for with_id, name in ((True, "z.ko"), (False, "modules/zram-lz4.ko")):
            with self.subTest(name):
                self.module(MODULE + 0x40, "[zram_lz4]", with_id, name)
                self.recording.files([File("[zram_lz4]", simpleperf.MODULE, 0, 0, [])])
                self.list_symbols(MODULE + 0x40)
                self.assertEqual(self.ran(), self.RAN)

    def call_absent_kernel(self, distance, packets):
        self.begin(kernel=True)
        module = simpleperf.kernel_module("zram_read: bl printk\n nop\n ret")
        self.install(module, "zram.ko")
        printk = MODULE + distance
        self.recording.add(self.recording.mmap(-1, printk, 2**64 - 1 - printk, 0,
                                               "[kernel.kallsyms]_stext", b"1" * 20))
        self.recording.add(self.recording.mmap(-1, MODULE, 0x4000, 0, "[zram]", module.build_id))
        self.recording.kallsyms(f"{printk:x} T _stext\n{printk:x} T printk\n"
                                f"{MODULE + 0x40:x} t zram_read\t[zram]\n")
        self.trace(Program(self.CODE), f"""start {MODULE + 0x40} el=1; {packets}
                                           address {MODULE + 0x44}; atoms E""")

    def test_a_call_through_a_veneer_is_reported_and_decoding_resumes(self):
        self.call_absent_kernel(1 << 30, f"atoms EE; address {MODULE + (1 << 30)}; atoms NEE")
        self.assertEqual(self.ran(quiet=False), ["app zram_read+0x4", "app zram_read+0x8"])
        self.assertIn("[zram] that go through the loader's veneers (1)", self.run_on().stderr)

    def test_its_calls_into_an_absent_kernel_go_where_kallsyms_says(self):
        self.call_absent_kernel(1 << 24, "atoms ENEE")
        self.assertEqual(self.ran(quiet=False), [f"app zram_read+{at:#x}" for at in (0, 4, 8)])
        losses = [bucket["binary"] for bucket in self.info()["buckets"] if bucket["lost"]]
        self.assertEqual(losses, ["[kernel.kallsyms]"])

    def test_its_code_is_not_hidden_by_the_overstated_size_of_another(self):
        self.module(MODULE + 0x40)
        self.list_symbols(MODULE + 0x40)
        self.recording.add(self.recording.mmap(-1, MODULE - 0x2000, 0x5000, 0, "[other]"))
        self.assertEqual(self.ran(), self.RAN)
