"""Commands that let the workers match calls must say what following each step says.

A filter on CPUs rules the shortcuts out, so one that keeps them all gives what is expected.
"""
import random
import unittest

import support
from call_text import call_lines

FUNCTIONS = ["main", "parse", "eval", "apply", "leaf", "_setjmp", "longjmp"]
ORDINARY = 5
SIZE = 8  # instructions in each function
THREADS = (100, 101)
EVERY_CPU = ("--cpu", "0,1")


def random_code(rng):
    """(mnemonic, target) for each instruction. Some functions run on into the next."""
    code = []
    for number in range(len(FUNCTIONS)):
        for _ in range(SIZE - 1):
            own, other = number * SIZE + rng.randrange(SIZE), rng.randrange(ORDINARY) * SIZE
            code.append(rng.choice([
                ("nop", None), ("cbz x0,", own), ("cbz x0,", own), ("cbz x0,", other),
                ("bl", other), ("bl", other), ("bl", len(code) + 1), ("blr x1", None),
                ("br x1", None), ("br x1", None), ("ret", None), ("ret", None)]))
        ends = [("ret", None), ("br x30", None), ("ret", None), ("nop", None), ("bl", 4 * SIZE)]
        code.append(rng.choice(ends[:2] if number == len(FUNCTIONS) - 1 else ends))
    return code


def indirect_target(rng, mnemonic, at, stack):
    odd = rng.random() < 0.03
    if mnemonic == "blr x1":
        return at + 1 if odd else rng.randrange(len(FUNCTIONS)) * SIZE
    if mnemonic == "br x1" and not odd:
        within = rng.choice([at // SIZE, at // SIZE, rng.randrange(ORDINARY)])
        return within * SIZE + rng.choice([0, rng.randrange(SIZE)])
    if odd and stack and rng.random() < 0.5:
        del stack[rng.randrange(len(stack)) + 1:]
    return stack.pop() if stack else rng.randrange(ORDINARY * SIZE)


def walk(rng, code, tid, cpu):
    """The packets of one thread, with timestamps that interleave it with the other at times."""
    lines, atoms, stack, at, time = [f"cpu {cpu} tid={tid}", "start main"], "", [], 0, 0
    for _ in range(15_000):
        mnemonic, target = code[at]
        if mnemonic == "nop":
            at += 1
            continue
        taken = mnemonic != "cbz x0," or rng.random() < 0.3
        atoms += "E" if taken else "N"
        if target is None:
            target = indirect_target(rng, mnemonic, at, stack)
            lines += [f"atoms {atoms}", f"address .L{target}"]
            atoms, time = "", time + rng.choice([1] * 300 + [2000])
            if rng.random() < 0.3:
                lines.append(f"timestamp {time}")
        if mnemonic.startswith("bl"):
            stack.append(at + 1)
        at = target if taken else at + 1
    return lines


def page(seed, settings=""):
    rng = random.Random(seed)
    code = random_code(rng)
    lines = [f"recording per-cpu cpus=2 timestamps {settings}", "code /bin/app"]
    for at, (mnemonic, target) in enumerate(code):
        if at % SIZE == 0:
            lines.append(f"    {FUNCTIONS[at // SIZE]}:")
        lines.append(f"    .L{at}: {mnemonic} {'' if target is None else f'.L{target}'}")
    lines += ["process 100 /bin/app", "fork 100 100/101", "trace 100"]
    for cpu, tid in enumerate(THREADS):
        lines += [f"    {line}" for line in walk(rng, code, tid, cpu)]
    return "\n".join(lines) + "\n"


@support.extended
class RandomWalks(support.TestCase):
    def test_shortcuts_change_no_output(self):
        left_out = 0
        # With no context IDs, one thread seems to run on both CPUs at once.
        for seed, settings in enumerate([""] * 12 + ["tid-in=none"] * 3):
            fixture = self.fixture(page(seed, settings))
            for words in ("report --json", "report --json --by binary", "latency --json",
                          "calls --last 1",
                          "calls --last 12", "calls --last 12 --call-ret-trace"):
                with self.subTest(seed=seed, words=words):
                    arguments = (*words.split(), *support.inputs(fixture))
                    self.assertEqual(support.etmdecode(*arguments, "-j4").stdout,
                                     support.etmdecode(*arguments, *EVERY_CPU, "-j1").stdout)
            left_out += sum(int(line.split()[-1]) for line in call_lines(fixture, "--last", "1")
                            if line.startswith("# lines left out"))
        self.assertGreater(left_out, 25_000)

    def test_branches_by_paths_are_those_that_opencsd_decodes(self):
        for seed in range(3):
            fixture = self.fixture(page(seed))
            with self.subTest(seed=seed):
                fields = ("--itrace=b", "-F", "tid,cpu,ip,addr,sym,flags")
                self.assertEqual(support.script(fixture, *fields, "--engine=native"),
                                 support.script(fixture, *fields, "--engine=opencsd"))


if __name__ == "__main__":
    unittest.main()
