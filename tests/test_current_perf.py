"""What newer kernels, perf and distributions write."""
import lzma
import shutil
import struct
import unittest

import support
from fixtures.elf import Elf
from fixtures.toolchain import CROSS, compile_program

APP = """
code /bin/app
    main:   bl leaf
    .Lback: svc #0
    leaf:   ret
process 100 /bin/app
"""
RUN = "trace 100 time=1000009000\n start main; timestamp 1000005000; atoms EE; address .Lback\n"


class Recordings(support.TestCase):
    def test_features_and_records_of_perf_7_2_give_no_warning(self):
        for words in ("", "pipe"):
            fixture = self.fixture(
                f"recording {words}{APP}feature 32 00000000\nfeature 33 b700000000000000\n"
                f"feature 34 40000000\nrecord 85 00\nrecord 86 00\n{RUN}")
            self.assertEqual(support.etmdecode(*support.inputs(fixture)).stderr, "")

    def test_timestamps_may_be_asked_for_in_the_events_own_field(self):
        fixture = self.fixture(f"recording per-cpu kernel-clock\nunit 0 configr:0x40{APP}{RUN}")
        old, new = (struct.pack("<Q", 1 << 14 | bits) for bits in (1 << 28, 1 << 4))
        self.assertIn(old, fixture.data.read_bytes())
        fixture.data.write_bytes(fixture.data.read_bytes().replace(old, new))
        self.assertEqual(set(support.script(fixture, "--itrace=i1i", "-F", "time")), {"1.000005:"})

    def test_a_deferred_call_chain_joins_its_sample(self):
        marker, user, cookie = 2**64 - 640, 2**64 - 512, 0x100000007
        trailer = "00" * 64
        fixture = self.fixture(
            f"recording samples callchains{APP}sample 100 leaf {marker} {cookie}\n"
            f"sample 100 leaf {marker} {cookie + 1}\n"
            f"record 22 {struct.pack('<4Q', cookie, 2, user, 0x401004).hex()}{trailer}\n{RUN}")
        done = support.etmdecode(*support.inputs(fixture), "--itrace=e", "-F", "ip,sym")
        self.assertEqual((done.stdout.split()[1::2], done.stderr), (["leaf", "main", "leaf"], ""))


class DebugFiles(support.TestCase):
    def test_mini_debug_info_names_the_functions_of_a_stripped_file(self):
        fixture = self.fixture(APP + RUN)
        app, mini = fixture.sysroot / "bin/app", self.folder() / "mini"
        support.run([CROSS + "objcopy", "--only-keep-debug", app, mini])
        mini.write_bytes(lzma.compress(mini.read_bytes()))
        support.run([CROSS + "objcopy", "--strip-all", f"--add-section=.gnu_debugdata={mini}", app])
        self.assertEqual(support.executed(fixture), ["main+0x0", "leaf+0x0"])

    @support.extended
    @support.needs("dwz")
    def test_the_alternate_file_of_dwz_is_found_under_symfs(self):
        source = "struct point { long x, y, z; } at; int _start(void) { return at.x; }"
        built = compile_program(source, "-gdwarf-4", "-nostdlib", "-static", "-Wl,-Ttext=0x401000",
                                "-fdebug-prefix-map=/=/built/in/")
        fixture = self.fixture("comm 100 app\nmmap2 100 /app at=0x401000 offset="
                               f"{Elf(built).sections['.text'].offset}\n"
                               "trace 100\n start 0x401000; atoms E")
        app, twin, common = (fixture.sysroot / name for name in ("app", "twin", "common.debug"))
        fixture.sysroot.mkdir(exist_ok=True)
        for copy in (app, twin):
            shutil.copy(built, copy)
        shown = ("export", "--format=lcov", *support.inputs(fixture))
        expected = support.etmdecode(*shown).stdout
        self.assertIn("SF:/built/in/", expected)
        support.run(["dwz", "-m", common, "-M", "/common.debug", app, twin])
        self.assertEqual(support.etmdecode(*shown).stdout, expected)
        support.etmdecode("pack", *support.inputs(fixture), "-o", pack := self.folder() / "pack")
        common.unlink()
        self.assertNotEqual(support.etmdecode(*shown, status=None).stdout, expected)
        self.assertEqual(support.etmdecode(*shown[:2], pack).stdout, expected)


if __name__ == "__main__":
    unittest.main()
