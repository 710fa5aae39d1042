"""Runs commands on fixtures that are cut short or changed. Each seed is one such trial.

    make asan && ETMDECODE=build/asan/etmdecode python3 -m tests.fuzz.damage 0 10000
"""
import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import scenes

WEIGHTS = {scenes.containers: 12, scenes.snapshots: 3, scenes.binaries: 3, scenes.side_files: 1,
           scenes.texts: 1}
EXTREMES = (0, 1, 8, 0x7f, 0xffff, 1 << 31, (1 << 31) - 1, (1 << 32) - 1, 1 << 63, (1 << 63) - 1,
            (1 << 64) - 8, (1 << 64) - 1)
TIME_LIMIT = 120  # seconds; only there to end a hang


class Trial(NamedTuple):
    seed: int
    status: int | None  # None for a hang
    fault: str          # empty if it ended well


def damaged(data: bytes, choices: random.Random) -> bytes:
    if choices.random() < 0.3:
        return data[:choices.randrange(len(data))]
    changed = bytearray(data)
    for _ in range(choices.choice((1, 1, 2, 4, 16))):
        at, width = choices.randrange(len(data)), choices.choice((0, 0, 1, 2, 4, 8))
        if width:  # as if it were a size, a count or an offset
            at -= at % width
            changed[at:at + width] = choices.choice(EXTREMES).to_bytes(8, "little")[:width]
        else:
            changed[at] ^= choices.choice((1 << choices.randrange(8), choices.randrange(1, 256)))
    return bytes(changed)


def _judge(command: list[str], folder: Path) -> tuple[int | None, str]:
    try:
        done = subprocess.run(command, cwd=folder, env=scenes.environment(folder), check=False,
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, timeout=TIME_LIMIT)
    except subprocess.TimeoutExpired:
        return None, "it hangs"
    said = done.stderr.decode(errors="replace")
    if done.returncode not in (0, 1, 2) or "Sanitizer" in said or "runtime error" in said:
        return done.returncode, f"status {done.returncode}\n{said}"
    if done.returncode == 2 and not said.startswith("etmdecode: "):
        return done.returncode, "it fails with no message"
    return done.returncode, ""


def trials(seeds: range, folder: Path) -> Iterator[Trial]:
    groups = [scenes.make(folder, maker) for maker in WEIGHTS]
    for seed in seeds:
        choices = random.Random(seed)
        scene = choices.choice(choices.choices(groups, list(WEIGHTS.values()))[0])
        file = folder / scene.file
        original = file.read_bytes()
        file.write_bytes(damaged(original, choices))
        arguments = [choices.choice(("-j1", "-j3")) if word == "-j1" else word
                     for word in scene.arguments]
        status, fault = _judge([*scenes.fixed_layout(), *scenes.etmdecode(), *arguments], folder)
        yield Trial(seed, status, fault and f"{scene.file} in `{' '.join(arguments)}`: {fault}")
        file.write_bytes(original)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.fuzz.damage", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("first", type=int, help="seed")
    parser.add_argument("count", type=int)
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="etmdecode-damage-") as folder:
        for trial in trials(range(options.first, options.first + options.count), Path(folder)):
            outcomes["faults" if trial.fault else f"with status {trial.status}"] += 1
            if trial.fault:
                print(f"seed {trial.seed}: {trial.fault}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))
    return 1 if outcomes["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
