"""A kernel that has patched itself is decoded from its vmlinux. Each test states what ran."""
import json
import random
import textwrap
import unittest

import support
from fixtures import patch_macros, snapshot
from fixtures.options import Options
from fixtures.units import Unit

BASE = 0xffff8000aa000000


def code(path, options, *parts):
    body = "\n".join(textwrap.dedent(part) for part in parts)
    return f"code {path} {options}\n{textwrap.indent(body, '    ')}\n"


def vmlinux(body):
    return code("/boot/vmlinux", "at=0xffff800008000000", patch_macros.VMLINUX, body,
                patch_macros.END_OF_VMLINUX)


def module(body):
    return (code("/lib/modules/probe.ko", "at=0xffff8000a9000000 module", patch_macros.MODULE, body)
            + "mmap -1/0 /lib/modules/probe.ko\n")


def once(function, atoms):
    """The function runs from its start, and returns."""
    return f"resume {function} el=1; atoms {atoms}; address _text"


class PatchedKernel(support.TestCase):
    def page(self, body, *packets, words="", before="", trace=""):
        lines = "".join(f"    {each}\n" for each in packets)
        return self.fixture(f"recording kernel {words}\n{vmlinux(body)}"
                            f"mmap-kernel /boot/vmlinux at={BASE:#x}\n{before}comm 100 app\n"
                            + (trace or f"trace 100\n    sync\n{lines}"))

    def options(self, fixture):
        return ["--vmlinux", fixture.file("/boot/vmlinux")]

    def assert_ran(self, fixture, expected, engines=(*support.ENGINES, "verify")):
        """`expected` is like "f+0 f+4 g+0", with offsets in hexadecimal."""
        for engine in engines:
            self.assertEqual(
                support.executed(fixture, *self.options(fixture), f"--engine={engine}"),
                expected.replace("+", "+0x").split(), engine)

    def info(self, fixture):
        return json.loads(support.etmdecode("info", "--json", *support.inputs(fixture),
                                            *self.options(fixture)).stdout)

    def said(self, fixture, command="script"):
        done = support.etmdecode(command, *support.inputs(fixture), *self.options(fixture))
        return done.stderr if command == "script" else done.stdout


