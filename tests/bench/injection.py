"""etmdecode inject beside perf inject."""
from dataclasses import dataclass, replace

from . import inputs, tools
from .measure import Command, inspect, median_seconds, run
from .profiles import HEAP_MIB, SAMPLING, perf_inject
from .table import Row, mebibytes, milliseconds, times


@dataclass
class Injection:
    name: str
    target: int  # times as fast as perf

    LEGEND = "Ten times the trace. Both tools write a file; perf, which is slow, runs once."

    def measure(self) -> Row:
        source, output = inputs.repeated(10), str(inputs.new_folder(self.name) / "perf.data")
        ours = tools.etmdecode(("inject", SAMPLING, "--strip", "-o", output), source)
        heap = inspect(ours).heap
        written = Command((*tools.PERF, "script", "-F", "ip", "-i", output))
        printed = tools.etmdecode(("script", SAMPLING, "-F", "ip"), source)
        samples, expected = (run(replace(one, into_pipe=True)).lines for one in (written, printed))
        tools.require_alike("samples that perf reads back", samples, expected, tolerance=0)

        perf_time = perf_inject(source, 0)
        our_time, = median_seconds(ours)
        return Row({
            "samples": f"{samples:,}",
            "our ms": milliseconds(our_time),
            "perf ms": milliseconds(perf_time),
            "vs perf": times(perf_time / our_time),
            "heap MiB": mebibytes(heap),
        }, {f"{self.target}x perf": perf_time / our_time >= self.target,
            f"heap under {HEAP_MIB} MiB": heap < HEAP_MIB << 20})
