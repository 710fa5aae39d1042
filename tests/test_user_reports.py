"""What users of other CoreSight decoders have reported in public, and what etmdecode does.

Snapshots that are written by hand or begin in mid-frame are in test_snapshots.py and
test_aarch32.py, and profiles with no trace, no binary or no lines in test_export.py.
"""
import json
import os
import resource
import struct
import unittest

import support
from fixtures import records
from support import etmdecode, executed, inputs

APP = """
code /bin/app
    main:   nop
            bl leaf
    .Lback: svc #0
    leaf:   nop
            nop
            ret
process 100 /bin/app
"""
RUN = "start main; atoms EE; address .Lback; exception call leaf"
RAN = ["main+0x0", "main+0x4", "leaf+0x0", "leaf+0x4", "leaf+0x8", "main+0x8"]


class Reports(support.TestCase):
    def test_trace_of_which_nothing_decodes_has_its_cause_named(self):
        """Linaro/OpenCSD #35"""
        for page, cause in (
                (APP, "no trace bytes"),
                (f"{APP}trace 100\n atoms EEE", "first sync"),
                (f"{APP}trace 100\n start 0x900000; atoms E", "no mapping"),
                (APP.replace("app\n", "app absent\n", 1) + f"trace 100\n {RUN}",
                 "/bin/app.* was not found")):
            with self.subTest(cause):
                done = etmdecode(*inputs(self.fixture(page)))
                self.assertEqual(done.stdout, "")
                self.assertRegex(done.stderr, f"(?s)no instruction was decoded.*{cause}")

    def test_metadata_of_256_cpus_with_longer_blocks_is_read(self):
        """Linaro/OpenCSD #44"""
        units = "".join(f"unit {cpu} extra-parameters:5\n" for cpu in range(256))
        fixture = self.fixture(f"recording per-cpu cpus=256 trbe version=2\n{units}{APP}"
                               f"trace 100 cpu=255\n {RUN}")
        self.assertEqual(executed(fixture, "--cpu", "255", "--strict"), RAN)

    def test_metadata_of_an_unknown_version_or_magic_is_named(self):
        """Linaro/OpenCSD #44"""
        fixture = self.fixture(f"recording version=7{APP}trace 100\n {RUN}")
        self.assertIn("version 7", etmdecode(*inputs(fixture), status=2).stderr)
        fixture = self.fixture(f"{APP}trace 100\n {RUN}")
        fixture.data.write_bytes(fixture.data.read_bytes().replace(b"\x40" * 8, b"\x61" * 8))
        self.assertIn("6161616161616161", etmdecode(*inputs(fixture), status=None).stderr)

    def test_system_wide_ete_with_absent_binaries_gives_a_line_for_each_cause(self):
        """google/llvm-propeller #372"""
        units = "".join(f"unit {cpu} trace-id:{cpu + 1}\n" for cpu in range(4))
        traces = "".join(f"trace 200 cpu={n % 4}\n start gone; atoms E\n"
                         f"trace 100 cpu={n % 4}\n {RUN}\n" for n in range(40))
        fixture = self.fixture(f"recording system-wide ete cpus=4\n{units}{APP}"
                               "code /bin/gone absent\n gone: ret\nprocess 200 /bin/gone\n"
                               + traces)
        self.assertEqual(executed(fixture), RAN * 40)
        done = etmdecode("export", "--format=autofdo", *inputs(fixture))
        self.assertIn("->", done.stdout)
        absent, = (line for line in done.stderr.splitlines() if "/bin/gone" in line)
        self.assertRegex(absent, r"not found.*\(40 times\)")
        self.assertLessEqual(len(done.stderr.splitlines()), 4)

    def test_an_exception_whose_return_address_is_never_met_stops_the_range(self):
        """Linaro/OpenCSD pull request 92"""
        for name, packets in (
                ("behind", "start leaf+4; exception irq leaf"),
                ("behind a branch's target", "start main; atoms E; exception irq main"),
                ("past a branch", "start main; exception irq leaf+4"),
                ("inside", "start leaf; exception irq leaf+6 form=long64 thumb")):
            fixture = self.fixture(f"{APP}trace 100\n {packets}; {RUN}")
            for engine in support.ENGINES:
                with self.subTest(name, engine=engine):
                    self.assertEqual(executed(fixture, f"--engine={engine}"), RAN)
                    self.assertRegex(etmdecode(*inputs(fixture), f"--engine={engine}").stderr,
                                     r"disagrees with the trace.*\(once\)")

    def test_what_an_engine_does_not_know_is_counted_and_reported(self):
        """Linaro/OpenCSD #17"""
        fixture = self.fixture(f"{APP}record 250 00\n"
                               f"trace 100\n start main; raw 08; {RUN}")
        for engine in support.ENGINES:
            with self.subTest(engine):
                self.assertEqual(executed(fixture, f"--engine={engine}"), RAN)
                said = etmdecode(*inputs(fixture), f"--engine={engine}").stderr
                self.assertRegex(said, r"malformed.*\(once\)")
                self.assertIn("250", said)

    def test_a_recording_of_9_gb_needs_no_more_heap(self):
        """google/autofdo #51. The gigabytes are a hole: tracing data, which no command reads."""
        fixture = self.fixture(f"recording pipe trbe{APP}trace 100\n {RUN}\ntrace 100\n {RUN}")
        data, hole, tracing_data = fixture.data.read_bytes(), 3_000_000_000, 66
        last_trace = data.rindex(struct.pack("<IHH", records.AUXTRACE, 0, 48))
        with fixture.data.open("wb") as file:
            file.write(data[:last_trace])
            for _ in range(3):
                file.write(records.record(tracing_data, records.words([hole])))
                file.seek(hole, os.SEEK_CUR)
            start = file.tell() + 48
            file.write(data[last_trace:])

        def cap_heap():
            if not os.environ.get("ETMDECODE_SANITIZER") and len(support.ETMDECODE) == 1:
                resource.setrlimit(resource.RLIMIT_DATA, (64 << 20, 64 << 20))

        done = etmdecode("report", "--json", *inputs(fixture), "--strict", "-j2",
                         preexec_fn=cap_heap)
        self.assertEqual(json.loads(done.stdout)["instructions"], 2 * len(RAN))
        listed = etmdecode("dump", fixture.data, "--packets", "--offset", f"{start}-{start}")
        self.assertRegex(listed.stdout, f"(?i){start:x}.*a.?sync")


if __name__ == "__main__":
    unittest.main()