class Alternatives(PatchedKernel):
    ATOMICS = """
        f:  feature_test 7, 1f
            ldadd x0, x0, [x1]
            ret
        1:  ldxr x0, [x1]
            cbnz x0, 1b
            ret
        """

    def test_a_capability_that_is_present_takes_its_branch_away(self):
        fixture = self.page(self.ATOMICS, once("f", "E"))
        self.assert_ran(fixture, "f+0 f+4 f+8")
        self.assertEqual(self.info(fixture)["patches"]["capabilities"],
                         {"on": 1, "off": 0, "flipped": 0, "undecided": 0})

    def test_one_that_is_absent_leaves_it(self):
        self.assert_ran(self.page(self.ATOMICS, once("f", "ENE")), "f+0 f+c f+10 f+14")

    def test_a_replacement_branches_to_its_own_target(self):
        fixture = self.page("""
            f:  alternative 3, nop, "b g"
                ret
            g:  cbz x0, f
                ret
            """, once("f", "ENE"))
        self.assert_ran(fixture, "f+0 g+0 g+4")

    def test_a_known_capability_gives_the_bytes_of_sites_that_do_not_branch(self):
        fixture = self.page("""
            f:  alternative 3, isb, nop
                alternative 3, "mov x0, #1", "mov x0, #2"
                alternative 4, "mov x0, #1", "mov x0, #2"
                ret
            """, once("f", "E"))
        printed = support.script(fixture, *self.options(fixture), "--itrace=i1i", "-F", "ip,insn")
        self.assertEqual([line.partition("insn: ")[2] for line in printed],
                         ["1f 20 03 d5", "40 00 80 d2", "20 00 80 d2", "c0 03 5f d6"])
        self.assertIn("the bytes may be the file's", self.said(fixture, "info"))

    def test_the_later_of_two_alternatives_wins(self):
        fixture = self.page("""
            f:  alternative 3, nop, "b 1f"
                alternative_entry f, 2f, 4, 4
                ret
            1:  ret
            2:  isb
            g:  feature_test 3, f
                feature_test 4, f
                ret
            """, once("g", "E"), once("f", "EE"))
        self.assert_ran(fixture, "g+0 g+4 g+8 f+0 f+4")

    TWO_WAYS = """
        f:  nop
            feature_test 7, 1f
            mov x0, #0
            cbz x0, 1f
            nop
        1:  cbz x1, f
            ret
        """

    def test_what_the_trace_leaves_open_is_not_printed_and_the_rest_is(self):
        fixture = self.page(self.TWO_WAYS, once("f", "ENE"))
        self.assert_ran(fixture, "f+0 f+14 f+18", ["native"])
        self.assert_ran(fixture, "f+0", ["opencsd", "verify"])
        self.assertRegex(self.said(fixture), "patches itself.*record with --kcore")
        info = self.info(fixture)
        self.assertEqual(info["patches"]["capabilities"]["undecided"], 1)
        self.assertEqual([loss["name"] for loss in info["buckets"] if loss.get("binary")],
                         ["ambiguous"])

    def test_a_barrier_that_only_moves_leaves_one_path(self):
        fixture = self.page("""
            f:  alternative 3, nop, isb
                alternative 3, isb, nop
                ret
            """, once("f", "EE"))
        self.assert_ran(fixture, "f+0 f+4 f+8")

    def test_a_call_stack_goes_on_across_an_open_site(self):
        fixture = self.page(f"main: bl f\n.Lback: ret\n{textwrap.dedent(self.TWO_WAYS)}",
                            "resume main el=1; atoms EENE; address .Lback")
        stacks = support.etmdecode("export", "--format=folded", *support.inputs(fixture),
                                   *self.options(fixture)).stdout
        self.assertEqual(support.lines(stacks), ["main 1", "main;f 3"])

    def test_another_site_of_the_capability_decides_it_even_later(self):
        fixture = self.page(self.TWO_WAYS + self.ATOMICS.replace("f:", "g:"),
                            once("f", "ENE"), once("g", "E"))
        self.assert_ran(fixture, "f+0 f+4 f+8 f+c f+14 f+18 g+0 g+4 g+8")
        self.assertEqual(self.said(fixture), "")

    def test_an_exception_shows_how_far_straight_code_ran(self):
        fixture = self.page(self.TWO_WAYS, "resume f el=1; exception irq f+12; address _text",
                            once("f", "ENE"))
        self.assert_ran(fixture, "f+0 f+4 f+8 f+0 f+4 f+8 f+c f+14 f+18")


