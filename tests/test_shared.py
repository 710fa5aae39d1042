"""Checks against the recordings in ../shared, which are not part of the repository."""
import itertools
import lzma
import subprocess
import sys
import unittest

import support
from support import ETMDECODE, PERF, SHARED, needs_shared

RECORDINGS = SHARED / "recordings"


class Simulated:
    """The instructions decoded from each simulated recording are those that ran."""
    release_only = True

    def __init_subclass__(cls, engine):
        super().__init_subclass__()
        for scenario in RECORDINGS.glob("simulated/*/scenario.json"):
            setattr(cls, "test_" + scenario.parent.name.replace("-", "_"),
                    lambda self, folder=scenario.parent: self.assert_exact(folder, engine))

    def assert_exact(self, folder, engine):
        done = subprocess.run(
            [sys.executable, SHARED / "check_truth.py", folder, "--",
             *ETMDECODE, "script", f"--engine={engine}"],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout)


@needs_shared
class Native(Simulated, unittest.TestCase, engine="native"):
    pass


@needs_shared
class OpenCSD(Simulated, unittest.TestCase, engine="opencsd"):
    pass


@needs_shared
class Samples(support.TestCase):
    def test_nearly_all_get_branches_that_ran_in_their_thread(self):
        folder, sysroot = RECORDINGS / "simulated/samples", self.folder() / "sysroot"
        support.run([sys.executable, SHARED / "check_truth.py", folder, "--sysroot", sysroot])
        with lzma.open(folder / "truth.tsv.xz", "rt") as truth:
            ran = {(row[0], int(row[2], 16) + 4 * n) for row in map(str.split, truth)
                   for n in range(int(row[3]))}
        printed = support.etmdecode("script", "-i", folder / "perf.data", "--symfs", sysroot,
                                    "--itrace=L1", "-F", "tid,ip,brstack").stdout
        placed = [line.split() for line in printed.splitlines() if "/" in line]
        self.assertGreater(len(placed), 0.98 * len(printed.splitlines()))
        for tid, _, branch in placed:
            self.assertIn((tid, int(branch.split("/")[1], 16)), ran)


def first_difference(got, expected):
    pairs = itertools.zip_longest(got.split(), expected.split())
    ours, perf = next(pair for pair in pairs if pair[0] != pair[1])
    return f"{ours} where perf has {perf}, in:\n{expected[:200]}"


@needs_shared
class Juno(unittest.TestCase):
    """Hardware trace gives the lines that perf prints, but for runs of spaces."""
    release_only = True

    def lines_like_perf(self, *options):
        folder = RECORDINGS / "juno-cc1"
        script = ["script", "-i", folder / "perf.data", "--symfs", folder / "sysroot", *options]
        count = 0
        with (subprocess.Popen([*ETMDECODE, *script], stdout=subprocess.PIPE) as ours,
              subprocess.Popen([*PERF, *script, "--force"], stdout=subprocess.PIPE) as perf):
            for count, (got, expected) in enumerate(
                    itertools.zip_longest(ours.stdout, perf.stdout, fillvalue=b"(the end)"), 1):
                if got.split() != expected.split():
                    self.fail(f"line {count}, {first_difference(got, expected)}")
        self.assertEqual((ours.returncode, perf.returncode), (0, 0))
        return count

    def test_branches(self):
        self.assertEqual(self.lines_like_perf("--itrace=b"), 1_006_292)

    def test_every_instruction(self):
        self.assertEqual(self.lines_like_perf("--itrace=i1i"), 7_581_461)

    def test_sampled_branch_stacks(self):
        lines = self.lines_like_perf("--itrace=i100000il64", "-F", "ip,brstack")
        self.assertGreaterEqual(lines, 7_581_461 // 100_000)


@needs_shared
class WithoutCoreSight(unittest.TestCase):
    SAMPLES_IN_PERF = {
        "armv7.perf_3.14-3.8": 700,
        "branch-4.14": 13,
        "ctx_switch_namespaces-4.14": 2,
        "group_desc-4.14": 13,
        "hybrid_topology": 7,
        "lost_samples-4.4": 191,
        "piped.header_features_aligned-6.12": 9,
        "piped.no_attr_ids-4.14": 7,
        "remmap-3.2": 198,
    }

    def script(self, name):
        path = RECORDINGS / f"not-etm/perf.data.{name}"
        return support.etmdecode("script", "-i", path, "-F", "ip", status=None)

    def test_says_nothing_of_a_clock_when_there_is_no_trace(self):
        done = support.etmdecode(RECORDINGS / "not-etm/perf.data.branch-4.14", "--itrace=G")
        self.assertNotIn("kernel time", done.stderr)

    def test_prints_as_many_samples_as_perf(self):
        for name, samples in self.SAMPLES_IN_PERF.items():
            with self.subTest(name):
                done = self.script(name)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(len(done.stdout.splitlines()), samples)

    def test_intel_pt_is_named_with_the_tool_that_reads_it(self):
        self.assertRegex(self.script("intel_pt-4.14").stderr, r"Intel PT.*\bperf\b")
