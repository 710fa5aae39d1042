"""Exceptions in AArch32 firmware, and firmware that is not the build that ran."""
import json
import re
from random import Random

import support
import firmware
from firmware import MODELS, Tracer
from firmware_walk import Firmware, Walk
from support import etmdecode, lines

from fixtures import aarch32

RETURNS = ["subs pc, lr, #4", "movs pc, lr", "adds pc, r0, r1", "ldmia sp!, {r0-r3, pc}^",
           "ldmdb r0, {pc}^", "rfeia sp!", "rfedb r0", "eret", "eretne", ".thumb; subs pc, lr, #4",
           ".thumb; eret", ".thumb; rfeia sp!", ".thumb; rfedb sp"]
M_RETURNS = ["bx lr", "bx r3", "pop {r4, pc}", "pop.w {r4, r8, pc}", "ldr pc, [sp], #4"]
NO_RETURNS = ["mov pc, lr", "sub pc, lr, #4", "ldmia sp!, {r0-r3, pc}", "bx lr"]


def handlers(forms, state=""):
    return {f"handler{n}": f"{state}.thumb; nop; {form[8:]}" if form.startswith(".thumb")
            else f"{state}nop; {form}" for n, form in enumerate(forms)}


@support.needs(aarch32.CROSS + "as")
class Exceptions(support.TestCase):
    def build(self, forms, state=""):
        """Gives each handler's address."""
        self.binary = firmware.assemble(main=state + "bl work; bl leaf; b main",
                                        work=state + "isb; bx lr", leaf=state + "bx lr",
                                        **handlers(forms, state))
        self.at = {name: at | bool(state) for name, at in self.binary.symbols.items()}
        return [self.at[f"handler{n}"] | form.startswith(".thumb") for n, form in enumerate(forms)]

    def decode(self, model, interrupts, *command, core="Cortex-R5"):
        """`interrupts` adds what happens in work, after its first instruction."""
        main = self.at["main"]
        tracer = Tracer(model, main).block(1).block(1)
        interrupts(tracer, self.at["work"] + 4)
        tracer.indirect(1, main + 4).block(1).indirect(1, main + 8).block(1)
        return lines(etmdecode(*command, tracer.snapshot(self.folder(), core), "--strict",
                               "--image", self.binary.path).stdout)

    def check(self, model, vectors, interrupts, core="Cortex-R5"):
        stacks = self.decode(model, interrupts, "export", "--format=folded", core=core)
        self.assertCountEqual(stacks, ["main 3", "main;leaf 1", "main;work 2",
                                       *(f"main;work;handler{n} 2" for n in range(len(vectors)))])
        profile = self.decode(model, interrupts, "export", "--format=llvm", core=core)
        sources = [int(line.split("->")[0], 16) for line in profile if "->" in line]
        self.assertLess(max(sources), vectors[0] & ~1)

    def test_each_form_of_return_pops_the_handler_and_is_no_branch(self):
        vectors = self.build(RETURNS)
        for model in MODELS:
            for says_so in (False, True):
                def interrupts(tracer, resume):
                    for vector in vectors:
                        tracer.interrupt(resume, vector).indirect(2, resume, says_so)
                with self.subTest(model=model, with_return_packets=says_so):
                    self.check(model, vectors, interrupts)

    def test_a_return_into_a_new_task_starts_a_stack_of_its_own(self):
        [vector] = self.build(RETURNS[:1])
        for model in MODELS:
            with self.subTest(model):
                tracer = Tracer(model, self.at["main"]).block(1).block(1)
                tracer.interrupt(self.at["work"] + 4, vector).indirect(2, self.at["leaf"])
                tracer.indirect(1, self.at["main"])
                done = etmdecode("export", "--format=folded", tracer.snapshot(self.folder()),
                                 "--image", self.binary.path)
                self.assertCountEqual(lines(done.stdout),
                                      ["main 1", "main;work 1", "main;work;handler0 2", "leaf 1"])

    def test_other_branches_to_the_same_place_are_no_exception_returns(self):
        vectors = self.build(NO_RETURNS)

        def interrupts(tracer, resume):
            for vector in vectors:
                tracer.interrupt(resume, vector).indirect(2, resume)
        flags = self.decode("ETM3.5", interrupts, "script", "--itrace=i1i", "-F", "flags")
        self.assertEqual(flags.count("return"), len(vectors) + 2)

    def test_m_profile_returns_with_an_ordinary_branch(self):
        vectors = self.build(M_RETURNS, ".thumb; ")

        def interrupts(tracer, resume):
            for vector in vectors:
                tracer.interrupt(resume, vector).indirect(2, resume, True)
        for model in ("ETM3.5", "ETM4"):
            with self.subTest(model):
                self.check(model, vectors, interrupts, "Cortex-M4")

    def test_m_profile_chains_one_handler_to_the_next(self):
        vectors = self.build(M_RETURNS, ".thumb; ")

        def interrupts(tracer, resume):
            tracer.interrupt(resume, vectors[0])
            for vector in vectors[1:]:
                tracer.indirect(2, None, True).interrupt(0xffffffff, vector, cancel=True)
            tracer.indirect(2, resume, True)
        for model in ("ETM3.5", "ETM4"):
            with self.subTest(model):
                self.check(model, vectors, interrupts, "Cortex-M4")

    def test_a_return_is_seen_wherever_the_trace_is_cut_into_slices(self):
        vector = self.build(M_RETURNS[:1], ".thumb; ")[0]

        def interrupts(tracer, resume):
            for _ in range(12000):
                tracer.interrupt(resume, vector).indirect(2, resume, True)
                tracer.bytes += b"\x66" * (len(tracer.bytes) % 7 == 0)  # Ignore
        stacks = self.decode("ETM3.5", interrupts, "export", "--format=folded", core="Cortex-M4")
        self.assertCountEqual(stacks, ["main 3", "main;leaf 1", "main;work 2",
                                       "main;work;handler0 24000"])

    def test_the_deprecated_form_of_an_etmv3_exception(self):
        vectors = self.build(RETURNS[:4])
        self.assertEqual([vector % 32 for vector in vectors], [0x18, 0, 8, 0x10])

        def interrupts(tracer, resume):
            for vector, kind in zip(vectors, (1, 5, 0, 0)):  # IRQ, FIQ, and two by their vectors
                *address, last = aarch32.branch(vector)
                tracer.block(1).bytes += bytes([*address, 0xc0 | kind << 3 | last & 7])  # cancels
                tracer.indirect(2, resume)
        self.check("ETM3.5", vectors, interrupts)
        flags = self.decode("ETM3.5", interrupts, "script", "-F", "flags")
        self.assertEqual([each for each in flags if "int" in each], ["hw int"] * 2 + ["int"] * 2)

    def test_handlers_nest(self):
        outer, inner = self.build(["isb; subs pc, lr, #4", "rfeia sp!"])

        def interrupts(tracer, resume):
            tracer.interrupt(resume, outer).block(2).interrupt(outer + 8, inner)
            tracer.indirect(2, outer + 8).indirect(1, resume)
        for model in MODELS:
            with self.subTest(model):
                self.assertCountEqual(
                    self.decode(model, interrupts, "export", "--format=folded"),
                    ["main 3", "main;leaf 1", "main;work 2", "main;work;handler0 3",
                     "main;work;handler0;handler1 2"])


