"""A pack decodes as its recording did, with none of the binaries at hand."""
import http.server
import os
import resource
import shutil
import threading
import unittest

import support
from test_inject import APP, JITTED, RUN

PLAIN = f"{APP}process 100 /bin/app\ntrace 100\n {RUN}"


def packed_names(folder):
    return sorted(path.name for path in folder.glob("files/*/*"))


class Pack(support.TestCase):
    def assert_packs(self, fixture, names, *arguments):
        shown, pack = ("--itrace=i1i", "--strict"), self.folder() / "pack"
        expected = support.etmdecode(*support.inputs(fixture), *arguments, *shown).stdout
        support.etmdecode("pack", *support.inputs(fixture), *arguments, "-o", pack)
        shutil.rmtree(fixture.sysroot)
        self.assertEqual(support.etmdecode(pack, *shown).stdout, expected)
        self.assertEqual(packed_names(pack), names)
        self.assertEqual(os.listdir(pack.parent), ["pack"])

    def test_a_library_that_never_ran_stays_out(self):
        self.assert_packs(self.fixture(
            f"code /lib/idle.so shared at=0x801000\n idle: ret{APP}process 100 /bin/app\n"
            f"mmap2 100 /lib/idle.so\ntrace 100\n {RUN}"), ["app"])

    def test_jitdump(self):
        self.assert_packs(self.fixture(JITTED), ["host", "jit-100.dump"])

    def test_kcore_and_kallsyms(self):
        self.assert_packs(self.fixture(
            f"recording kernel directory{APP}code kernel at=0xffff800008000000\n _text: eret\n"
            " spare: nop\nkcore kernel\nmmap-kernel kernel\ncomm 100 app\n"
            "trace 100\n start _text el=1; atoms E"), ["kallsyms", "kcore"])

    def assert_packs_name(self, fixture, name, files):
        self.assertIn(f"{name}+0x0", support.executed(fixture))
        self.assert_packs(fixture, files)

    def test_a_separate_debug_file(self):
        fixture = self.fixture(PLAIN)
        app, objcopy = fixture.sysroot / "bin/app", "aarch64-linux-gnu-objcopy"
        support.run([objcopy, "--only-keep-debug", app, f"{app}.debug"])
        support.run([objcopy, "--strip-all", f"--add-gnu-debuglink={app}.debug", app])
        self.assert_packs_name(fixture, "leaf", ["app", "app"])

    def test_a_perf_map(self):
        self.assert_packs_name(self.fixture(
            f"recording samples{APP}file /tmp/perf-100.map\n 7000 10 compiled\n"
            "process 100 /bin/app\nmmap2 100 //anon at=0x7000 size=0x1000\nsample 100 0x7000\n"
            f"trace 100\n {RUN}"), "compiled", ["app", "perf-100.map"])

    def test_vmlinux(self):
        self.assert_packs_name(self.fixture(
            "recording kernel\ncode /vmlinux at=0xffff800008000000\n _text: eret\n spare: nop\n"
            "mmap-kernel /vmlinux\ncomm 100 app\ntrace 100\n start _text el=1; atoms E"),
            "_text", ["vmlinux"])

    def test_a_binary_that_is_only_ruled_out(self):
        self.assert_packs_name(self.fixture(
            f"{APP}code /bin/old\n spin: b spin\nprocess 100 /bin/old\nprocess 100 /bin/app\n"
            f"trace 100 no-start\n {RUN}"), "leaf", ["app", "old"])

    def test_two_builds_at_one_path(self):
        fixture = self.fixture(
            f"{APP}code /bin/new\n fresh: svc #0\ncomm 100 old exec\ncomm 200 new exec\n"
            "mmap2 100 /bin/app with-build-id\nmmap2 200 /bin/new name=/bin/app with-build-id\n"
            f"trace 100\n {RUN}\ntrace 200\n start fresh; exception call fresh+4")
        new = fixture.sysroot / "bin/new"
        build_id = support.run(["readelf", "-n", new]).stdout.split("Build ID: ")[1].split()[0]
        cached = fixture.sysroot / ".debug/.build-id" / build_id[:2] / build_id[2:]
        cached.mkdir(parents=True)
        new.rename(cached / "elf")
        self.assert_packs(fixture, ["app", "app"])

    def test_a_recorded_path_does_not_lead_out(self):
        fixture = self.fixture(f"{APP}comm 100 app\nmmap2 100 /bin/app name=/up/../../bin/..app\n"
                               f"trace 100\n {RUN}")
        (fixture.sysroot / "a/b").mkdir(parents=True)
        (fixture.sysroot / "up").symlink_to(fixture.sysroot / "a/b")
        (fixture.sysroot / "bin/..app").symlink_to("app")
        self.assert_packs(fixture, ["_.app"])

    def test_a_folder_that_holds_something_is_refused(self):
        folder = self.folder()
        (folder / "mine").touch()
        done = support.etmdecode("pack", *support.inputs(self.fixture(PLAIN)), "-o", folder,
                                 status=2)
        self.assertIn("is not empty", done.stderr)
        self.assertEqual(os.listdir(folder), ["mine"])

    def test_a_failed_write_leaves_nothing(self):
        folder = self.folder()
        support.etmdecode("pack", *support.inputs(self.fixture(PLAIN)), "-o", folder / "p",
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
                          status=2)
        self.assertEqual(os.listdir(folder), [])

    def test_a_pack_of_version_1_opens(self):
        done = support.etmdecode(support.ROOT / "fixtures/pack-v1", "--strict")
        self.assertIn("/app/launcher", done.stdout)
        self.assertIn("/app/sorter", done.stdout)

    def test_a_newer_version_is_refused(self):
        folder = self.folder()
        (folder / "etmdecode-pack").write_text("etmdecode pack 2\n")
        self.assertIn("is a pack of version 2", support.etmdecode(folder, status=2).stderr)

    def test_the_manuals_commands(self):
        self.assertIn("/app/calc", self.run_manual("pack.md", support.checked_in("demo")))

    def test_binaries_are_fetched_only_if_a_server_is_named(self):
        fixture = self.fixture(PLAIN)
        binary = (fixture.sysroot / "bin/app").read_bytes()

        class Server(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200 if self.path.endswith("/executable") else 404)
                self.send_header("Content-Length", str(len(binary)))
                self.end_headers()
                self.wfile.write(binary)

            def log_message(self, *_):
                pass

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Server))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.shutdown)
        local = {**os.environ, "DEBUGINFOD_CACHE_PATH": str(self.folder()), "no_proxy": "*"}
        served = {**local, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}"}
        for environment, names in ((local, []), (served, ["app"])):
            pack = self.folder()
            support.etmdecode("pack", fixture.data, "-o", pack, env=environment)
            self.assertEqual(packed_names(pack), names)
        self.assertIn("leaf", support.etmdecode(pack, "--strict").stdout)


if __name__ == "__main__":
    unittest.main()
