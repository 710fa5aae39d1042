"""What sinks and their drivers lose or repeat, and where the gap is then shown."""
import json
import re
import unittest

import support

APP = """
code /bin/app
    first:  b first
    second: b second
process 100 /bin/app
"""
FIRST = "start first; atoms EE"
SECOND = "start second; atoms EE"
GONE = "has gaps: an unknown amount is gone"


class Sinks(support.TestCase):
    def story(self, fixture):
        """The function of each instruction, and each gap, which both engines must agree on."""
        native, opencsd = (
            re.findall(r"first|second|trace error", "\n".join(support.script(
                fixture, "--itrace=i1ie", "-F", "ip,sym", f"--engine={engine}")))
            for engine in support.ENGINES)
        self.assertEqual(native, opencsd)
        return " ".join(native).replace("trace error", "GAP")

    def info(self, fixture):
        info = json.loads(support.etmdecode("info", "--json", *support.inputs(fixture)).stdout)
        self.assertEqual(sum(bucket["bytes"] for bucket in info["buckets"]), info["trace_bytes"])
        return info

    def said(self, fixture, status=1):
        return support.etmdecode("--strict", *support.inputs(fixture), status=status).stderr

    def test_trbe_loses_what_comes_after_a_span(self):
        for flagged in (f"trace 100 truncated\n {FIRST}",
                        f"trace 100\n {FIRST}\ntrace 100 no-start truncated\n"):
            with self.subTest(flagged):
                fixture = self.fixture(f"recording per-cpu trbe ete{APP}{flagged}\n"
                                       f"trace 100 no-start\n {SECOND}")
                self.assertEqual(self.story(fixture), "first first GAP second second")
                self.assertIn(GONE, self.said(fixture))

    def test_an_etr_loses_what_comes_before_a_span(self):
        fixture = self.fixture(f"recording per-cpu{APP}trace 100\n {FIRST}\n"
                               f"trace 100 wrapped=16\n {FIRST} {'EEN ' * 200}; {SECOND}")
        self.assertEqual(self.story(fixture), "first first GAP second second")
        self.assertIn(GONE, self.said(fixture).splitlines()[0])

    def test_an_overflow_is_of_unknown_size_and_absent_code_is_not(self):
        overflow = self.fixture(f"{APP}trace 100\n {FIRST}; overflow; {SECOND}")
        self.assertEqual(self.info(overflow)["gaps_of_unknown_size"], 1)
        absent = self.fixture(f"{APP.replace('/app', '/app absent', 1)}trace 100\n {FIRST}")
        self.assertEqual(self.info(absent)["gaps_of_unknown_size"], 0)
        self.assertNotIn(GONE, self.said(absent))

    def delivered(self, options, packets, *cpus):
        """CPU 0's run of the sink, under an AUX record of each of the CPUs; then another run."""
        runs = "".join(f"trace 100 cpu={cpu}\n cpu 0; {packets}\n" for cpu in cpus)
        return self.fixture(f"recording per-cpu cpus=2 {options}{APP}{runs}trace 100\n {SECOND}")

    def test_a_run_that_the_driver_repeats_is_printed_once(self):
        for options, packets, cpus in (("", FIRST, (0, 1)), ("", FIRST, (0, 1, 1)),
                                       ("timestamps", f"{FIRST}; timestamp 5", (0, 0))):
            with self.subTest(options=options, cpus=cpus):
                fixture = self.delivered(options, packets, *cpus)
                self.assertEqual(self.story(fixture), "first first GAP second second")
                self.assertEqual(self.info(fixture)["gaps_of_unknown_size"], len(cpus) - 1)
                self.assertRegex(self.said(fixture), f"(?s){GONE}.*old trace again.*taskset")

    def test_a_program_may_do_the_same_thing_twice(self):
        for options, packets in ("", FIRST), ("timestamps", f"{FIRST}; timestamp 0"):
            with self.subTest(options):
                fixture = self.delivered(options, packets, 0, 0)
                self.assertEqual(self.story(fixture), "first first first first second second")
                self.said(fixture, status=0)


class NotTaken(support.TestCase):
    def test_a_branch_to_the_next_instruction_may_be_traced_as_not_taken(self):
        for branch, status in ("b next", 0), ("bl next", 0), ("b last", 1):
            fixture = self.fixture(f"""
                code /bin/app
                    main: {branch}
                    next: nop
                    last: b main
                process 100 /bin/app
                trace 100
                    start main; atoms NENE; address main
                """)
            with self.subTest(branch):
                ran = [] if status else ["main+0x0", "next+0x0", "last+0x0"] * 2
                for engine in support.ENGINES:
                    self.assertEqual(support.executed(fixture, "--engine", engine), ran)
                support.etmdecode("--strict", *support.inputs(fixture), status=status)


if __name__ == "__main__":
    unittest.main()