class Keys(PatchedKernel):
    # In `clear` the atoms show the key. In `vague` both ways take two.
    CODE = """
        static_key stats
        clear:  jump_label stats, 1f
                ret
        1:      cbz x0, clear
                ret
        vague:  jump_label stats, 1f
                b 2f
        1:      nop
        2:      ret
        """
    OFF, ON, VAGUE = once("clear", "E"), once("clear", "ENE"), once("vague", "EE")
    RAN_OFF, RAN_ON = "clear+0 clear+4 ", "clear+0 clear+8 clear+c "
    VAGUE_OFF, VAGUE_ON = "vague+0 vague+4 vague+c ", "vague+0 vague+8 vague+c "

    def test_all_sites_of_a_key_go_together(self):
        self.assert_ran(self.page(self.CODE, self.VAGUE, self.ON), self.VAGUE_ON + self.RAN_ON)
        self.assert_ran(self.page(self.CODE, self.VAGUE, self.OFF), self.VAGUE_OFF + self.RAN_OFF)

    def test_a_site_may_branch_while_its_key_is_off(self):
        code = self.CODE.replace("vague:  jump_label stats, 1f", "vague:  jump_label stats, 1f, 1")
        self.assert_ran(self.page(code, self.VAGUE, self.ON), self.VAGUE_OFF + self.RAN_ON)

    def test_a_flip_lies_between_the_last_old_evidence_and_the_first_new(self):
        fixture = self.page(self.CODE, self.VAGUE, self.OFF, self.VAGUE, self.OFF, self.VAGUE,
                            self.ON, self.VAGUE)
        before = 2 * (self.VAGUE_OFF + self.RAN_OFF)
        self.assert_ran(fixture, before + "vague+c " + self.RAN_ON + self.VAGUE_ON, ["native"])
        self.assert_ran(fixture, before + self.RAN_ON + self.VAGUE_ON, ["opencsd", "verify"])
        self.assertEqual(self.info(fixture)["patches"]["flipped"], ["stats"])

    def test_timestamps_place_a_flip_that_only_another_cpu_saw(self):
        def timed(*events):
            return "; ".join(f"timestamp {at}; {what}; timestamp {at + 1}" for at, what in events)

        fixture = self.page(self.CODE, words="system-wide cpus=2 timestamps", trace=f"""
trace 100
    sync; {timed((10, self.OFF), (30, self.OFF), (50, self.ON), (70, self.ON), (90, self.OFF))}
    cpu 1 tid=101; sync; {timed((20, self.VAGUE), (60, self.VAGUE), (100, self.VAGUE))}
""")
        self.assertEqual(support.executed(fixture, *self.options(fixture), "-S", "vague"),
                         (self.VAGUE_OFF + self.VAGUE_ON + self.VAGUE_OFF)
                         .replace("+", "+0x").split())

    def test_a_kcore_decides_a_key_until_the_trace_contradicts_it(self):
        def with_kcore(*packets):
            return self.page(self.CODE, *packets, words="directory", before="kcore /boot/vmlinux\n")

        self.assert_ran(with_kcore(self.VAGUE), self.VAGUE_OFF)
        self.assert_ran(with_kcore(self.VAGUE, self.ON, self.VAGUE),
                        "vague+c " + self.RAN_ON + self.VAGUE_ON, ["native"])

    def test_a_stale_kcore_alone_asks_for_the_vmlinux(self):
        fixture = self.page(self.CODE, self.ON, words="directory", before="kcore /boot/vmlinux\n")
        fixture.file("/boot/vmlinux").unlink()
        said = support.etmdecode("script", *support.inputs(fixture)).stderr
        self.assertIn("pass --vmlinux", said)
        self.assertNotIn("--kcore", said)

    def test_a_module_shares_the_kernels_keys_and_capabilities(self):
        fixture = self.page(self.CODE + "g: feature_test 7, clear; ret", once("probe", "EEE"),
                            self.ON, once("g", "E"), before=module("""
            probe:  jump_label stats, 1f
                    b 2f
            1:      nop
            2:      feature_test 7, 3f
                    b 3f
            3:      ret
            """))
        self.assert_ran(fixture, "probe+0 probe+8 probe+c probe+10 probe+14 " + self.RAN_ON
                        + "g+0 g+4")

    def test_a_call_is_the_one_that_the_trace_returns_to(self):
        fixture = self.page("""
            static_key first
            f:      jump_label first, 1f
                    b 2f
            1:      blr x1
                    ret
            2:      blr x2
            .Lback: ret
            hook:   ret
            """, "resume f el=1; atoms EE; address hook; atoms E; address .Lback; atoms E",
                            "address _text")
        self.assert_ran(fixture, "f+0 f+4 f+10 hook+0 f+14")

    def test_a_return_shows_that_its_call_was_made(self):
        fixture = self.page("""
            static_key first
            static_key second
            f:      jump_label first, 1f
            .Lnext: jump_label second, 2f
                    ret
            1:      blr x1
            .Lone:  b .Lnext
            2:      blr x2
            .Ltwo:  ret
            hook:   ret
            """, "resume f el=1; atoms EE; address hook; atoms E; address .Lone; atoms EEE",
                            "address hook; atoms E; address .Ltwo")
        self.assert_ran(fixture, "f+0 f+c hook+0 f+10 f+4 f+14 hook+0")

    def test_a_snapshot_with_a_vmlinux_is_inferred_too(self):
        source = "\n".join([patch_macros.VMLINUX, textwrap.dedent(self.CODE),
                            patch_macros.END_OF_VMLINUX])
        program, unit = snapshot.Program(source, BASE), Unit.of(Options(), 0)
        made = snapshot.Snapshot(self.folder())
        made.core("cpu", [])
        made.source("ETM", "ETM4", snapshot.registers(unit), "ETB", "cpu")
        made.buffer("ETB", program.trace(unit, f"sync; {self.VAGUE}; {self.ON}"), "source_data")
        done = support.etmdecode(made.folder, "--image", program.elf.path, "--itrace=i1i",
                                 "-F", "ip,sym,symoff")
        self.assertEqual(done.stdout.split()[1::2],
                         (self.VAGUE_ON + self.RAN_ON).replace("+", "+0x").split())


