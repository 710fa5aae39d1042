"""Lost trace is named, decoding resumes at the next usable address, and no branch spans the gap."""
import json
import unittest
from textwrap import dedent

import support

CODE = """
code /bin/app
    main:  blr x1
    back:  b work
    work:  nop
           cbz x0, done
           nop
    done:  ret
code /lib/gone.so at=0x501000 shared absent
    gone:  ret
code /lib/stale.so at=0x601000 shared build-id=0123456789abcdef0123456789abcdef01234567
    stale: ret
process 100 /bin/app
mmap2 100 /lib/gone.so
mmap2 100 /lib/stale.so
"""
AROUND_A_GAP = ["0 => 401000", "401000 => 0", "0 => 401004", "401004 => 401008"]


class Recovery(support.TestCase):
    def assert_loss(self, trace, cause, branches, engines=support.ENGINES, recording=""):
        fixture = self.fixture(recording + CODE + dedent(trace))
        for engine in engines:
            with self.subTest(engine=engine):
                engine = f"--engine={engine}"
                self.assertEqual(
                    support.script(fixture, "-F", "ip,addr", "--strict", engine, status=1),
                    branches)
                errors = support.script(fixture, "--itrace=e", "--json", engine)
                self.assertEqual({json.loads(line)["cause"] for line in errors}, {cause})

    def test_call_into_code_that_cannot_be_read(self):
        for target, cause in (("gone", "binary_not_found"), ("stale", "build_id_mismatch"),
                              ("0x900000", "no_mapping")):
            with self.subTest(cause):
                self.assert_loss(f"""
                    trace 100
                        start main; atoms E; address {target}; atoms E; address back; atoms EN
                    """, cause, AROUND_A_GAP)

    def test_overflow(self):
        self.assert_loss("""
            trace 100
                start main; atoms E; overflow; start back; atoms EN
            """, "overflow", AROUND_A_GAP)

    def test_malformed_packet(self):
        self.assert_loss("""
            trace 100
                start main; atoms E; raw 84 f7 f7; start back; atoms EN
            """, "malformed", AROUND_A_GAP)

    def test_buffer_that_starts_in_mid_packet(self):
        self.assert_loss("""
            trace 100
                raw 12 9d f7; start back; atoms EN
            """, "before_sync", AROUND_A_GAP[2:])

    def test_sink_that_wrapped(self):
        self.assert_loss(f"""
            trace 100 truncated wrapped=16
                start work; raw {"db 90 " * 80}
                start back; atoms EN
            """, "truncated", AROUND_A_GAP[2:])

    def test_path_that_the_trace_contradicts_is_taken_back(self):
        contradictions = {
            "an unconditional branch is not taken": "atoms NN; address back",
            "an address is not the branch's target": "atoms E; address back",
            "an exception returns past a waypoint": "exception irq done; resume back",
            "an exception returns behind the walk": "atoms N; exception irq back; resume back",
            "an atom comes where a target is due": "atoms EEE; address back",
        }
        for name, packets in contradictions.items():
            # OpenCSD gives no sign of the last two.
            seen_by_both = "behind" not in name and "due" not in name
            with self.subTest(name):
                self.assert_loss(f"""
                    trace 100
                        start main; atoms E; address work; {packets}; atoms EN
                    """, "code_disagrees", AROUND_A_GAP, support.ENGINES[:1 + seen_by_both])

    @support.needs_perf
    def test_fragments_that_end_in_mid_packet_print_as_in_perf(self):
        fixture = self.fixture(CODE + dedent("""
            trace 100
                start back; atoms EE; raw 9d 01
            """) * 2)
        for arguments in ("-F", "ip,addr,flags"), ("--itrace=i100il4", "-F", "period,ip,brstack"):
            self.assertEqual(support.script(fixture, *arguments),
                             support.perf_script(fixture, *arguments))
        support.etmdecode(*support.inputs(fixture), "--strict", status=1)

    def test_verify_shows_the_first_difference(self):
        fixture = self.fixture(CODE + dedent("""
            trace 100
                start main; atoms E; address work; atoms EEE; address back; atoms EN
            """))
        done = support.etmdecode(*support.inputs(fixture), "--engine=verify", status=1)
        self.assertRegex(done.stderr,
                         "after 1 ranges.*native has a gap, 0x401004.*OpenCSD has 0x401008")

    def test_trace_id_of_no_cpu(self):
        fixture = self.fixture(CODE + dedent("""
            trace 100
                start back; atoms EN
                cpu 0 trace-id=0x55
                start main; atoms E
            """))
        done = support.etmdecode(*support.inputs(fixture), "-F", "ip,addr", "--strict", status=1)
        self.assertEqual(support.lines(done.stdout), AROUND_A_GAP[2:])
        self.assertIn("trace ID", done.stderr)


if __name__ == "__main__":
    unittest.main()
