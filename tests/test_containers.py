"""However the trace was stored, it decodes to the same instructions."""
import unittest
from textwrap import dedent

import support

CODE = """
code /bin/app
    one:   svc #0
    two:   svc #0
    three: ret
process 100 /bin/app
"""
TWO_CPUS = """
trace 100 cpu=0
    start one; timestamp 1000001000; exception call two
trace 100 cpu=2
    start two; timestamp 1000002000; exception call three
"""
BOTH = ["one+0x0", "two+0x0"]


class Containers(support.TestCase):
    def build(self, words, units="", records="", trace=TWO_CPUS):
        return self.fixture("\n".join([f"recording per-cpu cpus=3 timestamps {words}",
                                       dedent(units), CODE, dedent(records), dedent(trace)]))

    def assert_decodes(self, fixture):
        for engine in support.ENGINES:
            self.assertEqual(support.executed(fixture, f"--engine={engine}"), BOTH)

    def test_each_kind_of_file(self):
        for words in "version=0", "version=1", "version=2", "trbe", "zstd", "directory", "killed":
            with self.subTest(words):
                self.assert_decodes(self.build(words))

    def test_pipe(self):
        fixture = self.build("pipe")
        done = support.etmdecode("-i", "-", "--symfs", fixture.sysroot, "--itrace=i1i", "-F",
                                 "ip,sym", input=fixture.data.read_bytes(), text=False)
        self.assertEqual(done.stdout.split(), [b"401000", b"one", b"401004", b"two"])

    def test_cpus_that_are_offline_or_differ_in_kind(self):
        self.assert_decodes(self.build("", units="unit 1 offline\nunit 2 ete"))

    def test_trace_ids_from_the_hardware(self):
        for name, records in {"version 0": "hw-id 5 cpu=0\nhw-id 6 cpu=2",
                              "one ID in two sinks": "hw-id 1 sink=7 cpu=0\nhw-id 1 sink=8 cpu=2",
                              }.items():
            fixture = self.build("version=2", records=records)
            with self.subTest(name):
                self.assertEqual(
                    support.script(fixture, "--itrace=i1i", "-F", "cpu,ip", "--strict"),
                    ["[000] 401000", "[002] 401004"])

    def test_newer_records_and_features_are_skipped_and_counted(self):
        fixture = self.build("", records="record 63 0102030405060708\nfeature 100 01020304")
        self.assert_decodes(fixture)
        said = support.etmdecode(*support.inputs(fixture)).stderr
        self.assertRegex(said, r"skipped 1 unknown record \(type 63\)")
        self.assertRegex(said, r"skipped 1 unknown header feature \(number 100\)")

    def test_overlapping_snapshots_print_nothing_twice(self):
        self.assert_decodes(self.build("snapshot", trace="""
            trace 100 hold
                start one; timestamp 1000001000; exception call two
            drain 100
            trace 100 hold
                start two; timestamp 1000002000; exception call three
            drain 100
            """))


if __name__ == "__main__":
    unittest.main()
