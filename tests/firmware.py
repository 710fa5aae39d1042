"""Firmware and its trace in each protocol, for the tests of what goes through OpenCSD."""
from fixtures import aarch32
from fixtures.aarch32 import EXCEPTION_RETURN, OldUnit, branch
from fixtures.options import Options
from fixtures.snapshot import Program, Snapshot, registers
from fixtures.units import Unit

ADDRESS = 0x8000
MODELS = ("ETM3.5", "PTM1.1", "ETM4")


def assemble(**functions):
    """Each function is a line of statements. One that starts with `.thumb` is T32."""
    source = ".syntax unified\n"
    for name, text in functions.items():
        state = ".thumb" if text.startswith(".thumb") else ".arm"
        source += f"{state}\n.balign 4\n.type {name}, %function\n{name}: {text}\n"
        source += f".size {name}, . - {name}\n"
    return aarch32.assemble(source, ADDRESS)


class Tracer:
    """Writes what ran as one protocol would. An address with bit 0 set is of T32 code."""

    def __init__(self, model, start, return_stack=False):
        self.model = model
        self.is_etmv4 = model == "ETM4"
        if self.is_etmv4:
            self.unit = Unit.of(Options(return_stack=return_stack), 0)
            self.registers = registers(self.unit)
            self.words = [f"start {self.place(start)} aarch32"]
        else:
            self.unit = OldUnit.with_id(0x10, ptm=model.startswith("PTM"))
            self.registers = {**self.unit.registers(), "ETMCR": return_stack << 29}
            self.bytes = self.unit.start(start)

    @staticmethod
    def place(address):
        return f"{address & ~1}{' thumb' * (address & 1)}"

    def add(self, etmv4, old):
        if self.is_etmv4:
            self.words.append(etmv4)
        else:
            self.bytes += old()
        return self

    def block(self, instructions, atom="E"):
        """So many instructions, of which the last is a direct branch or a barrier."""
        before = "E" * (instructions - 1) * (self.model == "ETM3.5")
        return self.add(f"atoms {atom}", lambda: self.unit.atoms(before + atom))

    def indirect(self, instructions, target=None, returns=False):
        """The same for an indirect branch. With `returns`, a packet says it left an exception."""
        if self.model != "PTM1.1" or target is None:
            self.block(instructions)
        if returns and self.model != "PTM1.1":
            self.add("exception-return", lambda: EXCEPTION_RETURN)
        if target is not None:
            self.add(f"address {self.place(target)}", lambda: branch(target))
        if returns and self.model == "PTM1.1":
            self.bytes += EXCEPTION_RETURN
        return self

    def interrupt(self, returns_to, vector, cancel=False):
        return self.add(f"exception irq {self.place(returns_to)}; address {self.place(vector)}",
                        lambda: aarch32.exception(vector, cancel=cancel))

    def restart(self, address):
        """Tracing was off, and goes on there."""
        return self.add(f"resume {self.place(address)} aarch32",
                        lambda: self.unit.start(address))

    def sync(self, address):
        """A periodic one, right after a waypoint."""
        return self.add(f"sync; address-context {self.place(address)} aarch32",
                        lambda: self.unit.start(address, aarch32.PERIODIC))

    def trace(self):
        if self.is_etmv4:
            return Program("nop").trace(self.unit, "; ".join(self.words))
        return self.bytes

    def snapshot(self, folder, core="Cortex-R5", dumps=(), trace=None):
        made = Snapshot(folder)
        made.core("cpu", dumps, core)
        made.source("etm", self.model, self.registers, "etb", "cpu")
        made.buffer("etb", trace or self.trace(), "source_data")
        return made.folder
