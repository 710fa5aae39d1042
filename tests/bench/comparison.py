"""etmdecode, perf and bare OpenCSD, side by side on one recording."""
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from . import tools
from .inputs import Input
from .measure import inspect, median_seconds, run
from .table import Row, mebibytes, milliseconds, times

# perf drops a few instructions of per-CPU trace, and so may take a sample more or less.
TOLERANCE = 0.02
NOISE = 0.05  # of a ratio between two builds


@cache
def check_bare_opencsd(source: Input) -> None:
    every_instruction = tools.etmdecode(("script", "--itrace=i1i", "-F", "ip"), source)
    tools.require_alike("instructions from OpenCSD, against etmdecode",
                        int(tools.output_of(tools.bare_opencsd(source))),
                        run(replace(every_instruction, into_pipe=True)).lines, tolerance=0)


@dataclass
class Comparison:
    name: str
    source: Callable[[], Input]
    arguments: tuple[str, ...]  # for etmdecode and perf alike
    target: int  # times as fast as perf

    LEGEND = """\
Medians of whole processes, with output to /dev/null; `pipe` has both tools write into `wc -l`.
OpenCSD only decodes, on one thread. Peaks are resident memory; the heap is its anonymous part."""

    def measure(self) -> Row:
        source = self.source()
        ours = tools.etmdecode(self.arguments, source)
        serial = tools.etmdecode((*self.arguments, "-j1"), source)
        perf = tools.perf(self.arguments, source)
        bare = tools.bare_opencsd(source)

        our_run, perf_run, bare_run = inspect(ours), inspect(perf), inspect(bare)
        tools.require_alike("lines, against perf", our_run.lines, perf_run.lines, TOLERANCE)
        tools.require_alike("lines with -j1", inspect(serial).lines, our_run.lines, tolerance=0)
        check_bare_opencsd(source)

        our_time, perf_time, serial_time, bare_time, our_pipe, perf_pipe = median_seconds(
            ours, perf, serial, bare, replace(ours, into_pipe=True), replace(perf, into_pipe=True))
        again, release_time = median_seconds(ours, tools.released(self.arguments, source))
        return Row({
            "lines": f"{our_run.lines:,}",
            "our ms": milliseconds(our_time),
            "perf ms": milliseconds(perf_time),
            "vs perf": times(perf_time / our_time),
            "-j1": times(perf_time / serial_time),
            "pipe": times(perf_pipe / our_pipe),
            "vs OpenCSD": times(bare_time / our_time),
            "vs release": f"{release_time / again:.2f}x",
            "heap MiB": mebibytes(our_run.heap),
            "peak MiB": mebibytes(our_run.resident),
            "perf's": mebibytes(perf_run.resident),
            "OpenCSD's": mebibytes(bare_run.resident),
        }, {f"{self.target}x perf": perf_time / our_time >= self.target,
            f"within {NOISE:.0%} of the release": again <= release_time * (1 + NOISE)})
