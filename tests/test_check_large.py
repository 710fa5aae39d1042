"""diff on many threads and on long ones."""
import resource
import unittest

import support
from fixtures.random_trace import random_trace
from support import etmdecode

THREADS = 300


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
    def test_temporary_files_stay_smaller_than_a_list_of_the_steps(self):
        trace = random_trace(3, [100_000], self.folder())
        steps = len(support.script(trace, "-F", "ip"))

        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2 * steps, 2 * steps))

        etmdecode("diff", trace.data, trace.data, "--symfs", trace.sysroot, preexec_fn=limit_files)
        other = random_trace(3, [99_000], self.folder())
        etmdecode("diff", trace.data, other.data, "--symfs", trace.sysroot, status=1)


if __name__ == "__main__":
    unittest.main()
