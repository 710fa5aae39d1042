"""OpenCSD in a process of its own: its crashes and hangs, its versions, and its return stack."""
import json
import os
import sys
import unittest

import support
import firmware
from support import etmdecode, executed, inputs, lines

from fixtures import aarch32
from fixtures.toolchain import cached

CODE = """
    code /bin/app
        main:    mov x0, #2
        .Lcall:  bl leaf
        .Lback:  bl leaf
        .Lagain: b main
        leaf:    nop
        .Lret:   ret
        vector:  nop
                 eret
    process 100 /bin/app
    trace 100
        """
TURN = "start main; atoms EE; address .Lback; atoms EE; address .Lagain; atoms E"
RAN = ["main+0x0", "main+0x4", "leaf+0x0", "leaf+0x4", "main+0x8", "leaf+0x0", "leaf+0x4",
       "main+0xc"]
EVENT = 0x7f  # a packet that changes nothing


def losses(*arguments, **options):
    info = json.loads(etmdecode("info", "--json", *arguments, **options).stdout)
    assert sum(bucket["bytes"] for bucket in info["buckets"]) == info["trace_bytes"]
    return {bucket["name"]: bucket["count"] for bucket in info["buckets"] if bucket["lost"]}


class Case(support.TestCase):
    def page(self, packets, options="", unit=""):
        return self.fixture(f"\n    recording {options}\n    {unit}{CODE}{packets}\n")


@unittest.skipIf(os.environ.get("ETMDECODE_SANITIZER") == "qemu", "it is built for the host")
class StandIn(Case):
    def environment(self, **settings):
        name = "libopencsd_c_api.so.1"
        folder = cached({"faulty.c": (support.ROOT / "tests/faulty_opencsd.c").read_text()},
                        [["cc", "-shared", "-fPIC", "faulty.c", "-o", name,
                          "-Wl,--no-as-needed", "-l:libstdc++.so.6"]])
        real = support.run(["cc", "-print-file-name=" + name]).stdout.strip()
        return {**os.environ, "LD_LIBRARY_PATH": str(folder), "REAL_OPENCSD": real,
                "TRIGGER": str(EVENT), **settings}

    def check_fault(self, fault):
        fixture = self.page(f"{TURN}; raw {EVENT:x}; atoms EE; address .Lback; {TURN}")
        options = {"env": self.environment(FAULT=fault)}
        done = etmdecode(*inputs(fixture), "--engine=opencsd", "--itrace=i1i", "-F",
                         "ip,sym,symoff", **options)
        self.assertEqual([line.split()[1] for line in lines(done.stdout)], RAN + RAN)
        self.assertIn("OpenCSD crashed or hung", done.stderr)

    def test_a_crash_costs_the_trace_up_to_the_next_sync(self):
        for fault in ("segv", "abort"):
            with self.subTest(fault):
                self.check_fault(fault)

    @support.extended
    def test_so_does_a_hang(self):
        # TSan holds a signal back until the next call of the C library.
        for fault in ("spin", "block")[os.environ.get("ETMDECODE_SANITIZER") == "tsan":]:
            with self.subTest(fault):
                self.check_fault(fault)

    def test_a_program_that_uses_the_library_survives_too(self):
        fixture = self.page(f"{TURN}; raw {EVENT:x}; atoms EE; address .Lback; {TURN}")
        program = f"""if True:
            import etmdecode
            with etmdecode.open("{fixture.data}", symfs="{fixture.sysroot}", engine="opencsd") as f:
                print(sum(run.instructions for run in f.runs()), f.losses()[0].message)"""
        done = support.run([sys.executable, "-c", program], env=self.environment(
            FAULT="segv", PYTHONPATH=str(support.ROOT / "python")))
        self.assertRegex(done.stdout, f"^{2 * len(RAN)} OpenCSD crashed or hung")

    def test_the_output_is_the_same_on_any_number_of_threads(self):
        fixture = self.page("; ".join([TURN] * 400 + [f"raw {EVENT:x}"]) + f"; {TURN}" * 900
                            + f"; raw {EVENT:x}; {TURN}")
        arguments = [*inputs(fixture), "--engine=opencsd"]
        one, many = (etmdecode(*arguments, "--itrace=be", "-j", count,
                               env=self.environment(FAULT="segv")) for count in (1, 4))
        self.assert_same_lines(lines(many.stdout + many.stderr), lines(one.stdout + one.stderr))
        # A process that is killed also loses what it had not sent yet, which varies.
        for fault in ("segv", "kill", "exit"):
            with self.subTest(fault):
                self.assertEqual(losses(*arguments, env=self.environment(FAULT=fault)),
                                 {"opencsd_failed": 2})

    @support.needs(aarch32.CROSS + "as")
    def test_dump_lists_on_from_the_next_sync(self):
        tracer = firmware.Tracer("ETM3.5", 0x8000).block(1)
        folder = tracer.snapshot(self.folder(), trace=tracer.trace() + b"\x66" + tracer.trace())
        done = etmdecode("dump", folder, env=self.environment(FAULT="segv", TRIGGER="0x66"))
        names = [word for word in done.stdout.split() if word in ("P_HDR", "opencsd-failed")]
        self.assertRegex(" ".join(names), r"^P_HDR( opencsd-failed)+ P_HDR$")

    def test_the_loaded_version_says_which_faults_there_are(self):
        fixture = self.page(TURN, unit="unit 0 configr:0x2001")  # with Q elements
        for version, warns in (("1.3.3", True), ("1.7.0", True), ("1.8.1", False)):
            with self.subTest(version):
                done = etmdecode(*inputs(fixture), "--engine=opencsd",
                                 env=self.environment(VERSION=version))
                self.assertEqual(f"OpenCSD {version} cannot be relied on" in done.stderr, warns)
                self.assertEqual(bool(done.stderr), warns)

    def test_a_version_whose_structs_are_unknown_is_refused(self):
        fixture = self.page("start main aarch32; atoms E")
        for version, words in (("1.2.0", "too old"), ("1.99.0", "newer than this build")):
            for engine, status in (("opencsd", 2), ("auto", 0)):
                with self.subTest(version, engine=engine):
                    done = etmdecode(*inputs(fixture), "--engine", engine, status=status,
                                     env=self.environment(VERSION=version))
                    self.assertIn(f"OpenCSD {version} is {words}", done.stderr)
                    self.assertEqual(done.stdout, "")


