"""--itrace=L and G: the stacks that the trace adds to the samples of other events."""
import bisect
import itertools
import json
import unittest

import support
from fixtures.toolchain import compile_program
from test_calls import CODE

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

    def test_so_has_one_after_an_indirect_call(self):
        fixture = self.fixture(
            "recording per-cpu timestamps samples" + CODE.replace("bl outer", "blr x1") + """
itrace-start 100
sample 100 outer
trace 100 no-start
    start main; atoms E; address outer; exception irq outer
""")
        self.assertEqual(chain(samples(fixture, "--itrace=G")[0][0]), ["outer", "main"])

    def test_without_one_the_time_picks_a_run_of_the_address(self):
        for time, expected in ((1000006000, UNDER_INNER), (1000008800, UNDER_MAIN)):
            chains, said = self.chains(f"sample 100 .Lleaf time={time}" + TWICE)
            self.assertEqual(chains, [expected])
            self.assertRegex(said, "interrupts of 0 of 1 samples.* 1 others .*by an estimate")

    def test_a_sample_whose_address_did_not_run_gets_none(self):
        chains, said = self.chains(
            "sample 100 handler time=1000005500\nsample 100 .Lleaf time=1000006000" + TWICE)
        self.assertEqual(chains, [[], UNDER_INNER])
        self.assertIn("and 1 none", said)

    def test_nothing_is_estimated_where_trace_was_lost(self):
        chains, _ = self.chains("sample 100 .Lleaf time=1000006000" + TWICE + "    overflow\n")
        self.assertEqual(chains, [[]])

    def test_a_sample_in_lost_trace_does_not_take_the_interrupt_of_another(self):
        chains, _ = self.chains("""
sample 100 .Lleaf time=1000006000
sample 100 .Lleaf time=1000008000
trace 100 time=1000009000
    start main; atoms E; overflow; start .Lmain; atoms E; exception irq .Lleaf
""")
        self.assertEqual(chains, [[], []])

    def test_the_timer_does_not_pass_for_a_samples_interrupt(self):
        chains, said = self.chains("""
sample 100 .Lleaf time=1000008800
trace 100 time=1000009000
    start main; timestamp 100; atoms EEE; exception irq .Lleaf
    resume .Lleaf; timestamp 140; atoms E; address .Linner; atoms E; address .Louter
    atoms E; address .Lmain; timestamp 190; atoms E; exception irq .Lleaf
    resume .Lleaf; timestamp 200; atoms E; address .Lend; exception call outer
""")
        self.assertEqual(chains, [UNDER_MAIN])
        self.assertIn("by an estimate", said)


@support.needs("qemu-aarch64", "aarch64-linux-gnu-gcc")
@support.extended
class Programs(support.TestCase):
    def callers(self, **settings):
        """The chain and the true caller of each sample in `work`. A period counts instructions."""
        program = compile_program(STAGES, "-static")
        recording = self.record(program, samples=True, sample_period=700, **settings)
        rows = list((self.record(program) if settings.get("snapshot") else recording).rows())
        ends = itertools.accumulate(row.instructions for row in rows)
        stages = [(end, row.names[0]) for end, row in zip(ends, rows)
                  if row.names[0].startswith("stage")]
        printed, _ = samples(recording, "--itrace=G2", "-F", "+period")
        moments = itertools.accumulate(sample["period"] for sample in printed)
        return [(chain(sample), stages[bisect.bisect(stages, (moment + 1,)) - 1][1])
                for moment, sample in zip(moments, printed) if sample["sym"] == "work"]

    def share_with_the_right_caller(self, **settings):
        right = [found == ["work", caller] for found, caller in self.callers(**settings)]
        self.assertGreater(len(right), 200)
        return sum(right) / len(right)

    def test_interrupts_place_every_sample(self):
        for settings in ({}, {"per_cpu": True, "cpus": 3, "timestamps": True},
                         {"shared_sink": True, "cpus": 3, "timestamps": True}):
            with self.subTest(**settings):
                self.assertEqual(self.share_with_the_right_caller(interrupt_period=0, **settings),
                                 1)

    def test_the_timer_does_not_shift_the_samples_of_a_long_turn(self):
        for least, settings in (0.7, {}), (0.95, {"per_cpu": True, "timestamps": True}):
            with self.subTest(**settings):
                self.assertGreater(self.share_with_the_right_caller(quantum=10**7, **settings),
                                   least)

    def test_a_snapshot_gives_stacks_only_to_the_samples_that_it_covers(self):
        for settings in ({}, {"snapshot_period": 100000}):
            with self.subTest(**settings):
                callers = self.callers(snapshot=True, ring_size=2048, sync_period=256,
                                       interrupt_period=0, **settings)
                given = [(found[1], caller) for found, caller in callers if found[1:]]
                self.assertGreater(len(given), 20)
                self.assertGreater(sum(a == b for a, b in given) / len(given), 0.95)
                self.assertEqual(callers[0][0], [])

    @support.needs_perf
    def test_perf_finds_injected_samples_in_order(self):
        recording = self.record(compile_program(STAGES, "-static"), samples=True, per_cpu=True,
                                timestamps=True, snapshot=True, sample_period=700, quantum=10**7)
        output = self.folder() / "injected"
        support.etmdecode("inject", *support.inputs(recording), "--itrace=G", "-o", output)
        self.assertNotIn("out of order", support.perf("script", "-i", output, "-F", "ip").stderr)

    def test_estimates_place_most(self):
        """Chance would give one in four."""
        for settings in ({}, {"per_cpu": True, "cpus": 3, "timestamps": True},
                         {"shared_sink": True, "cpus": 3, "timestamps": True}):
            with self.subTest(**settings):
                self.assertGreater(self.share_with_the_right_caller(quiet_samples=True, **settings),
                                   0.9)


if __name__ == "__main__":
    unittest.main()