class Ftrace(PatchedKernel):
    CODE = """
        f:              patchable
        .Lbody:         bl g
                        ret
        g:              patchable
                        ret
        ftrace_caller:  cbnz x17, g
                        blr x4
        .Lback:         ret x9
        tracer:         ret
        """
    TRACED = ("resume f el=1; atoms ENE; address tracer; atoms E; address .Lback; atoms E;"
              "address .Lbody; atoms EE; address f+12; atoms E; address _text")
    PLAIN = "resume f el=1; atoms EE; address f+12; atoms E; address _text"
    BODY = "f+8 g+0 g+4 g+8 f+c "
    RAN_TRACED = "f+0 f+4 ftrace_caller+0 ftrace_caller+4 tracer+0 ftrace_caller+8 " + BODY

    def test_only_the_function_that_the_tracer_returns_to_calls_it(self):
        fixture = self.page(self.CODE, self.TRACED)
        self.assert_ran(fixture, self.RAN_TRACED)
        self.assertEqual(self.info(fixture)["patches"]["ftrace_sites"]["on"], 1)

    def test_the_nops_in_front_of_functions_are_passed_over(self):
        code = "\n".join(f"patchable\n{line.replace('patchable', 'nop; nop')}"
                         if "patchable" in line else line
                         for line in textwrap.dedent(self.CODE).splitlines())
        self.assert_ran(self.page(code, self.TRACED), self.RAN_TRACED)

    def test_tracing_may_begin_during_the_recording(self):
        fixture = self.page(self.CODE, self.PLAIN, self.TRACED)
        self.assert_ran(fixture, "f+0 f+4 " + self.BODY + self.RAN_TRACED)
        self.assertEqual(self.info(fixture)["patches"]["flipped"], ["f"])

    def test_a_call_to_a_tracer_that_no_table_gives_is_not_followed(self):
        code = self.CODE.replace("                blr x4", "ftrace_call:    bl stub") + "stub: ret"
        fixture = self.page(code, self.TRACED.replace("address tracer; ", ""))
        ran = support.executed(fixture, *self.options(fixture))
        self.assertNotIn("stub+0x0", ran)
        self.assertEqual(ran[-6:], f"ftrace_call+4 {self.BODY}".replace("+", "+0x").split())


class DamagedTables(PatchedKernel):
    def test_each_fault_is_named_and_the_code_is_taken_as_it_stands(self):
        alternatives, jumps = '.pushsection .altinstructions, "a"', ".pushsection .rodata"
        for table, entry, words in (
                (alternatives, ".long 1 << 30, 0, 0x04040000", "entry 0 points outside the file"),
                (alternatives, ".long f + 2 - ., f - ., 0x04040000", "middle of an instruction"),
                (alternatives, ".long f - ., f - ., 0x08040000", "lengths that do not match"),
                (alternatives, ".long f - ., 1 << 30, 0x04040000", "has no replacement"),
                (alternatives, ".long 0", "size, 4, is no multiple of 12"),
                (alternatives, ".rept 17; .long f - ., _text - ., 0x04040000; .endr",
                 "one instruction more than 16 times"),
                (jumps, ".long f - ., f - ., 0, 0", "neither a NOP nor its branch"),
                (".pushsection .data, 1", ".quad f", "not at a function's patchable entry")):
            with self.subTest(words):
                fixture = self.page(f"f: ret\n{table}; {entry}; .popsection", once("f", "E"))
                self.assert_ran(fixture, "f+0", ["native"])
                self.assertRegex(self.said(fixture), f"table of .* is damaged.*{words}")


