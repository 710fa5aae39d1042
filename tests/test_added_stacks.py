"""--itrace=L and G: the stacks that the trace adds to the samples of other events."""
import bisect
import itertools
import json
import unittest

import support
from fixtures.toolchain import compile_program

CODE = """
code /bin/app
    main:    bl outer
    .Lmain:  bl leaf
    .Lend:   svc #0
    outer:   nop
             bl inner
    .Louter: ret
    inner:   nop
             bl leaf
    .Linner: ret
    leaf:    nop
    .Lleaf:  ret
    unused:  ret
process 100 /bin/app
"""
INTERRUPTED = """
sample 100 .Lleaf time=1000006000
trace 100 time=1000009000
    start main; timestamp 1000005000; atoms EEE; exception irq .Lleaf
    resume .Lleaf; timestamp 1000007000; atoms E; address .Linner; atoms E; address .Louter
"""
# leaf runs under inner in the first half of the time, and under main in the second.
TWICE = """
trace 100 time=1000009000
    start main; timestamp 100; atoms EEEE; address .Linner; atoms E; address .Louter
    atoms E; address .Lmain; timestamp 190; atoms EE; address .Lend; timestamp 200
    exception call outer
"""
UNDER_INNER = ["leaf", "inner", "outer", "main"]
UNDER_MAIN = ["leaf", "main"]

STAGES = """
#include <unistd.h>
volatile int sink;
__attribute__((noinline)) void work(int n) { for (int i = 0; i < n; i++) sink += i; }
#define STAGE(k) __attribute__((noinline)) void stage##k(void) { work(300 + 90 * k); getppid(); }
STAGE(0) STAGE(1) STAGE(2) STAGE(3)
int main(void) { for (int i = 0; i < 20; i++) { stage0(); stage2(); stage1(); stage3(); } }
"""


def samples(recording, *options):
    done = support.etmdecode(*support.inputs(recording), "--json", *options)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def chain(sample):
    return [frame["sym"] for frame in sample.get("callchain", [])]


class KernelTime(support.TestCase):
    PAGE = "recording per-cpu kernel-clock samples\n" + CODE + INTERRUPTED

    def test_capital_g_gives_the_return_addresses(self):
        self.assertEqual(
            support.script(self.fixture(self.PAGE), "--itrace=G", "-F", "ip,sym,symoff"),
            ["401028 leaf+0x4", "401020 inner+0x8", "401014 outer+0x8", "401004 main+0x4"])

    def test_capital_l_gives_the_last_branches(self):
        line, = support.script(self.fixture(self.PAGE), "--itrace=L2", "-F", "brstacksym")
        self.assertEqual([branch.split("/")[:2] for branch in line.split()],
                         [["inner+0x4", "leaf+0x0"], ["outer+0x4", "inner+0x0"]])


class ForeignClock(support.TestCase):
    def chains(self, records):
        fixture = self.fixture("recording per-cpu timestamps samples\n" + CODE
                               + "itrace-start 100 time=1000005000\n" + records)
        printed, said = samples(fixture, "--itrace=G")
        return [chain(sample) for sample in printed], said

    def test_the_interrupt_places_a_sample(self):
        self.assertEqual(self.chains(INTERRUPTED), ([UNDER_INNER], ""))

    def test_an_interrupt_at_the_start_of_a_function_has_its_caller(self):
        chains, _ = self.chains(INTERRUPTED.replace(".Lleaf", "leaf"))
        self.assertEqual(chains, [UNDER_INNER])

    def test_without_one_the_time_picks_a_run_of_the_address(self):
        for time, expected in ((1000006000, UNDER_INNER), (1000008800, UNDER_MAIN)):
            chains, said = self.chains(f"sample 100 .Lleaf time={time}" + TWICE)
            self.assertEqual(chains, [expected])
            self.assertRegex(said, "interrupts of 0 of 1 samples.* 1 others .*by an estimate")

    def test_a_sample_whose_address_did_not_run_gets_none(self):
        chains, said = self.chains(
            "sample 100 unused time=1000005500\nsample 100 .Lleaf time=1000006000" + TWICE)
        self.assertEqual(chains, [[], UNDER_INNER])
        self.assertIn("and 1 none", said)

    def test_nothing_is_estimated_where_trace_was_lost(self):
        chains, _ = self.chains("sample 100 .Lleaf time=1000006000" + TWICE + "    overflow\n")
        self.assertEqual(chains, [[]])


@support.needs("qemu-aarch64", "aarch64-linux-gnu-gcc")
class Programs(support.TestCase):
    def share_with_the_right_caller(self, **settings):
        """Of the samples in `work`. A sample's period is the instructions since the last."""
        recording = self.record(compile_program(STAGES, "-static"), samples=True,
                                sample_period=700, **settings)
        rows = list(recording.rows())
        ends = itertools.accumulate(row.instructions for row in rows)
        stages = [(end, row.names[0]) for end, row in zip(ends, rows)
                  if row.names[0].startswith("stage")]
        printed, _ = samples(recording, "--itrace=G2", "-F", "+period")
        moments = itertools.accumulate(sample["period"] for sample in printed)
        right = [chain(sample) == ["work", stages[bisect.bisect(stages, (moment + 1,)) - 1][1]]
                 for moment, sample in zip(moments, printed) if sample["sym"] == "work"]
        self.assertGreater(len(right), 200)
        return sum(right) / len(right)

    def test_interrupts_place_every_sample(self):
        for settings in ({}, {"per_cpu": True, "cpus": 3, "timestamps": True},
                         {"shared_sink": True, "cpus": 3, "timestamps": True}):
            with self.subTest(**settings):
                self.assertEqual(self.share_with_the_right_caller(interrupt_period=0, **settings),
                                 1)

    def test_estimates_place_most(self):
        """Chance would give one in four."""
        for settings in ({}, {"per_cpu": True, "cpus": 3, "timestamps": True},
                         {"shared_sink": True, "cpus": 3, "timestamps": True}):
            with self.subTest(**settings):
                self.assertGreater(self.share_with_the_right_caller(quiet_samples=True, **settings),
                                   0.9)


if __name__ == "__main__":
    unittest.main()
