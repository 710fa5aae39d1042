"""Commands that count the whole trace, against perf's way to the same answer."""
import re
import struct
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from . import inputs, tools
from .comparison import TOLERANCE
from .inputs import Input
from .measure import Command, inspect, median_seconds, run
from .perfdata import MMAP2, PerfData, Record
from .table import Row, mebibytes, milliseconds, times

HEAP_MIB = 64
SAMPLING = "--itrace=i100000il64"
PATH_AT = 72  # in an MMAP2 record


class Rooted(PerfData):
    """A recording that names its binaries where they lie, for a tool that has no --symfs."""

    def __init__(self, source: Input) -> None:
        super().__init__(source.data)
        self.symfs = source.symfs.resolve()

    def records(self) -> Iterator[Record]:
        for record in super().records():
            yield record._replace(data=self.rooted(record.data)) if record.kind == MMAP2 else record

    def rooted(self, mmap: bytes) -> bytes:
        old = mmap[PATH_AT:].split(b"\0")[0]
        path = bytes(self.symfs) + old
        body = mmap[8:PATH_AT] + path.ljust(padded(path), b"\0") + mmap[PATH_AT + padded(old):]
        return mmap[:6] + struct.pack("<H", 8 + len(body)) + body


def padded(path: bytes) -> int:
    return len(path) // 8 * 8 + 8


def perf_inject(source: Input, _instructions: int) -> float:
    folder = inputs.new_folder("perf-inject")
    rooted, profile = folder / "perf.data", folder / "profile.data"
    Rooted(source).write_repeated(1, rooted)
    seconds = run(Command((*tools.PERF, "inject", "--force", SAMPLING, "--strip",
                           "-i", str(rooted), "-o", str(profile)))).seconds
    # perf makes no samples of code that it cannot find.
    samples = run(Command((*tools.PERF, "script", "--force", "-F", "ip", "-i", str(profile)),
                          into_pipe=True)).lines
    ours = tools.etmdecode(("script", SAMPLING, "-F", "ip"), source)
    tools.require_alike("samples from perf inject", samples,
                        run(replace(ours, into_pipe=True)).lines, TOLERANCE)
    return seconds


def perf_report(source: Input, instructions: int) -> float:
    start = time.perf_counter()
    report = tools.output_of(tools.perf(("report", "--itrace=i1i", "--stdio"), source))
    seconds = time.perf_counter() - start
    counted = sum(map(int, re.findall(r"Event count \(approx\.\): (\d+)", report)))
    tools.require_alike("instructions in perf report", counted, instructions, TOLERANCE)
    return seconds


def instructions_in(command: str, output: str) -> int:
    if command == "report":
        return sum(map(int, re.findall(r"^ *(\d+) +[\d.]+%", output, re.MULTILINE)))
    ranges = re.findall(r"^(\w+)-(\w+):(\d+)$", output, re.MULTILINE)
    return sum(((int(last, 16) - int(first, 16)) // 4 + 1) * int(count)
               for first, last, count in ranges)


@dataclass
class Profile:
    name: str
    arguments: tuple[str, ...]
    perf_seconds: Callable[[Input, int], float]  # given our count; checks that perf did the work
    target: int  # times as fast as perf

    LEGEND = """\
Ten times the trace. export counts every branch, where perf inject samples every 100,000th
instruction; both reports count all. perf, which is slow, runs once."""

    def measure(self) -> Row:
        source = inputs.repeated(10)
        ours = tools.etmdecode(self.arguments, source)
        instructions = instructions_in(self.arguments[0], tools.output_of(ours))
        heap = inspect(ours).heap
        perf_time = self.perf_seconds(source, instructions)
        our_time, serial_time = median_seconds(
            ours, tools.etmdecode((*self.arguments, "-j1"), source))
        return Row({
            "instructions": f"{instructions:,}",
            "our ms": milliseconds(our_time),
            "perf ms": milliseconds(perf_time),
            "vs perf": times(perf_time / our_time),
            "-j1": times(perf_time / serial_time),
            "heap MiB": mebibytes(heap),
        }, {f"{self.target}x perf": perf_time / our_time >= self.target,
            f"heap under {HEAP_MIB} MiB": heap < HEAP_MIB * 2**20})
