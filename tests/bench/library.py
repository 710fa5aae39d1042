"""The library's examples against the command, and one of perf's scripts under both tools."""
import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

from . import inputs, tools
from .inputs import ROOT, Input
from .measure import Command, Failure, median_seconds
from .table import Row, milliseconds, times

COUNT = os.environ.get("COUNT_EXAMPLE", str(ROOT / "build/release/examples/count"))


@dataclass
class Examples:
    name: str
    repeats: int
    with_python: bool  # starting Python and NumPy takes many times as long as a small decode

    LEGEND = "The count examples, as a share of the time that info takes."

    def measure(self) -> Row:
        source = inputs.repeated(self.repeats)
        paths = str(source.data), str(source.symfs)
        info, in_c = tools.etmdecode(("info", "--json"), source), Command((COUNT, *paths))
        in_python = Command(("env", f"PYTHONPATH={ROOT / 'python'}", sys.executable,
                             str(ROOT / "examples/count.py"), *paths))
        instructions = json.loads(tools.output_of(info))["instructions"]
        for example in (in_c, in_python):
            tools.require_alike(str(example), int(tools.output_of(example)), instructions, 0)
        info_time, c_time, python_time = median_seconds(info, in_c, in_python)
        targets = {"C within 10%": c_time <= 1.1 * info_time}
        if self.with_python:
            targets["Python within 2x"] = python_time <= 2 * info_time
        return Row({"instructions": f"{instructions:,}", "info ms": milliseconds(info_time),
                    "C": f"{c_time / info_time:.2f}", "Python": f"{python_time / info_time:.2f}"},
                   targets)


@dataclass
class PerfScript:
    name: str
    recording: Callable[[], Input]

    LEGEND = "arm-cs-trace-disasm.py, which must print the same text under both tools."

    def measure(self) -> Row:
        arguments = "script", "--itrace=bZ", "-s", "arm-cs-trace-disasm.py"
        ours, perfs = (tool(arguments, self.recording()) for tool in (tools.etmdecode, tools.perf))
        our_text, perf_text = (subprocess.run(command.words, capture_output=True, check=True).stdout
                               for command in (ours, perfs))
        if our_text != perf_text:
            raise Failure(f"{ours} and {perfs} print different text")
        our_time, perf_time = median_seconds(ours, perfs)
        lines = our_text.count(b"\n")
        return Row({"lines": f"{lines:,}", "our ms": milliseconds(our_time),
                    "perf ms": milliseconds(perf_time), "vs perf": times(perf_time / our_time)}, {})