class RandomKernel:
    """Functions of random branches and sites, and a walk through them while keys flip."""
    FUNCTIONS, LENGTH, KEYS = 6, 14, 3

    def __init__(self, seed):
        self.choices = choices = random.Random(seed)
        self.values = {(kind, n): choices.random() < 0.5
                       for kind in ("key", "cap") for n in range(3)}
        self.code = [[self.instruction(f, n) for n in range(self.LENGTH)] + [("ret",)]
                     for f in range(self.FUNCTIONS)]
        # A flip that no trace contradicts cannot be seen, so one function always shows that key.
        self.code.append([("key", 2, 0), ("ret",), ("b", 1)])

    def instruction(self, function, place):
        kinds = ["nop", "cbz", "cbz", "b", "key", "cap"] + ["bl"] * (function < self.FUNCTIONS - 1)
        kind = self.choices.choice(kinds)
        if kind == "bl":
            return kind, self.choices.randrange(function + 1, self.FUNCTIONS)
        target = min(self.LENGTH, place + self.choices.randint(2, 4))
        return ("nop",) if target == place + 1 else (kind, target, self.choices.randrange(3))

    def source(self):
        forms = {"nop": "nop", "ret": "ret", "bl": "bl f{1}", "b": "b f{f}+4*{1}",
                 "cbz": "cbz x0, f{f}+4*{1}", "key": "jump_label key{2}, f{f}+4*{1}",
                 "cap": "feature_test {2}, f{f}+4*{1}"}
        return "\n".join([f"static_key key{n}" for n in range(self.KEYS)] + [
            f"f{f}:\n" + "\n".join(forms[each[0]].format(*each, f=f) for each in body)
            for f, body in enumerate(self.code)])

    def call(self, function, back, packets, ran):
        place = 0
        while True:
            kind, *operands = self.code[function][place]
            ran.append(f"f{function}+{4 * place:#x}")
            place += 1
            if kind == "ret":
                packets += ["atoms E", f"address {back}"]
                return
            if kind == "bl":
                packets.append("atoms E")
                self.call(operands[0], f"f{function}+{4 * place}", packets, ran)
            elif kind == "cbz" and self.choices.random() < 0.5:
                packets.append("atoms N")
            elif kind in ("b", "cbz") or kind != "nop" and (
                    self.values[kind, operands[1]] == (kind == "key")):
                packets.append("atoms E")
                place = operands[0]

    def walk(self):
        packets, ran = [], []
        for turn in range(90):
            if turn == 45:
                self.values["key", 0] ^= True
            function = self.choices.randrange(self.FUNCTIONS) if turn % 8 else self.FUNCTIONS
            packets.append(f"resume f{function} el=1")
            self.call(function, "_text", packets, ran)
        return packets, ran


class RandomKernels(PatchedKernel):
    def test_nothing_false_is_printed_and_little_is_left_out(self):
        total = missing = 0
        for seed in range(8):
            kernel = RandomKernel(seed)
            packets, ran = kernel.walk()
            fixture = self.page(kernel.source(), *packets)
            printed = support.executed(fixture, *self.options(fixture), "-j2")
            rest = iter(ran)
            self.assertTrue(all(each in rest for each in printed), f"seed {seed}")
            total, missing = total + len(ran), missing + len(ran) - len(printed)
        self.assertLess(missing, total / 20)


if __name__ == "__main__":
    unittest.main()
