"""Real programs, recorded on the virtual board, against perf 6.12 and against the last release."""
from dataclasses import dataclass, replace

from . import board, tools
from .comparison import TOLERANCE
from .measure import Command, inspect, median_seconds, run
from .profiles import HEAP_MIB
from .table import Row, mebibytes, milliseconds, times

TWO_CORES = 1.7  # times as fast as one
KERNEL_TOLERANCE = 0.05  # perf misses some of its instructions, and prints others that did not run


@dataclass
class Pace:
    """What etmdecode does on its own."""
    seconds: float  # on every core
    cells: dict[str, str]
    targets: dict[str, bool]


def serial_fraction(speedup: float) -> float:
    """Amdahl's law, solved for two cores: the Karp-Flatt metric."""
    return min(max(2 / speedup - 1, 0), 1)


def pace(workload: str, ours: Command, heap: int, *rivals: Command) -> tuple[Pace, list[float]]:
    """Also gives the rivals' times, since they take turns with it."""
    one, two = (replace(ours, words=(*ours.words, f"-j{jobs}")) for jobs in (1, 2))
    commands = (one, replace(one, twice=True), two, *(() if tools.CORES == 2 else (ours,)))
    seconds = median_seconds(*commands, *rivals)
    our_time, speedup = seconds[len(commands) - 1], seconds[0] / seconds[2]
    serial = serial_fraction(speedup)
    return Pace(our_time, {
        "G instr/s": f"{board.instructions(workload) / our_time / 1e9:.2f}",
        "2 cores": f"{speedup:.2f}x",
        "2 apart": f"{2 * seconds[0] / seconds[1]:.2f}x",
        "serial": f"{serial:.0%}",
        **{f"on {cores}": times(1 / (serial + (1 - serial) / cores)) for cores in (16, 64)},
        "heap MiB": mebibytes(heap),
    }, {
        f"{TWO_CORES}x on two cores": speedup >= TWO_CORES,
        f"heap under {HEAP_MIB} MiB": heap < HEAP_MIB << 20,
    }), seconds[len(commands):]


PACE_LEGEND = """
`2 cores` is -j2 against -j1. `2 apart` is what the machine allows: the gain from two -j1 processes
side by side. `serial` is the share of the work that Amdahl's law gives for `2 cores`, and `on 16`
and `on 64` are what it would then allow, against one core."""


@dataclass
class AgainstPerf:
    name: str
    workload: str
    arguments: tuple[str, ...]  # for etmdecode and perf alike
    target: int  # times as fast as perf

    LEGEND = """\
Recordings of the virtual board, against perf 6.12, which runs once, into `wc -l`. `vs perf` has our
output go to /dev/null, and counts only perf's user time; `pipe` has both wall times into `wc -l`.\
""" + PACE_LEGEND

    def measure(self) -> Row:
        source = board.recording(self.workload)
        ours = tools.etmdecode(self.arguments, source)
        our_run = inspect(ours)
        perf_run = run(replace(board.perf(self.arguments, source), into_pipe=True))
        tools.require_alike("lines, against perf", our_run.lines, perf_run.lines,
                            KERNEL_TOLERANCE if self.workload == "kernel" else TOLERANCE)
        own, (piped,) = pace(self.workload, ours, our_run.heap, replace(ours, into_pipe=True))
        ratio = perf_run.user_seconds / own.seconds
        return Row({
            "lines": f"{our_run.lines:,}",
            "our ms": milliseconds(own.seconds),
            "perf ms": milliseconds(perf_run.user_seconds),
            "vs perf": times(ratio),
            "pipe": times(perf_run.seconds / piped),
            **own.cells,
        }, {f"{self.target}x perf": ratio >= self.target, **own.targets})


@dataclass
class AgainstRelease:
    name: str
    workload: str
    arguments: tuple[str, ...]
    target: float  # times as fast as the release

    LEGEND = f"The same recordings, against release {tools.RELEASE}." + PACE_LEGEND

    def measure(self) -> Row:
        source = board.recording(self.workload)
        ours = tools.etmdecode(self.arguments, source)
        release = tools.released(self.arguments, source)
        our_run = inspect(ours)
        # Later versions may say more: they split stripped code into functions, for one.
        lines = run(replace(release, into_pipe=True)).lines
        tools.require_alike("lines, against the release", min(our_run.lines, lines), lines,
                            tolerance=0.5)
        own, (release_time,) = pace(self.workload, ours, our_run.heap, release)
        ratio = release_time / own.seconds
        return Row({
            "our ms": milliseconds(own.seconds),
            "release ms": milliseconds(release_time),
            "vs release": times(ratio),
            **own.cells,
        }, {f"{self.target}x the release": ratio >= self.target, **own.targets})
