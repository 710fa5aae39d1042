"""No output replaces a file that the command reads, however that file was found."""
import shutil
import unittest

import support
from support import etmdecode
from test_inject import APP, JITTED, RUN
from test_snapshots import SnapshotCase

PLAIN = f"{APP}process 100 /bin/app\ntrace 100\n {RUN}"
WRITERS = ("inject -o", "export --format=folded -o", "export --format=autofdo -o",
           "export --format=perfetto -o", "check --update --expect", "pack -o")


class Spared(SnapshotCase):
    def assert_spared(self, path, *arguments, writers=WRITERS):
        before = path.read_bytes()
        for writer in writers:
            with self.subTest(writer, path=path.name):
                refusal = etmdecode(*writer.split(), path, *arguments, status=None)
                after = path.read_bytes()
                path.write_bytes(before)
                self.assertEqual((refusal.returncode, after), (2, before))
                self.assertIn(str(path), refusal.stderr)

    def test_a_binary_wherever_it_is_found(self):
        fixture, cache, pack = self.fixture(PLAIN), self.folder(), self.folder()
        app = fixture.sysroot / "bin/app"
        build_id = support.run(["readelf", "-n", app]).stdout.split("Build ID:")[1].split()[0]
        cached = cache / ".build-id" / build_id[:2] / build_id[2:] / "elf"
        cached.parent.mkdir(parents=True)
        shutil.copy(app, cached)
        etmdecode("pack", *support.inputs(fixture), "-o", pack)
        self.assert_spared(app, *support.inputs(fixture))
        self.assert_spared(app, fixture.data, "--symdir", fixture.sysroot)
        self.assert_spared(cached, fixture.data, "--buildid-dir", cache)
        self.assert_spared(next(pack.glob("files/*/app")), pack)

    def test_a_library_that_never_ran(self):
        fixture = self.fixture("code /lib/idle.so shared at=0x801000\n idle: ret" + PLAIN)
        self.assert_spared(fixture.sysroot / "lib/idle.so", *support.inputs(fixture))

    def test_a_binary_from_merge(self):
        fixture, profile = self.fixture(PLAIN), self.folder() / "profile"
        etmdecode("export", "--format=folded", *support.inputs(fixture), "-o", profile)
        self.assert_spared(fixture.sysroot / "bin/app", profile, writers=["merge -o"])

    def test_a_jitdump(self):
        fixture = self.fixture(JITTED)
        self.assert_spared(next(fixture.sysroot.rglob("jit-100.dump")), *support.inputs(fixture))

    def test_a_list_of_names(self):
        names, fixture = self.folder() / "names", self.fixture(PLAIN)
        for text, symbols in (("main\n", ""), ("", "main,")):
            names.write_text(text)
            self.assert_spared(names, *support.inputs(fixture), f"-S{symbols}file://{names}")

    def test_the_files_of_a_snapshot_that_is_named_by_its_ini_file(self):
        folder = self.snapshot().folder
        self.assert_spared(folder / "ETB.bin", folder / "snapshot.ini",
                           writers=[writer for writer in WRITERS if "autofdo" not in writer])

    def test_an_older_output_beside_the_binaries_is_replaced(self):
        fixture = self.fixture(PLAIN)
        output = fixture.sysroot / "bin/app.folded"
        output.write_text("old")
        etmdecode("export", "--format=folded", *support.inputs(fixture), "-o", output)
        self.assertIn("main;leaf", output.read_text())


if __name__ == "__main__":
    unittest.main()
