"""A random walk through AArch32 firmware that is interrupted anywhere, and its trace.

The walk keeps its own stack, so what ran and under which callers is known without a decoder.
"""
from collections import Counter
from dataclasses import dataclass
from random import Random

import firmware

from fixtures import aarch32
from fixtures.aarch32 import branch

A32_EXITS = ["subs{} pc, lr, #4", "movs{} pc, lr", "adds{} pc, r0, r1", "ldm{} sp!, {{r0, pc}}^",
             "eret{}", "rfeia sp!"]
T32_EXITS = ["subs{} pc, lr, #4", "eret{}", "rfeia{} sp!", "rfedb{} r0"]
RETURNS = ["bx{} lr", "pop{} {{r4, pc}}", "mov{} pc, lr", "ldr{} pc, [sp], #4"]
M_EXITS = ["bx{} lr", "pop{} {{r4, pc}}", "ldr{} pc, [sp], #4"]
FUNCTIONS, HANDLERS, DEEPEST = 6, 8, 3
SVC = {"A": 10, "M": 11}  # ETMv3's numbers


@dataclass
class Instruction:
    text: str
    kind: str = ""  # jump, call, indirect call, return, exit (from an exception) or svc
    target: str = ""
    conditional: bool = False
    function: str = ""
    address: int = 0  # with bit 0 set in T32


class Firmware:
    def __init__(self, random: Random, profile: str) -> None:
        self.random, self.profile = random, profile
        self.handlers = [f"handler{n}" for n in range(HANDLERS)]
        self.callees = [f"f{n}" for n in range(FUNCTIONS)]
        names = ["main", *self.callees, *self.handlers]
        self.thumb = {name: profile == "M" or random.random() < 0.5 for name in names}
        self.code, self.starts, texts = [], {}, {}
        for name in names:
            self.starts[name] = len(self.code)
            self.code += self.body(name)
            numbered = list(enumerate(self.code))[self.starts[name]:]
            texts[name] = ".thumb; " * self.thumb[name] + "; ".join(
                f"{self.mark(name)}.{index}: {each.text}" for index, each in numbered)
            for _, each in numbered:
                each.function = name
        self.binary = firmware.assemble(**texts)
        for index, each in enumerate(self.code):
            address = self.binary.symbols[f"{self.mark(each.function)}.{index}"]
            each.address = address | self.thumb[each.function]

    def mark(self, name: str) -> str:
        """A mapping symbol gives an instruction's address, and names no function."""
        return "$t" if self.thumb[name] else "$a"

    def leaving(self, name: str, conditional: bool) -> list[Instruction]:
        forms = (RETURNS if name in self.callees else M_EXITS if self.profile == "M"
                 else T32_EXITS if self.thumb[name] else A32_EXITS)
        form = self.random.choice([each for each in forms if "{}" in each or not conditional])
        return [Instruction("it eq")] * (conditional and self.thumb[name]) + [
            Instruction(form.format("eq" * conditional),
                        "return" if name in self.callees else "exit", conditional=conditional)]

    def body(self, name: str) -> list[Instruction]:
        later = [each for each in self.callees if name not in self.callees or each > name]
        body = []
        for _ in range(self.random.randrange(1, 8) + 4 * (name == "main")):
            kind = self.random.choice(["", "", "call", "indirect call", "jump", "svc", "leave"])
            if "call" in kind and later:
                callee = self.random.choice(later)
                direct = f"bl{'x' * (self.thumb[callee] != self.thumb[name])} {callee}"
                body.append(Instruction(direct if kind == "call" else "blx r3", kind, callee))
            elif kind == "jump":
                body += [Instruction("bne 1f", kind, conditional=True), Instruction("nop; 1:")]
            elif kind == "svc" and name not in self.handlers and len(later) == FUNCTIONS:
                body.append(Instruction("svc #0", kind))
            elif kind == "leave" and name != "main":
                body += self.leaving(name, True)
            else:
                body.append(Instruction("add r8, r9, #1"))
        if name == "main":
            return body + [Instruction("b main", "jump", "main")]
        return body + self.leaving(name, False)


