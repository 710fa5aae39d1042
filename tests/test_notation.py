"""The notation writes what it says: perf, and OpenCSD within it, read it back."""
import re
import shutil
import unittest

import support
from fixtures.packets import ATOM_HEADERS
from fixtures.toolchain import FixtureError

APP = """
code /bin/app
    main:   mov x0, #2
    .Lloop: bl leaf
    .Lback: subs x0, x0, #1
            b.ne .Lloop
            svc #0
    leaf:   ret
"""
RUN = """
    start main; timestamp 1000005000
    atoms EE; address .Lback
    atoms EEE; address .Lback
    atoms N; exception call leaf; timestamp 1000006000
"""
TURN = ["main+0x4", "leaf+0x0", "main+0x8", "main+0xc"]
RAN = ["main+0x0", *TURN, *TURN, "main+0x10"]


@support.needs_perf
class PerfReads(support.TestCase):
    release_only = True

    def executed(self, page):
        return support.executed(self.fixture(page), by=support.perf_script)

    def dump(self, page):
        return support.perf("script", "-f", "-D", *support.inputs(self.fixture(page)),
                            status=None).stdout

    def test_each_container(self):
        for options in ("", "version=0", "ete", "trbe per-cpu timestamps", "snapshot", "zstd",
                        "directory", "system-wide timestamps cpus=4 tid-in=vmid"):
            with self.subTest(options):
                page = f"recording {options}\n{APP}process 100 /bin/app\ntrace 100{RUN}"
                # Going by timestamps, perf can drop the last range.
                self.assertIn(self.executed(page), (RAN, RAN[:-1]) if "time" in options else [RAN])

    def test_labels_follow_a_shared_object_to_where_it_is_mapped(self):
        page = APP.replace("app", "app shared") + "process 1 /bin/app at=0xffff12345000\ntrace 1"
        self.assertEqual(self.executed(page + RUN), RAN)

    def test_kernel_code_at_a_random_base_from_vmlinux_and_from_kcore(self):
        fixture = self.fixture("""
            recording kernel directory
            code /vmlinux at=0xffff800008010000
                _text:    nop
                schedule: nop
                          b schedule
            mmap-kernel /vmlinux at=0xffffa00000010000
            kcore /vmlinux
            comm 100 app
            trace 100
                start schedule el=1; atoms E; exception irq schedule+4
            """)
        for options in ([], ["--vmlinux", fixture.file("/vmlinux")]):
            printed = support.perf("script", "-f", "-i", fixture.data, "--itrace=i1i",
                                   "-F", "ip,sym", *options).stdout
            self.assertEqual(support.lines(printed),
                             [f"ffffa0000001000{n} schedule" for n in "484"])

    def test_a_jitdump_gives_the_code_and_its_name(self):
        folder = self.folder()
        fixture = self.fixture(f"""
            recording monotonic samples
            code hot at=0x7000000
                hot: nop
                     ret
            jitdump /jit-100.dump 100
                lines hot hot.js 3 4 time=1000010000
                load hot time=1000010000; close time=1000030000
            comm 100 vm
            mmap2 100 {folder}/jit-100.dump at=0x6000000
            sample 100 hot+4 time=1000020000
            """)
        shutil.copy(fixture.file("/jit-100.dump"), folder)
        support.perf("inject", "-f", "--jit", "-i", fixture.data, "-o", folder / "out")
        printed = support.perf("script", "-f", "-i", folder / "out", "-F", "ip,sym").stdout
        self.assertEqual(support.lines(printed), ["7000004 hot"])

    def test_a_wrapped_sink_decodes_from_its_next_sync(self):
        page = f"{APP}process 100 /bin/app\ntrace 100 wrapped=16\n start leaf; raw {'70' * 200}"
        self.assertEqual(self.executed("recording ete" + page + RUN), RAN)

    def test_every_atom_packet(self):
        dump = self.dump("trace 1\n sync; atoms " + " ".join(ATOM_HEADERS))
        self.assertEqual(re.findall(r"Atom format \d\.; (\w+)", dump), list(ATOM_HEADERS))

    def test_every_other_packet(self):
        packets = {
            "a-sync": "I_ASYNC",
            "trace-info threshold=16": "CC_THRESHOLD=0x10",
            "trace-on": "I_TRACE_ON",
            "address-context 0xffff00001000 tid=7": "0000FFFF00001000; Ctxt: AArch64,EL0, NS; "
                                                    "CID=0x00000007",
            "address 0xffff00001010": "I_ADDR_S_IS0 .*FFFF00001010",
            "address 0xffff00011010": "I_ADDR_S_IS0 .*FFFF00011010",
            "address 0xffff10001010": "I_ADDR_L_32IS0 .*FFFF10001010",
            "address 0xffff00001010 form=match2": r"I_ADDR_MATCH .*\[2\].*FFFF00001010",
            "address 0x8002 thumb": "I_ADDR_L_64IS1 .*00008002",
            "address 0x8106 thumb": "I_ADDR_S_IS1 .*00008106",
            "context el=1": "I_CTXT .*EL1",
            "same-context": "I_CTXT .*Same",
            "exception irq": "I_EXCEPT .*IRQ; Ret Addr Follows;",
            "exception data-fault at-target": "Data Fault; Ret Addr Follows, Match Prev",
            "timestamp 0xfedcba9876543210": "0xfedcba9876543210",
            "timestamp 0xfedcba9876540001 cycles=300": "0xfedcba9876540001; CC=0x12c",
            "cycles 17": "I_CCNT_F3 .*Count=0x11",
            "cycles 30": "I_CCNT_F2 .*Count=0x1e",
            "cycles 1000": "I_CCNT_F1 .*Count=0x3e8",
            "event 5": "I_EVENT",
            "ignore": "I_IGNORE",
            "q 9 0x8200": r"I_Q .*Count\(9\).*8200",
            "q 3": r"I_Q .*Count\(3\)",
            "source-address 0x8300": "I_SRC_ADDR_S_IS0 .*8300",
            "transaction-start": "I_TRANS_ST",
            "transaction-commit": "I_TRANS_COMMIT",
            "commit 200": r"Commit\(200\)",
            "cancel 3 mispredict": r"I_CANCEL_F1_MISPRED .*Cancel\(3\)",
            "cancel 1 EE form=2": r"I_CANCEL_F2 .*EE.*Cancel\(1\)",
            "cancel 4 E form=3": r"I_CANCEL_F3 .*E.*Cancel\(4\)",
            "mispredict N": "I_MISPREDICT .*N",
            "timestamp-marker": "I_TS_MARKER",
            "discard": "I_DISCARD",
            "overflow": "I_OVERFLOW",
        }
        dump = self.dump("recording ete cycles per-cpu\nunit 0 idr0:0x28818ea1 devarch:0x47715a13"
                         "\ntrace 1\n " + ";".join(packets))
        listed = re.findall(r"Idx:.*", dump)
        self.assertEqual(len(listed), len(packets))
        for line, expected in zip(listed, packets.values()):
            self.assertRegex(line, expected)

    def test_a_shared_sink_keeps_each_cpus_bytes_apart(self):
        turns = "".join(f"cpu {n % 2}; atoms {' '.join('EN'[n % 2] * (1 + n % 5))};"
                        for n in range(60))
        dump = self.dump(f"recording per-cpu cpus=2\ntrace 1\n sync; cpu 1; sync; {turns}")
        atoms = re.findall(r"ID:(\w+);.*Atom format 1\.; (\w)", dump)
        self.assertEqual(sorted(atoms), [("10", "E")] * 90 + [("12", "N")] * 90)

    def test_every_record(self):
        statements = {
            "comm 5/6 worker exec": "COMM exec: worker:5/6",
            "mmap 5 /bin/app": r"MMAP 5/5: \[0x400000\(0x2000\) @ 0\]: x /bin/app",
            "mmap2 5 /bin/app with-build-id": r"MMAP2 5/5: .*<[0-9a-f]{40}>\]: r-xp /bin/app",
            "fork 5 7": r"FORK\(7:7\):\(5:5\)",
            "exit 7 parent=5": r"EXIT\(7:7\):\(5:5\)",
            "switch-out 5 7/8 preempt": "SWITCH_CPU_WIDE OUT preempt +next pid/tid: +7/8",
            "itrace-start 5/6 cpu=1 time=2000000000": "1 2000000000 .*ITRACE_START pid: 5 tid: 6",
            "hw-id 3 sink=2": "AUX_OUTPUT_HW_ID hw_id: 0x100000000000203",
            "lost 5 12": "LOST: id:102: lost:12",
            "ksymbol bpf_prog 0xffff800000001000 64": "addr ffff800000001000 len 64 .* bpf_prog",
            "text-poke 0xffff800000001000 old=nop new=ret": "old len 4 new len 4",
            "sample 5 leaf .Lback period=77": "SAMPLE.* 5/5: 0x401014 period: 77",
            "round": "FINISHED_ROUND",
        }
        for container in ("", "pipe"):
            dump = self.dump(f"recording system-wide cpus=2 callchains {container}\n{APP}"
                             + "\n".join(statements))
            for expected in statements.values():
                self.assertRegex(dump, expected)


class Mistakes(support.TestCase):
    release_only = True

    def test_a_mistake_is_named_with_its_statement(self):
        for page, message in (("comm 1 a colour=red", "comm 1 a colour=red.*not one of"),
                              ("trace 1\n start nowhere", "no label nowhere"),
                              ("trace 1\n atom E", "no such statement"),
                              ("code /a\n f: jump", "unknown mnemonic")):
            with self.subTest(page), self.assertRaisesRegex(FixtureError, f"(?s){message}"):
                self.fixture(page)


if __name__ == "__main__":
    unittest.main()
