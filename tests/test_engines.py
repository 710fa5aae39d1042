"""On random programs and packets, both engines give the generator's own walk.

SEEDS=FIRST-LAST in the environment tries other seeds.
"""
import os
import unittest

import support
from fixtures.random_trace import random_trace

FIRST, LAST = map(int, os.environ.get("SEEDS", "0-39").split("-"))
SEEDS = range(FIRST, LAST + 1)
SHORT = [3000, 40, 1000]
LONG = [150_000, 2000]  # the first is split between threads
BRANCHES = ("--itrace=b", "--ns", "-F", "+flags,+addr")
OUTPUTS = (BRANCHES, ("--itrace=i777il8g8", "-F", "tid,ip,brstack"))


def walked(trace, *options):
    threads = {}
    for line in support.script(trace, "--itrace=i1i", "-F", "tid,ip", *options):
        tid, address = line.split()
        threads.setdefault(int(tid), []).append(int(address, 16))
    return threads


def printed(trace, *options):
    return support.etmdecode("script", *support.inputs(trace), *options).stdout.splitlines()


class Engines(support.TestCase):
    def traces(self, seeds, sizes):
        folder = self.folder()
        return ((seed, random_trace(seed, sizes, folder)) for seed in seeds)

    def assert_walk(self, trace, *options):
        threads = walked(trace, *options)
        self.assertEqual(sorted(threads), sorted(trace.walk))
        for tid, addresses in trace.walk.items():
            self.assert_same_lines(list(map(hex, threads[tid])), list(map(hex, addresses)))

    def test_each_engine_gives_the_walk_and_the_same_branches(self):
        for seed, trace in self.traces(SEEDS, SHORT):
            for engine in support.ENGINES:
                with self.subTest(seed=seed, engine=engine):
                    self.assert_walk(trace, f"--engine={engine}")
            with self.subTest(seed=seed):
                native = printed(trace, "--engine=native", *BRANCHES)
                self.assert_same_lines(native, printed(trace, "--engine=opencsd", *BRANCHES))
                self.assert_same_lines(native, printed(trace, "--engine=verify", *BRANCHES))

    def test_a_long_fragment_gives_the_same_bytes_on_any_number_of_threads(self):
        for seed, trace in self.traces(SEEDS[::10], LONG):
            with self.subTest(seed=seed):
                self.assert_walk(trace, "--engine=native", "-j5")
            for output in OUTPUTS:
                alone = printed(trace, "--engine=native", "-j1", *output)
                for engine, jobs in (("native", "-j2"), ("native", "-j5"), ("opencsd", "-j5")):
                    with self.subTest(seed=seed, engine=engine, jobs=jobs, output=output):
                        self.assert_same_lines(printed(trace, f"--engine={engine}", jobs, *output),
                                               alone)


if __name__ == "__main__":
    unittest.main()
