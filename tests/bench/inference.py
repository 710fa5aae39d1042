"""A kernel that patched itself, decoded from its vmlinux alone and from its kcore."""
import json
import shutil
from dataclasses import dataclass

from . import board, inputs, tools
from .measure import inspect, median_seconds
from .table import Row, mebibytes, milliseconds

TIMES, EXTRA_SECONDS = 2, 0.2


@dataclass
class Inference:
    name: str
    arguments: tuple[str, ...]

    LEGEND = "The board's kernel recording, without its kcore and with it."

    def measure(self) -> Row:
        recorded = board.recording("kernel")
        board.call(*board.BOARD, "vmlinux")
        alone = inputs.Input(inputs.new_folder("no-kcore") / "perf.data", recorded.symfs)
        shutil.copyfile(recorded.data / "data", alone.data)
        vmlinux = "--vmlinux", str(board.WORK / "vmlinux")
        info = json.loads(tools.output_of(tools.etmdecode(("info", "--json", *vmlinux), alone)))
        decoded, ran = info["instructions"], board.instructions("kernel")
        tools.require_alike("instructions, against the kcore", decoded, ran, 0.01)
        inferred = tools.etmdecode((*self.arguments, *vmlinux), alone)
        inferred_time, kcore_time = median_seconds(inferred,
                                                   tools.etmdecode(self.arguments, recorded))
        return Row({
            "decoded": f"{decoded / ran:.2%}",
            "vmlinux ms": milliseconds(inferred_time),
            "kcore ms": milliseconds(kcore_time),
            "heap MiB": mebibytes(inspect(inferred).heap),
        }, {f"at most {TIMES}x the kcore's time, plus {EXTRA_SECONDS} s":
            inferred_time <= TIMES * kcore_time + EXTRA_SECONDS})
