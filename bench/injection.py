"""etmdecode inject beside perf inject."""
from collections.abc import Callable
from dataclasses import dataclass

from . import tools
from .inputs import Input, new_folder
from .measure import Command, inspect, median_seconds
from .table import Row, mebibytes, milliseconds, times


def sample_count(file: str) -> int:
    return tools.output_of(Command((*tools.PERF, "script", "-i", file, "-F", "ip"))).count("\n")


@dataclass
class Injection:
    name: str
    source: Callable[[], Input]
    arguments: tuple[str, ...]
    target: int  # times as fast as perf
    heap_mib: int

    LEGEND = "Both tools write a file. perf inject finds the binaries in a build-id cache."

    def measure(self) -> Row:
        source, folder = self.source(), new_folder(self.name)
        cached = (*tools.PERF, "--buildid-dir", str(folder / "cache"))
        for binary in source.symfs.rglob("*"):
            if binary.is_file() and binary.read_bytes().startswith(b"\x7fELF"):
                tools.output_of(Command((*cached, "buildid-cache", "--add", str(binary))))
        our_file, perf_file = str(folder / "ours.data"), str(folder / "perf.data")
        ours = tools.etmdecode(("inject", *self.arguments, "-o", our_file), source)
        perf = Command((*cached, "inject", "-f", *self.arguments, "-i", str(source.data),
                        "-o", perf_file))

        heap = inspect(ours).heap
        our_time, perf_time = median_seconds(ours, perf)
        samples = sample_count(our_file)
        tools.require_alike("samples, against perf", samples, sample_count(perf_file), 0.02)
        return Row({
            "samples": f"{samples:,}",
            "our ms": milliseconds(our_time),
            "perf ms": milliseconds(perf_time),
            "vs perf": times(perf_time / our_time),
            "heap MiB": mebibytes(heap),
        }, {f"{self.target}x perf": perf_time / our_time >= self.target,
            f"heap under {self.heap_mib} MiB": heap < self.heap_mib << 20})
