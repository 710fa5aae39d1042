"""OpenCSD's test snapshots in ../shared, against the counts that OpenCSD 1.8 gives for them."""
import configparser
import csv
import json
import struct
import unittest

from support import SHARED, TestCase, etmdecode, needs_shared

SNAPSHOTS = SHARED / "recordings/snapshots"
MAY_NEED_A_NEWER_LIBRARY = {"maxspec78_commopt0", "armv8_1m_branches"}
NEWER = "newer OpenCSD"


def rows_of(name):
    with (SNAPSHOTS / "counts.tsv").open() as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["snapshot"] == name]


def expected(name):
    return {(row["buffer"], int(row["trace_id"], 16)):
            (int(row["ranges"]), int(row["instructions"])) for row in rows_of(name)}


def decoded(name, *options):
    """The counts that are not zero, and all that was said."""
    done = etmdecode("info", "--json", SNAPSHOTS / name, *options)
    return {(source["buffer"], source["trace_id"]): (source["ranges"], source["instructions"])
            for source in json.loads(done.stdout)["sources"]
            if source["ranges"]}, done.stdout + done.stderr


@needs_shared
class Snapshots(unittest.TestCase):
    def each(self):
        names = sorted(path.parent.name for path in SNAPSHOTS.glob("*/snapshot.ini"))
        self.assertTrue(names)
        return names

    def test_ranges_and_instructions_of_each_buffer_and_trace_id(self):
        for name in self.each():
            with self.subTest(name):
                counts, said = decoded(name)
                if name not in MAY_NEED_A_NEWER_LIBRARY or NEWER not in said:
                    self.assertEqual(counts, expected(name))

    def test_the_library_is_right_or_is_said_to_be_too_old(self):
        for name in self.each():
            with self.subTest(name):
                counts, said = decoded(name, "--engine=opencsd")
                if counts != expected(name):
                    self.assertIn(NEWER, said)

    def test_the_engines_agree_where_the_library_is_right(self):
        for name in self.each():
            rows = rows_of(name)
            for buffer in {row["buffer"] for row in rows if row["opencsd_1.3"] == "same"}:
                with self.subTest(name, buffer=buffer):
                    etmdecode("info", SNAPSHOTS / name, "--buffer", buffer, "--engine=verify")

    def test_every_byte_is_accounted_for(self):
        for name in self.each():
            with self.subTest(name):
                info = json.loads(etmdecode("info", "--json", SNAPSHOTS / name).stdout)
                self.assertEqual(sum(bucket["bytes"] for bucket in info["buckets"]),
                                 info["trace_bytes"])

    def test_a_snapshot_with_no_instructions_says_why(self):
        for name in self.each():
            if not rows_of(name):
                with self.subTest(name):
                    done = etmdecode(SNAPSHOTS / name)
                    self.assertEqual(done.stdout, "")
                    self.assertRegex(done.stderr, r"no instruction was decoded: \w")


def ini(path):
    sections = configparser.ConfigParser(strict=False, inline_comment_prefixes=";")
    sections.read(path)
    return sections


def elf_of_dumps(folder):
    """Each dump is a segment."""
    dumps = {}
    for device in ini(folder / "snapshot.ini")["device_list"].values():
        for name, dump in ini(folder / device).items():
            if name.startswith("dump") and "file" in dump:
                offset, length = (int(dump.get(key, "0"), 0) for key in ("offset", "length"))
                code = (folder / dump["file"]).read_bytes()[offset:]
                dumps.setdefault(int(dump["address"], 0), code[:length or None])
    headers = b"\x7fELF\2\1\1" + struct.pack(
        "<9xHHI3QI6H", 2, 183, 1, 0, 64, 0, 0, 64, 56, len(dumps), 64, 0, 0)
    offset = len(headers) + 56 * len(dumps)
    for address, code in dumps.items():
        headers += struct.pack("<II6Q", 1, 5, offset, address, address, len(code), len(code), 1)
        offset += len(code)
    return headers + b"".join(dumps.values())


@needs_shared
class BareBuffers(TestCase):
    def test_the_buffer_and_the_code_are_enough(self):
        for name, file, buffer in (
                ("TC2", "cstrace.bin", "ETB_0"), ("juno_r1_1", "cstrace.bin", "ETB_0"),
                ("tc2-ptm-rstk-t32", "PTM_0_2.bin", "PTM_0_2"), ("q_elem", "session2.bin", "ETB_2"),
                ("001-ack_test", "session1.bin", "ETB_1"), ("src_addr", "session1.bin", "ETB_1")):
            elf = self.folder() / "code.elf"
            elf.write_bytes(elf_of_dumps(SNAPSHOTS / name))
            with self.subTest(name):
                counts, _ = decoded(f"{name}/{file}", "--image", elf, "--mismatch=follow")
                self.assertCountEqual(counts.values(), [
                    count for source, count in expected(name).items() if source[0] == buffer])
