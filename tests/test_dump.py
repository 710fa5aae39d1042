"""dump lists the records and packets that perf and OpenCSD's lister find, where they lie."""
import re
import unittest

import support
from support import etmdecode

PAGE = """
    recording per-cpu cpus=2 timestamps {container}
    code /bin/app
        main: bl leaf
        leaf: svc #0
    process 100 /bin/app
    trace 100 cpu=0
        start main; timestamp 0x1234; atoms EN; exception call leaf+4
        cpu 1; raw 55 55; start leaf; raw 08 f7 f7
    """
START = ["a-sync", "trace-info", "trace-on"]
CONTEXT = " el0 aarch64 non-secure cid=0x64"
FIRST = START + ["address 0x401000" + CONTEXT, "timestamp 0x1234", "atoms EN", "exception 0x2",
                 "address 0x401008"]
SECOND = ["not-synced bytes=2", *START, "address 0x401004" + CONTEXT, "malformed",
          "not-synced bytes=2"]


def dump(*arguments, **options):
    return etmdecode("dump", *arguments, **options).stdout


def packets(listing):
    """The offset, ID, bytes and words of each."""
    found = re.findall(r"^(0x\w+) +id=0x(\w\w)((?: \w\w)*)  +(.*)", listing, re.MULTILINE)
    return [(int(at, 16), unit, bytes.fromhex(data), words) for at, unit, data, words in found]


def words(listing):
    return [packet[3] for packet in packets(listing)]


def records(listing):
    found = re.findall(r"^(0x\w+) +record (\w+) size=(\w+)", listing, re.MULTILINE)
    return {(int(at, 16), name, int(size, 16)) for at, name, size in found}


def values(text, pattern):
    """What the pattern's groups find: atoms as they are, and numbers by value."""
    return [atoms or int(number, 16) for atoms, number in re.findall(pattern, text, re.MULTILINE)]


OURS = r"  (?:atoms (\w+)|(?:address|timestamp) (0x\w+))"
THEIRS = r"(?:I_ATOM.*; ([EN]+)|(?:I_ADDR.*?Addr=|I_TIMESTAMP .*?val = )(0x\w+))"


class Dump(support.TestCase):
    def data(self, container=""):
        return self.fixture(PAGE.format(container=container)).data

    def test_each_container_gives_the_packets_of_the_page(self):
        for container in ("", "pipe", "zstd", "directory", "killed"):
            with self.subTest(container):
                self.assertEqual(words(dump(self.data(container))), FIRST + SECOND)

    def test_filters(self):
        data = self.data()
        self.assertEqual(words(dump(data, "--cpu", "1")), SECOND)
        self.assertEqual(words(dump(data, "--trace-id", "0x10")), FIRST)
        at = [packet[0] for packet in packets(dump(data))]
        self.assertEqual(words(dump(data, "--offset", f"{at[4]:#x}-{at[5]}")), FIRST[4:6])
        self.assertIn("FIRST-LAST", etmdecode("dump", data, "--offset", "9-1", status=2).stderr)

    def test_each_packet_starts_at_its_offset(self):
        data = support.checked_in("threads").data
        held, listed = data.read_bytes(), packets(dump(data))
        self.assertGreater(len(listed), 1000)
        self.assertEqual([held[at] | 1 for at, _, packet, _ in listed if packet],
                         [packet[0] | 1 for _, _, packet, _ in listed if packet])

    def test_frames_hold_the_bytes_of_the_packets(self):
        data = self.data()
        framed = "".join(re.findall(r"id=0x10((?: \w\w\b(?!=))+)", dump(data, "--frames")))
        self.assertEqual(bytes.fromhex(framed),
                         b"".join(packet[2] for packet in packets(dump(data, "--cpu=0"))))

    def test_cut_file_is_listed_as_far_as_it_goes(self):
        data = self.data()
        cut = self.folder() / "cut"
        cut.write_bytes(data.read_bytes()[:packets(dump(data))[4][0] + 16])
        self.assertEqual(words(dump(cut, status=2))[:4], FIRST[:4])

    def test_records_are_listed_when_the_metadata_is_bad(self):
        data = self.data()
        whole, held = records(dump(data)), bytearray(data.read_bytes())
        at = next(at for at, name, _ in whole if name == "AUXTRACE_INFO")
        held[at + 16] = 99
        data.write_bytes(held)
        self.assertEqual(records(dump(data, status=2)), whole)

    @support.needs_perf
    def test_records_and_packets_are_perfs(self):
        recording = support.checked_in("demo")
        theirs = support.perf("report", "-D", "-f", *support.inputs(recording)).stdout
        ours = dump(recording.data)
        found = re.findall(r"(0x\w+) \[(0x\w+)\]: PERF_RECORD_(\w+)", theirs)
        self.assertEqual(records(ours), {(int(at, 16), name, int(size, 16))
                                         for at, size, name in found})
        self.assertGreater(len(values(ours, OURS)), 100)
        self.assertCountEqual(values(ours, OURS), values(theirs, THEIRS))

    @support.needs_shared
    @support.needs("trc_pkt_lister")
    def test_snapshots_have_the_packets_of_opencsds_lister(self):
        for name, unit, ours, theirs in (
                ("juno_r1_1", "10", OURS, THEIRS),
                ("TC2", "10", r"  (P_HDR.*\w|BRANCH.*\w)()", r"\t(P_HDR.*\w|BRANCH.*\w)()"),
                ("TC2", "13", r"  (ATOM.*\w|BRANCH.*\w)()", r"\t(ATOM.*\w|BRANCH.*\w)()")):
            with self.subTest(name=name, unit=unit):
                folder = support.SHARED / "recordings/snapshots" / name
                listed = support.run(["trc_pkt_lister", "-ss_dir", folder, "-logstdout", "-id",
                                      "0x" + unit], cwd=self.folder()).stdout
                self.assertGreater(len(values(listed, theirs)), 100)
                self.assert_same_lines(values(dump(folder, "--trace-id", "0x" + unit), ours),
                                       values(listed, theirs))

    def test_manual(self):
        self.assertIn(" frame id=", self.run_manual("dump.md", support.checked_in("threads")))


if __name__ == "__main__":
    unittest.main()
