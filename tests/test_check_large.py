"""diff on many threads and on long ones."""
import os
import random
import resource
import unittest

import support
from bench.perfdata import PerfData
from support import etmdecode

THREADS = 300
REPEATS = 250  # of a page, in a long recording
PAGE = 16384  # steps that are compressed together
NO_FILES = {"env": {**os.environ, "TMPDIR": "/nonexistent"}}


class ManyThreads(support.TestCase):
    def run_of(self, numbers):
        """Each thread is as long as the others, and takes a way of its own through the code."""
        def atoms(number):
            return "".join("EE" if number >> bit & 1 else "NE" for bit in range(10))

        return self.fixture("code /bin/app\n    main: cbz x0, 1f\n    b main\n    1: b main\n"
                            "process 100 /bin/app\n" + "".join(
                                f"fork 100 100/{1000 + n}\ntrace 100/{1000 + n}\n"
                                f"    start main; atoms {atoms(number)}\n"
                                for n, number in enumerate(numbers)))

    def diff(self, old, new, status):
        return etmdecode("diff", old.data, new.data, "--symfs", new.sysroot, status=status).stdout

    def test_threads_pair_up_in_any_order_and_the_odd_one_is_shown(self):
        numbers = [n for n in range(1024) if bin(n).count("1") == 5][:THREADS] * 2
        old = self.run_of(numbers)
        self.diff(old, self.run_of(reversed(numbers)), 0)
        shown = self.diff(old, self.run_of([*numbers[1:], 0b1111110000]), 1)
        self.assertRegex(shown, rf"\+\+\+ .*/{1000 + len(numbers) - 1},")


class LongThreads(support.TestCase):
    def test_recordings_that_agree_need_no_file_and_others_a_small_one(self):
        # These have more steps than are held, so only a second reading can show a difference.
        choices = random.Random(1)
        trace = self.fixture(
            "code /bin/app\n" + "".join(f"  f{n}: br x0\n" for n in range(64))
            + "process 100 /bin/app\ntrace 100\n  start f0\n"
            + "".join(f"  atoms E; address f{choices.randrange(64)}\n" for _ in range(PAGE)))
        long, longer = self.folder() / "long.data", self.folder() / "longer.data"
        PerfData(trace.data).write_repeated(REPEATS, long)
        PerfData(trace.data).write_repeated(REPEATS + 1, longer)

        def diff(new, **options):
            return etmdecode("diff", long, new, "--symfs", trace.sysroot, **options)

        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (3 * REPEATS * PAGE,) * 2)

        equal = diff(long, **NO_FILES)
        self.assertIn("TMPDIR", diff(longer, status=2, **NO_FILES).stderr)
        different = diff(longer, status=1, preexec_fn=limit_files)
        self.assertIn("- (the thread's trace ends)", different.stdout)
        self.assertEqual(len(different.stderr.splitlines()), len(equal.stderr.splitlines()))

        golden = self.folder() / "golden"
        etmdecode("check", *support.inputs(trace), "--expect", golden, "--update")
        piped = etmdecode("check", "-", "--symfs", trace.sysroot, "--expect", golden, status=1,
                          input=long.read_bytes(), text=False)
        self.assertIn(b"- (the thread's trace ends)", piped.stdout)

    def golden(self, *threads):
        choices = random.Random(1)
        period = "".join(f" f+{4 * choices.randrange(4096):#x} (app)\n" for _ in range(PAGE))
        body = period + f" repeat {4 * PAGE} from -{PAGE}\n" * 25
        path = self.folder() / "golden"
        path.write_text("etmdecode golden 1\ninstructions 1\n" + "".join(
            f"thread t\n{first}\n{body}{last}\n" for first, last in threads) + "end\n")
        return path

    def test_threads_that_agree_may_come_in_any_order(self):
        a, b = ("a+0x0 (app)", "a+0x4 (app)"), ("b+0x0 (app)", "b+0x4 (app)")
        etmdecode("diff", self.golden(a, b), self.golden(b, a), **NO_FILES)

    def test_one_step_is_found_wherever_it_differs(self):
        a, b = ("a+0x0 (app)", "a+0x4 (app)"), ("b+0x0 (app)", "b+0x4 (app)")
        old = self.golden(a, b)
        for changed, step in ((("b+0x0 (lib)", b[1]), 1), ((b[0], "b+0x8 (app)"), 101 * PAGE + 2),
                              ((b[0], "c+0x4 (app)"), 101 * PAGE + 2)):
            with self.subTest(changed):
                shown = etmdecode("diff", old, "-", input=self.golden(a, changed).read_text(),
                                  status=1).stdout
                self.assertIn(f"+++ standard input: thread t, step {step}\n", shown)

    def test_threads_with_other_digests_may_match(self):
        a, b = ("a+0x0 (app)", "a+0x4 (app)"), ("b+0x0 (app)", "b+0x4 (app)")
        unnamed = self.golden(a, ("[unknown] (app+0x40)", b[1]))
        etmdecode("diff", unnamed, self.golden(a, b), "--superset")
        etmdecode("diff", unnamed, self.golden(a, b), status=1)


if __name__ == "__main__":
    unittest.main()