@support.needs(aarch32.CROSS + "as")
class RandomWalks(support.TestCase):
    UNITS = [("Cortex-R5", "ETM3.5", False), ("Cortex-M4", "ETM3.5", False),
             *((core, model, return_stack) for return_stack in (False, True) for core, model in
               (("Cortex-A15", "PTM1.1"), ("Cortex-R52", "ETM4"), ("Cortex-M7", "ETM4")))]

    def check(self, seed, steps):
        for core, model, return_stack in self.UNITS:
            code = Firmware(Random(seed), "M" if "-M" in core else "A")
            walk = Walk(code, model, return_stack, steps)
            inputs = [walk.tracer.snapshot(self.folder(), core), "--image", code.binary.path]
            ran, stacks, profile = (
                etmdecode(*command.split(), *inputs, "--strict").stdout for command in
                ("script --itrace=i1i -F ip", "export --format=folded", "export --format=llvm"))
            with self.subTest(seed=seed, core=core, model=model, return_stack=return_stack):
                self.assert_same_lines([int(word, 16) for word in ran.split()], walk.ran)
                self.assert_same_lines(sorted(lines(stacks)), sorted(
                    f"{stack} {count}" for stack, count in walk.stacks.items()))
                branches = {(int(source, 16), int(target, 16))
                            for source, target in re.findall(r"(\w+)->(\w+)", profile)}
                self.assertTrue(branches)
                self.assertEqual(branches - walk.branches, set())

    def test_instructions_stacks_and_branches_are_those_of_the_walk(self):
        self.check(0, 1500)

    @support.extended
    def test_in_other_firmware_and_over_many_slices(self):
        for seed in range(1, 5):
            self.check(seed, 20000)