class Walk:
    def __init__(self, code: Firmware, model: str, return_stack: bool, steps: int) -> None:
        self.code, self.random, self.has_return_stack = code, code.random, return_stack
        self.ran, self.stacks, self.branches = [], Counter(), set()
        self.frames = []  # where each returns to, whether from an exception, and the caller
        self.links = []  # the trace unit's return stack
        self.unreported = None  # PTM: the last instruction, if it was no waypoint
        self.target = None  # of an indirect branch, and not yet traced
        self.at = 0
        self.tracer = firmware.Tracer(model, self.address, return_stack)
        while len(self.ran) < steps or self.at:
            self.step()

    @property
    def address(self) -> int:
        return self.code.code[self.at].address

    def step(self) -> None:
        each = self.code.code[self.at]
        depth = sum(is_exception for _, is_exception, _ in self.frames)
        if self.ran and depth < DEEPEST and self.random.random() < 0.12 / (1 + 2 * depth):
            self.take_exception(False)
            return
        self.give_target()
        if not self.unreported and self.random.random() < 0.01:
            self.tracer.sync(self.address)
            self.links = []
        self.ran.append(each.address & ~1)
        callers = [name for _, _, name in self.frames]
        self.stacks[";".join([*callers, each.function])] += 1
        self.at += 1
        taken = not each.conditional or self.random.random() < 0.5
        if each.kind in ("", "svc"):
            self.unreported = each.address
            if self.tracer.model == "ETM3.5":
                self.tracer.block(1)
            if each.kind:
                self.take_exception(True)
        elif taken:
            self.take_branch(each)
        else:
            self.unreported = None
            self.tracer.block(1, "N")

    def take_branch(self, each: Instruction) -> None:
        self.unreported, link = None, self.at
        if each.kind in ("return", "exit"):
            self.at = self.frames.pop()[0]
        else:
            self.at = self.code.starts[each.target] if each.target else self.at + 1
        if each.kind != "exit":
            self.branches.add((each.address & ~1, self.address & ~1))
        changes_state = (each.address ^ self.address) & 1 and self.tracer.model == "ETM3.5"
        if each.kind in ("jump", "call") and not changes_state:
            self.tracer.block(1)
        elif self.has_return_stack and each.kind != "exit" and self.links[-1:] == [self.address]:
            self.links.pop()
            self.tracer.block(1)
        elif self.tracer.is_etmv4:
            self.tracer.indirect(1, None, each.kind == "exit")
            self.target = self.address
        else:
            self.tracer.indirect(1, self.address, each.kind == "exit")
        if "call" in each.kind:
            self.frames.append((link, False, each.function))
            self.links = [*self.links[-14:], self.code.code[link].address]

    def give_target(self) -> None:
        if self.target:
            self.tracer.words.append(f"address {self.tracer.place(self.target)}")
        self.target = None

    def take_exception(self, is_call: bool) -> None:
        tracer, resume, profile = self.tracer, self.address, self.code.profile
        self.frames.append((self.at, True, self.code.code[self.at].function))
        active = [name for _, _, name in self.frames]
        self.at = self.code.starts[self.random.choice(
            [name for name in self.code.handlers if name not in active])]
        if tracer.is_etmv4:
            if self.random.random() < 0.5:
                self.give_target()
            kind = ("11" if profile == "M" else "call") if is_call else "irq"
            tracer.words += [f"exception {kind} {tracer.place(resume)}"
                             + " at-target" * bool(self.target),
                             f"address {tracer.place(self.address)}"]
        else:
            cancel = tracer.model == "ETM3.5" and not is_call and self.random.random() < 0.3
            if cancel:
                tracer.block(1)
            if tracer.unit.ptm and self.unreported:
                tracer.bytes += aarch32.WAYPOINT_UPDATE + branch(self.unreported)
            number = SVC[profile] if is_call else aarch32.IRQ
            tracer.bytes += aarch32.exception(self.address, number, cancel)
        self.target = self.unreported = None
