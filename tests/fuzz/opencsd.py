"""Random packets of the trace that goes through OpenCSD, in any order and partly damaged.

    python3 -m tests.fuzz.opencsd KIND SECONDS [FIRST_SEED]

Every command must succeed, and account for every byte. For ETMv3 and PTM, script must also print
the same on one thread as on several. On damaged ETMv4 the library reads memory that it never set.
"""
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from fixtures import aarch32
from fixtures.aarch32 import OldUnit
from fixtures.frames import format_frames
from fixtures.snapshot import Program, Snapshot

from . import scenes

KINDS = ("aarch32", "etmv3", "ptm", "speculation")
ADDRESS, SOURCES, STRETCHES = 0x8000, 3, 60
A64 = "1: nop; bl 2f; b.ne 1b; blr x1; isb; svc #0; eret; 2: cbz x0, 1b; nop; ret; br x2; b 1b"
A32 = "1: nop; bl 2f; bne 1b; blx r1; isb; svc #0; subs pc, lr, #4; 2: nop; pop {pc}; bx lr; b 1b"
AARCH32 = f".syntax unified\n.arm; {A32}\n.thumb; {A32}; it eq; bxeq lr"

Packet = Callable[[], bytes]


def etmv4_packets(random: Random, kind: str) -> tuple[Packet, list[Packet]]:
    def address(header: int) -> bytes:
        thumb = kind == "aarch32" and random.random() < 0.4
        at = random.choice([ADDRESS + random.randrange(0, 90, 2), 0xfffffffe] if thumb else
                           [ADDRESS + random.randrange(0, 48, 4)] * 9 + [2**64 - 4, 0x100])
        low = [at >> 1 & 0x7f, at >> 8 & 0xff] if thumb else [at >> 2 & 0x7f, at >> 9 & 0x7f]
        return bytes([header + thumb, *low]) + (at >> 16).to_bytes(6, "little")

    def context() -> bytes:
        return address(0x85) + bytes([random.randrange(4) | (kind != "aarch32") << 4])

    def one_of(*choices: str) -> Packet:
        return lambda: bytes.fromhex(random.choice(choices))

    def start() -> bytes:
        depth = [0x04, random.randrange(12)] if random.random() < 0.2 else [0]
        return bytes([0] * 11 + [0x80, 0x01, *depth, 0x04]) + context()

    packets = [lambda: bytes([random.randrange(0xf6, 0x100)])] * 6 + [lambda: address(0x9d)] * 4
    packets += [one_of("061d", "0605", "065c", "0601", "0631"), one_of("07", "04", "90", "05"),
                lambda: one_of("061d", "065c")() + address(0x9d), context,
                one_of("0205", "88", "0e01", "10", "71", "0003", "0005", "0a", "0b", "ac02", "b0")]
    if kind == "speculation":
        packets += [lambda: bytes([0x2d, random.randrange(5)])] * 4
        packets += [lambda: bytes([random.randrange(0x30, 0x40)]), one_of("2e01", "2f01", "2e09")]
    return start, packets


def old_packets(random: Random, unit: OldUnit) -> tuple[Packet, list[Packet]]:
    def place() -> int:
        return random.choice([ADDRESS + random.randrange(0, 44, 4)] * 4 + [0xfffffffc, 0x100]
                             + [ADDRESS + random.randrange(45, 90, 2)] * 3)

    return lambda: unit.start(place()), [
        *[lambda: unit.atoms(random.choice("EEN"))] * 6, *[lambda: aarch32.branch(place())] * 3,
        lambda: aarch32.exception(place(), random.randrange(16), random.random() < 0.3),
        lambda: bytes([random.randrange(0x80, 0x100, 2)]), lambda: unit.start(place())[6:],
        lambda: b"\x72" + aarch32.branch(place()),
        lambda: bytes.fromhex(random.choice(["76", "7e", "66", "0c", "4205", "3c01", "0407"]))]