@support.needs(aarch32.CROSS + "as")
class AnotherBuild(support.TestCase):
    RAN = {"main": "bl work; b main", "work": "nop; bne work; b done; nop", "done": "bx lr"}
    STALE = {
        "a return where a jump ran": {"work": "nop; bne work; bx lr; nop"},
        "a jump where a return ran": {"done": "b work"},
        "a jump that cannot be passed": {"work": "nop; b work; b done; nop"},
    }

    def losses(self, model, functions, state, *options, return_stack=False):
        ran = firmware.assemble(**{name: state + text for name, text in self.RAN.items()})
        given = firmware.assemble(**{name: state + text for name, text in functions.items()})
        main = ran.symbols["main"] | bool(state)
        tracer = Tracer(model, main, return_stack)
        for _ in range(3):
            tracer.block(1).block(2, "N").block(1)
            tracer.indirect(1, None if return_stack else main + 4).block(1)
        info = json.loads(etmdecode("info", "--json", tracer.snapshot(self.folder()), *options,
                                    "--image", given.path).stdout)
        lost = {(bucket["name"], bucket["binary"]) for bucket in info["buckets"] if bucket["lost"]}
        return lost, info["instructions"], str(given.path)

    def test_the_build_that_ran_loses_nothing(self):
        for model in MODELS:
            for state in ("", ".thumb; "):
                with self.subTest(model=model, state=state):
                    self.assertEqual(self.losses(model, self.RAN, state)[:2], (set(), 18))

    def test_the_file_is_named_as_the_cause(self):
        for model in MODELS:
            for name, change in self.STALE.items():
                for state, mismatch in (("", "stop"), (".thumb; ", "follow")):
                    with self.subTest(name, model=model, state=state):
                        lost, count, path = self.losses(model, {**self.RAN, **change}, state,
                                                        "--mismatch=" + mismatch)
                        self.assertEqual(lost, {("code_disagrees", path)})
                        if mismatch == "stop":
                            self.assertLess(count, 18)

    def test_a_return_that_the_return_stack_cannot_give(self):
        for model in ("PTM1.1", "ETM4"):
            with self.subTest(model):
                self.assertEqual(self.losses(model, self.RAN, "", return_stack=True)[:2],
                                 (set(), 18))
                lost, _, path = self.losses(model, {**self.RAN, "main": "b work; b main"}, "",
                                            return_stack=True)
                self.assertEqual(lost, {("code_disagrees", path)})

    def test_a_branch_in_an_it_block_may_be_passed(self):
        binary = firmware.assemble(main=".thumb; ittt eq; addeq.w r0, r1; addeq.w r0, r1;"
                                        "bxeq lr; b main")
        for model in MODELS:
            with self.subTest(model):
                tracer = Tracer(model, firmware.ADDRESS | 1).block(4, "N").block(1)
                etmdecode("info", tracer.snapshot(self.folder()), "--image", binary.path,
                          "--strict")