class Damage(Case):
    def test_packets_that_crash_the_library_lose_no_more_than_themselves(self):
        for unit, packets in (
                ("", "start .Lret; atoms E; exception irq main"),  # the return stack is empty
                ("", "start 0xfffffffffffffffc; atoms E"),
                ("unit 0 idr8:8", "start main; raw 06 1d; commit 1"),
                ("unit 0 idr8:8", "start main; atoms E; cancel 3; address main; mispredict"),
                ("unit 0 idr8:8", "a-sync; trace-info speculation=99; raw 06 1d; atoms E")):
            with self.subTest(packets):
                commit = "; commit 5" * bool(unit)
                fixture = self.page(f"{packets}; overflow; {TURN}{commit}", "return-stack", unit)
                self.assertEqual(executed(fixture, "--engine=opencsd")[-len(RAN):], RAN)

    def test_advice_does_not_name_the_engine_that_is_in_use(self):
        fixture = self.page(TURN, "cycles", "unit 0 idr8:8 idr0:0x8000ea1")
        for engine in ("auto", "verify", "native"):
            with self.subTest(engine):
                advice = etmdecode(*inputs(fixture), "--engine", engine).stderr
                self.assertEqual("--engine=auto" in advice, engine == "native")


class ReturnStack(Case):
    HANDLER = ["vector+0x0", "vector+0x4"]

    def check(self, packets, handlers, at):
        """The handlers run before that instruction, and both returns are left to the stack."""
        for options in ("", "ete"):
            fixture = self.page(packets, "return-stack timestamps " + options)
            for engine in support.ENGINES:
                with self.subTest(engine, options=options):
                    self.assertEqual(executed(fixture, "--engine", engine, "--strict"),
                                     RAN[:at] + self.HANDLER * handlers + RAN[at:])

    def test_an_exception_at_the_target_of_an_exception_return(self):
        self.check("start main; atoms E; exception irq .Lret; address vector; atoms E;"
                   "exception irq .Lret at-target; address vector; atoms E; address .Lret;"
                   "atoms EEEE", 2, 3)

    def test_the_same_where_the_unit_does_not_say_that_it_is_the_target(self):
        again = "timestamp 5; exception irq .Lret; address vector; atoms E; "
        self.check("start main; atoms E; exception irq .Lret; address vector; atoms E;"
                   f"{again * 2} address .Lret; atoms EEEE", 3, 3)

    def test_an_exception_after_a_return_that_the_stack_gave(self):
        self.check("start main; atoms EE; exception irq .Lback; address vector; atoms E;"
                   "address .Lback; atoms EEE", 1, 4)

    def test_wherever_the_trace_is_cut(self):
        again = "exception irq .Lret at-target form=long64; address vector; atoms E; "
        self.check("start main; atoms E; exception irq .Lret; address vector; atoms E;"
                   f"{(again * 3 + 'event; ') * 1500} address .Lret; atoms EEEE", 4501, 3)
