"""Recordings in the layout of Android's simpleperf."""
import json
import shutil

import support
from support import etmdecode, lines

from fixtures import simpleperf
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
KERNEL, MODULE = 0xffffffd000081000, 0xffffffd100000000


class SimpleperfCase(support.TestCase):
    def setUp(self):
        self.symdir = self.folder()

    def begin(self, **settings):
        self.options = Options(per_cpu=True, **settings)
        self.unit = Unit.of(self.options, 0)
        self.recording = simpleperf.Recording(self.options, self.unit)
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
        info = json.loads(self.run_on("info", "--json").stdout)
        self.assertEqual((info["events"], info["mode"]), (["cs-etm"], "system_wide"))

    def test_first_mappings_may_come_in_a_feature(self):
        self.install(self.app(), "app")
        self.recording.features[simpleperf.INIT_MAP] = self.mapping
        self.assertEqual(self.ran(), RAN)

    def test_absent_bytes_are_counted_and_the_rest_is_decoded(self):
        self.install(self.mapped_app(), "app")
        self.trace(Program(CODE, LOADED), PACKETS, saved=False)
        self.trace(Program(CODE, LOADED), PACKETS)
        self.assertEqual(self.ran(quiet=False), RAN * 2)
        info = json.loads(self.run_on("info", "--json").stdout)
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

    def test_a_module_is_placed_by_its_recorded_offset(self):
        self.kernel()
        source = "zram_read: cbz x0, zram_done\n nop\nzram_done: ret"
        module = assemble(source, 0, "relocatable")[0]
        self.install(module, "modules/z.ko")
        path = "/vendor/lib/modules/zram.ko"
        self.recording.add(self.recording.mmap(-1, MODULE, 0x4000, 0, path, module.build_id))
        self.recording.files([File(path, simpleperf.MODULE, 8, 0x48, [])])
        self.trace(Program(source, MODULE + 0x40), "start zram_read el=1; atoms EE")
        self.assertEqual(self.ran()[2:], ["app zram_read+0x0", "app zram_done+0x0"])
