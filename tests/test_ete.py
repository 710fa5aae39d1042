"""ETE's newer packets and instructions, in the native engine and where OpenCSD is too old."""
import support
from support import etmdecode, executed, inputs, lines

WAITS_ARE_TRACED = "idr2:0xc0001088"
Q_ELEMENTS = "configr:0x6001"

# Each takes an atom. Those with a target go to `far`.
RETURNS = {"retaa": 0xd65f0bff, "retabsppc": 0x5520001f, "retaasppcr x3": 0xd65f0be3}
COMPARES = {"cbgt x1, x2": 0xf4020041, "cbbeq w1, w2": 0x74c28041, "cbhne w1, w2": 0x74e2c041,
            "cbeq w1, #5": 0x75c28041}
WAITS = {"wfet x1": 0xd5031001, "wfit x2": 0xd5031022, "wfi": 0xd503207f}
TEXIT = 0xd6ff03e0


class Ete(support.TestCase):
    def traced(self, code, packets, settings=""):
        return self.fixture(f"recording ete\nunit 0 ete {settings}\ncode /app\n"
                            + "".join(f"    {line}\n" for line in code.split(";"))
                            + f"process 7 /app\ntrace 7\n    start main; {packets}\n")

    def around(self, instruction, packets, settings=""):
        return self.traced(f"main: .inst {instruction:#x}; b main; far: ret", packets, settings)

    def assert_ran(self, fixture, expected):
        """The library gives the same, or says that it is too old."""
        expected = expected.split()
        self.assertEqual(executed(fixture, "--engine=native", "--strict"), expected)
        if executed(fixture, "--engine=opencsd") != expected:
            self.assertIn("newer OpenCSD", etmdecode(*inputs(fixture), "--engine=opencsd").stderr)

    def test_pointer_authenticating_returns_and_texit_branch(self):
        for name, instruction in {**RETURNS, "texit": TEXIT}.items():
            with self.subTest(name):
                fixture = self.around(instruction, "atoms E; address far; atoms E")
                self.assert_ran(fixture, "main+0x0 far+0x0")
                self.assertIn("return" if name in RETURNS else "iret",
                              support.script(fixture, "-F", "flags")[1])

    def test_compare_and_branch_goes_either_way(self):
        for name, instruction in COMPARES.items():
            with self.subTest(name):
                self.assert_ran(self.around(instruction, "atoms NEEE"),
                                "main+0x0 main+0x4 main+0x0 far+0x0")

    def test_waits_take_an_atom_only_where_the_unit_traces_them(self):
        for name, instruction in WAITS.items():
            with self.subTest(name):
                self.assert_ran(self.around(instruction, "atoms EE", WAITS_ARE_TRACED),
                                "main+0x0 main+0x4")
                self.assert_ran(self.around(instruction, "atoms E"), "main+0x0 main+0x4")

    def test_a_source_address_passes_branches_that_were_not_taken(self):
        fixture = self.traced("main: cbz x0, far; nop; .Lhere: cbz x1, far; nop; far: ret",
                              "source-address .Lhere; atoms E")
        self.assert_ran(fixture, "main+0x0 main+0x4 main+0x8 far+0x0")

    def test_a_q_packet_within_one_block_gives_its_instructions(self):
        fixture = self.traced("main: nop; cbz x0, far; nop; far: ret", "q 2 far; atoms E",
                              Q_ELEMENTS)
        self.assert_ran(fixture, "main+0x0 main+0x4 far+0x0")

    def test_a_q_packet_across_a_branch_is_a_loss(self):
        fixture = self.traced("main: cbz x0, far; nop; nop; far: ret", "q 3 far; atoms E",
                              Q_ELEMENTS)
        self.assertEqual(executed(fixture), ["far+0x0"])
        self.assertIn("gives no path", etmdecode(*inputs(fixture), "--strict", status=1).stderr)

    def test_instrumentation_leaves_the_path_alone(self):
        fixture = self.traced("main: b far; far: ret",
                              "atoms E; instrumentation 0xf7f7f7f7f7f7f7f7; atoms E",
                              "idr0:0x28400ea1")
        self.assert_ran(fixture, "main+0x0 far+0x0")

    def test_a_timestamp_counts_from_its_marker(self):
        fixture = self.fixture("""
            recording ete kernel-clock
            code /app
                main: b one
                one:  b two
                two:  ret
            process 7 /app
            trace 7
                start main; timestamp 2000000000; atoms E
                timestamp-marker; atoms E; timestamp 3000000000; atoms E
            """)
        printed = support.script(fixture, "--itrace=i1i", "-F", "time,ip,sym", "--engine=native")
        self.assertEqual([line.split()[::2] for line in printed],
                         [["2.000000:", "main"], ["3.000000:", "one"], ["3.000000:", "two"]])

    def test_an_exception_return_packet_is_malformed(self):
        fixture = self.traced("main: b far; far: ret", "atoms E; exception-return; atoms E")
        self.assertEqual(executed(fixture), ["main+0x0"])
        self.assertIn("malformed", etmdecode(*inputs(fixture)).stderr)

    def test_speculation_goes_to_opencsd(self):
        fixture = self.traced("main: cbz x0, far; b main; far: ret",
                              "atoms NE; commit 1; cancel 1; atoms E; commit 1", "idr8:16")
        self.assertEqual(executed(fixture, "--strict"), ["main+0x0", "main+0x4"])

    def test_commits_in_cycle_counts_need_a_newer_library(self):
        fixture = self.traced("main: b main", "atoms E; commit 1",
                              "idr8:120 idr0:0x08000ea1 configr:0x11")
        version = next(line for line in lines(etmdecode("--version").stdout) if "OpenCSD" in line)
        old = any(f"OpenCSD 1.{minor}." in version for minor in range(8))
        self.assertEqual("newer OpenCSD" in etmdecode(*inputs(fixture)).stderr, old)
