"""The records of a batch and their constants. etmdecode.h describes each member."""
import ctypes
import enum
from ctypes import c_int32, c_uint8, c_uint16, c_uint32, c_uint64
from typing import TYPE_CHECKING, Any

NO_INDEX = 0xffffffff

if TYPE_CHECKING:
    U8 = int
    U16 = int
    U32 = int
    U64 = int
    I32 = int
else:
    U8, U16, U32, U64, I32 = c_uint8, c_uint16, c_uint32, c_uint64, c_int32


class Records(enum.IntEnum):
    """What batches are to hold."""
    RUNS = 1
    RANGES = 2
    SAMPLES = 3


class Isa(enum.IntEnum):
    A64 = 0
    A32 = 1
    T32 = 2


class Waypoint(enum.IntEnum):
    """What a range's last instruction is."""
    NONE = 0
    BARRIER = 1
    JUMP = 2
    CALL = 3
    INDIRECT_JUMP = 4
    INDIRECT_CALL = 5
    RETURN = 6
    EXCEPTION_RETURN = 7


class End(enum.IntEnum):
    """What happened after a run."""
    CONTINUES = 0
    EXCEPTION = 1
    GAP = 2
    LOSS = 3


class RunFlag(enum.IntFlag):
    UNCERTAIN_THREAD = 1 << 0


class SampleKind(enum.IntEnum):
    BRANCH = 0
    INSTRUCTION = 1
    LOSS = 2
    RECORDED = 3


class SampleFlag(enum.IntFlag):
    BRANCH = 1 << 0
    CALL = 1 << 1
    RETURN = 1 << 2
    CONDITIONAL = 1 << 3
    SYSCALL = 1 << 4
    ASYNC = 1 << 5
    INTERRUPT = 1 << 6
    TRACE_BEGIN = 1 << 8
    TRACE_END = 1 << 9


class Record(ctypes.Structure):
    """It lies in its batch, and keeps all of that alive: copy.copy gives one that does not."""

    def __repr__(self) -> str:
        members = ", ".join(f"{name}={getattr(self, name)}" for name, *_ in self._fields_)
        return f"{type(self).__name__}({members})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and bytes(other) == bytes(self)

    def __hash__(self) -> int:
        return hash(bytes(self))


class Location(Record):
    """An address, and the code that was there."""
    address: U64
    offset: U64
    binary: U32
    reserved: U32


class Range(Record):
    """Instructions that lie in a row and ran in a row."""
    address: U64
    offset: U64
    binary: U32
    size: U32
    instructions: U32
    waypoint: U8
    isa: U8
    last_size: U8
    taken: U8


class Run(Record):
    """Ranges that ran one after another, in one thread and at one time."""
    time: U64
    moment: U64
    address: U64
    instructions: U64
    first_range: U32
    range_count: U32
    cycles: U32
    thread: U32
    stream: U32
    pid: I32
    tid: I32
    cpu: I32
    flags: U32
    code: U16
    end: U8
    exception_level: U8


class Sample(Record):
    """One line of `etmdecode script`."""
    time: U64
    period: U64
    address: U64
    offset: U64
    target_address: U64
    target_offset: U64
    binary: U32
    target_binary: U32
    thread: U32
    pid: I32
    tid: I32
    cpu: I32
    flags: U32
    event: U32
    first_frame: U32
    frame_count: U32
    first_branch: U32
    branch_count: U32
    code: U16
    kind: U8
    isa: U8
    instruction_size: U32


def _lay_out(*records: Any) -> None:
    """The annotations are the layout, so that each member is written once."""
    for record in records:
        record._fields_ = list(record.__annotations__.items())


_lay_out(Location, Range, Run, Sample)
