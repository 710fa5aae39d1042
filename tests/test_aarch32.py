"""A32 and T32 code under ETMv3, PTM and ETMv4, in a perf.data and in a snapshot."""
import shutil

import support
from support import etmdecode, lines

from fixtures import aarch32
from fixtures.aarch32 import OldUnit, branch
from fixtures.container import Container
from fixtures.frames import format_frames
from fixtures.options import Options
from fixtures.records import Origin, Task
from fixtures.ring import Ring
from fixtures.snapshot import Program, Snapshot, registers
from fixtures.units import Unit

CODE = """
        .syntax unified
        .arm
        .type main, %function
main:   mov r0, #2
        blx leaf
        b main
        .size main, . - main
        .thumb
        .type leaf, %function
leaf:   subs r0, #1
        add.w r1, r1, #1
        bne leaf
        bx lr
        .size leaf, . - leaf
"""
MAIN, LEAF = 0x8000, 0x800c
TURN = ["800c leaf+0x0 subs r0, #1", "800e leaf+0x2 add.w r1, r1, #1",
        "8012 leaf+0x6 bne #0x800c"]
RAN = ["8000 main+0x0 mov r0, #2", "8004 main+0x4 blx #0x800c", *TURN, *TURN,
       "8014 leaf+0x8 bx lr", "8008 main+0x8 b #0x8000"]
ETMV4_PACKETS = f"{MAIN} aarch32; atoms EENE; address {MAIN + 8}; atoms E"


def traces():
    """The type, the unit and the trace of the same run in each protocol."""
    etmv3, ptm = OldUnit.with_id(0x10, ptm=False), OldUnit.with_id(0x10, ptm=True)
    etmv4 = Unit.of(Options(), 0)
    yield "ETM3.5", etmv3, (etmv3.start(MAIN) + etmv3.atoms("EE") + branch(LEAF | 1)
                            + etmv3.atoms("EEEEENE") + branch(MAIN + 8) + etmv3.atoms("E"))
    yield "PTM1.1", ptm, ptm.start(MAIN) + ptm.atoms("EEN") + branch(MAIN + 8) + ptm.atoms("E")
    yield "ETM4", etmv4, Program("nop").trace(etmv4, "start " + ETMV4_PACKETS)


def shown(*arguments):
    return lines(etmdecode(*arguments, "--itrace=i1i", "-F", "ip,sym,symoff,disasm").stdout)


@support.needs(aarch32.CROSS + "as")
class AArch32(support.TestCase):
    def setUp(self):
        self.binary = aarch32.assemble(CODE, MAIN)

    def perf_data(self, unit, trace):
        folder, by = self.folder(), Origin(Task(7, 7), 0, 0)
        shutil.copy(self.binary.path, folder / "app")
        container = Container(folder / "perf.data", Options(), [unit])
        container.write(container.records.comm(by, "app", True))
        container.write(container.records.mmap2(by, MAIN, 0x1000, 0x1000, "/app"))
        container.write(container.records.itrace_start(by))
        ring = Ring(container, 7, 0, 0)
        container.write(ring.fill(by, format_frames([(unit.trace_id, trace)])))
        ring.drain()
        container.close()
        return ["-i", folder / "perf.data", "--symfs", folder]

    def snapshot(self, model, values, trace, core="Cortex-A15", code=None):
        made = Snapshot(self.folder())
        made.core("cpu", [made.dump("code.bin", *(code or (MAIN, self.binary.text)))], core)
        made.source("etm", model, values, "etb", "cpu")
        made.buffer("etb", format_frames([(0x10, trace)]))
        return made.folder

    def test_each_protocol_in_a_perf_data(self):
        for model, unit, trace in traces():
            with self.subTest(model):
                self.assertEqual(shown(*self.perf_data(unit, trace), "--strict"), RAN)

    def test_each_protocol_in_a_snapshot(self):
        for model, unit, trace in traces():
            with self.subTest(model):
                values = registers(unit) if model == "ETM4" else unit.registers()
                folder = self.snapshot(model, values, trace)
                self.assertEqual(shown(folder, "--image", self.binary.path, "--strict"), RAN)

    def test_calls_and_returns_are_told_apart(self):
        for model, unit, trace in traces():
            with self.subTest(model):
                printed = etmdecode(*self.perf_data(unit, trace), "-F", "flags,ip,addr").stdout
                self.assertEqual(lines(printed)[1:4], ["call 8004 => 800c", "jcc 8012 => 800c",
                                                       "return 8014 => 8008"])

    def test_a_ring_buffer_written_by_hand_with_a_thumb_address(self):
        """The dump has no length, the core is unknown, and only the trace ID is given."""
        unit = OldUnit.with_id(0x10, ptm=False)
        trace = unit.atoms("EEN" * 9) + unit.start(LEAF | 1) + unit.atoms("EEE")
        folder = self.snapshot("ETM3.5", {"ETMTRACEIDR": 0x10}, trace, "my-mcu",
                               (LEAF | 1, self.binary.text[LEAF - MAIN:]))
        done = etmdecode(folder, "--itrace=i1i", "-F", "ip,disasm")
        self.assertEqual(lines(done.stdout), [" ".join(line.split(" ", 2)[::2]) for line in TURN])
        self.assertRegex(done.stderr, r"cpu\.ini: \[dump0\] has an odd address.* 0x800c")
        self.assertRegex(done.stderr, r"etm\.ini: \[regs\] has no ETMCR")

    def test_auto_hands_aarch32_stretches_of_etmv4_to_opencsd(self):
        unit, kernel = Unit.of(Options(), 0), Program("handler: nop\neret", 0x401000)
        handler = "handler el=1; atoms E"
        trace = kernel.trace(unit, f"start {handler}; resume {ETMV4_PACKETS}; resume {handler}")
        options = [self.snapshot("ETM4", registers(unit), trace), "--image", self.binary.path,
                   "--image", kernel.elf.path]
        a64 = ["401000 handler+0x0 nop", "401004 handler+0x4 eret"]
        self.assertEqual(shown(*options, "--strict"), a64 + RAN + a64)
        self.assertEqual(shown(*options, "--engine=native"), a64 + a64)
        self.assertIn("--engine=auto", etmdecode(*options, "--engine=native").stderr)