def source(random: Random, kind: str) -> tuple[str, dict[str, int], bytes]:
    """The type of a trace unit, its registers, and its trace."""
    def flags(*bits: int) -> int:
        return sum(bit for bit in bits if random.random() < 0.3)

    if kind in ("etmv3", "ptm"):
        unit = OldUnit.with_id(0, kind == "ptm")
        model = "PTM1.1" if unit.ptm else "ETM3.5"
        values = {**unit.registers(), "ETMCR": flags(1 << 12, 1 << 28, unit.ptm << 29)}
        start, packets = old_packets(random, unit)
    else:
        model = "ETM4" if kind == "aarch32" else random.choice(["ETM4", "ETE"])
        values = {"TRCCONFIGR": 1 + flags(1 << 4, 1 << 11, 1 << 12, 3 << 13), "TRCIDR2": 0x1088,
                  "TRCIDR0": 0x0801cea1 + flags(1 << 29),
                  "TRCIDR8": random.choice([1, 4, 32]) if kind == "speculation" else 0}
        start, packets = etmv4_packets(random, kind)
    trace = bytearray()
    for _ in range(STRETCHES):
        first = len(trace)
        trace += start() + b"".join(random.choice(packets)() for _ in range(random.randrange(40)))
        for _ in range(random.choice([0, 0, 1, 3])):
            trace[random.randrange(first, len(trace))] = random.randrange(256)
    return model, values, bytes(trace)


def make(kind: str, seed: int, folder: Path) -> None:
    random, made, traces = Random(seed), Snapshot(folder), []
    code = (Program(A64, ADDRESS).text if kind == "speculation"
            else aarch32.assemble(AARCH32, ADDRESS).text)
    for number in range(SOURCES):
        core = "Cortex-A7" if kind in ("ptm", "speculation") else random.choice(
            ["Cortex-A7", "Cortex-R5", "Cortex-M4"])
        model, values, trace = source(random, kind)
        made.core(f"cpu{number}", [made.dump("code.bin", ADDRESS, code)], core)
        values["ETMTRACEIDR" if "ETMCR" in values else "TRCTRACEIDR"] = 0x10 + number
        made.source(f"etm{number}", model, values, "etb", f"cpu{number}")
        traces.append((0x10 + number, trace))
    made.buffer("etb", format_frames(traces))


def etmdecode(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    done = subprocess.run([*scenes.etmdecode(), *arguments], capture_output=True, timeout=120)
    if done.returncode:
        raise AssertionError(f"{arguments} exited with {done.returncode}: {done.stderr!r}")
    return done


def run(kind: str, seed: int) -> int:
    """Gives how often OpenCSD crashed or hung."""
    with tempfile.TemporaryDirectory() as folder:
        make(kind, seed, Path(folder))
        mismatch = "--mismatch=" + ("stop", "follow")[seed % 2]
        one, many = (etmdecode(folder, "--itrace=bi7ieg", mismatch, f"-j{count}")
                     for count in (1, SOURCES))
        if kind in ("etmv3", "ptm") and (one.stdout, one.stderr) != (many.stdout, many.stderr):
            raise AssertionError(f"{kind} {seed}: the output depends on the number of threads")
        etmdecode(*(["dump"], ["calls"], ["report"])[seed % 3], folder)
        info = json.loads(etmdecode("info", "--json", folder).stdout)
        if sum(bucket["bytes"] for bucket in info["buckets"]) != info["trace_bytes"]:
            raise AssertionError(f"{kind} {seed}: the bytes do not add up")
        return sum(bucket["count"] for bucket in info["buckets"]
                   if bucket["name"] == "opencsd_failed")


def seeds_for(seconds: float, first: int) -> Iterator[int]:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield first
        first += 1


def main() -> int:
    kind, seconds, first = sys.argv[1], float(sys.argv[2]), int((sys.argv[3:] or ["0"])[0])
    runs = contained = failures = 0
    for seed in seeds_for(seconds, first):
        runs += 1
        try:
            contained += run(kind, seed)
        except AssertionError as failure:
            failures += 1
            print(f"seed {seed}: {failure}", flush=True)
    print(f"{kind}: {runs} inputs of {SOURCES * STRETCHES} syncs each, {contained} crashes "
          f"contained, {failures} failures")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
