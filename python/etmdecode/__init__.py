"""Arm CoreSight trace, decoded into the instructions that ran.

    with etmdecode.open("perf.data", symfs="sysroot") as recording:
        for run, executed in recording.ranges():
            print(run.tid, recording.symbol(executed.binary, executed.offset))

etmdecode.h describes each member of the records, under the same names.
"""
from ._library import DecodeError, Error, InputError, UsageError, library as _c
from ._recording import (
    Account, Batch, Binary, Code, Line, Loss, Mapping, Recording, Symbol, Thread, open, open_memory)
from ._records import (
    NO_INDEX, End, Isa, Location, Range, Records, Run, RunFlag, Sample, SampleFlag, SampleKind,
    Waypoint)

__version__: str = _c.etm_version().decode()

__all__ = [
    "NO_INDEX", "Account", "Batch", "Binary", "Code", "DecodeError", "End", "Error", "InputError",
    "Isa", "Line", "Location", "Loss", "Mapping", "Range", "Recording", "Records", "Run", "RunFlag",
    "Sample", "SampleFlag", "SampleKind", "Symbol", "Thread", "UsageError", "Waypoint", "open",
    "open_memory",
]
