"""An open recording: its batches, and what it knows of code, threads and loss."""
from __future__ import annotations

import _thread
import ctypes
import itertools
import operator
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, SupportsIndex, TypeVar, Union

from . import _library as c
from ._library import UsageError, library
from ._records import Location, Range, Record, Records, Run, Sample

Path = Union[str, bytes, "os.PathLike[Any]"]
Word = Union[SupportsIndex, float, Path]
Option = Union[None, bool, Word, Iterable[Word]]
Buffer = Union[bytes, bytearray, memoryview]
T = TypeVar("T")
R = TypeVar("R", bound=Record)

_REPEATED = ("image", "symdir")  # a list gives any other option one value, with commas


class Code(NamedTuple):
    """Code as it lay in the traced machine's memory."""
    address: int
    data: Buffer
    name: str | None = None


class Symbol(NamedTuple):
    name: str
    offset: int
    size: int


class Line(NamedTuple):
    path: str
    number: int


class Binary(NamedTuple):
    name: str
    file: str | None
    build_id: str | None
    problem: str | None


class Thread(NamedTuple):
    name: str
    since: int
    pid: int
    tid: int


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    since: int
    until: int
    binary: int
    pid: int


class Account(NamedTuple):
    total_bytes: int
    decoded_bytes: int
    padding_bytes: int
    lost_bytes: int
    unsaved_bytes: int
    instructions: int
    uncertain_instructions: int
    cut_short: int


class Loss(NamedTuple):
    name: str
    message: str
    bytes: int
    count: int  # type: ignore[assignment]  # hides tuple.count
    address: int
    binary: int
    code: int


class _Memory:
    """A batch of the library's. Every array over it refers to this, so it goes with the last."""

    def __init__(self) -> None:
        self.pointer = ctypes.c_void_p()

    def __del__(self, free: Any = library.etm_batch_free) -> None:
        free(self.pointer)

    def __reduce__(self) -> str:
        raise TypeError("a batch cannot be copied or pickled: take its records, or bytes(array)")


class Batch:
    """Arrays of records. Each is a sequence and a buffer, and stays valid while anything has it."""

    def __init__(self, memory: _Memory) -> None:
        self._memory = memory
        self._batch = c.Batch.from_address(memory.pointer.value)

    def _array(self, record: type[R], address: int | None, count: int) -> ctypes.Array[R]:
        array = (record * count).from_address(address) if address else (record * 0)()
        setattr(array, "_memory", self._memory)
        return array

    @property
    def runs(self) -> ctypes.Array[Run]:
        return self._array(Run, self._batch.runs, self._batch.run_count)

    @property
    def ranges(self) -> ctypes.Array[Range]:
        return self._array(Range, self._batch.ranges, self._batch.range_count)

    @property
    def samples(self) -> ctypes.Array[Sample]:
        return self._array(Sample, self._batch.samples, self._batch.sample_count)

    @property
    def locations(self) -> ctypes.Array[Location]:
        return self._array(Location, self._batch.locations, self._batch.location_count)

    def ranges_of(self, run: Run) -> list[Range]:
        return self.ranges[run.first_range:run.first_range + run.range_count]

    def callchain(self, sample: Sample) -> list[Location]:
        """Innermost first, starting with the sample's own address."""
        return self.locations[sample.first_frame:sample.first_frame + sample.frame_count]

    def branch_stack(self, sample: Sample) -> list[tuple[Location, Location]]:
        """From where to where, newest first."""
        ends = self.locations[sample.first_branch:sample.first_branch + 2 * sample.branch_count]
        return list(zip(ends[::2], ends[1::2]))


class _Batches(Iterator[Batch]):
    """Unlike a generator or iter(), it can be shared by threads."""

    def __init__(self, fetch: Callable[[], Batch | None]) -> None:
        self._fetch = fetch

    def __next__(self) -> Batch:
        if batch := self._fetch():
            return batch
        raise StopIteration


def _text(value: Any) -> Any:
    return os.fsdecode(value) if isinstance(value, bytes) else value


def _word(value: Word) -> bytes:
    if isinstance(value, (str, bytes, os.PathLike)):
        word = os.fsencode(value)
    else:  # a fraction is a time in seconds
        word = b"%.9f" % value if isinstance(value, float) else b"%d" % operator.index(value)
    if b"\0" in word:
        raise UsageError(f"{value!r} holds a null character")
    return word


def _arguments(options: dict[str, Option]) -> Iterator[bytes]:
    for name, value in options.items():
        option = _word("--" + name.replace("_", "-"))
        if value is False and name == "demangle":
            yield b"--no-demangle"
        elif value is True:
            yield option
        elif value is not None and value is not False:
            words = ([_word(value)] if isinstance(value, (str, bytes))
                     or not isinstance(value, Iterable) else [_word(each) for each in value])
            for word in words if name in _REPEATED else [b",".join(words)]:
                yield option + b"=" + word


class Recording:
    """Made by etmdecode.open or open_memory. Threads may share it, and then take turns."""

    def __init__(self) -> None:
        self._handle = ctypes.c_void_p()
        self._lock = _thread.allocate_lock()
        self._process = os.getpid()
        self._pass = object()
        self._code: object = None  # the library points into these two
        self._trace: bytes | None = None

    def _open(self, function: Any, origin: list[Any], copy_files: bool, use_environment: bool,
              options: dict[str, Option]) -> Recording:
        words = [*_arguments(options), None]
        flags = c.COPY_FILES * bool(copy_files) | c.USE_ENVIRONMENT * bool(use_environment)
        packed = c.Options(ctypes.sizeof(c.Options), (ctypes.c_char_p * len(words))(*words), flags)
        function(*origin, ctypes.byref(packed), ctypes.byref(self._handle))
        return self

    def close(self) -> None:
        """Batches stay valid. Closing twice does nothing."""
        if os.getpid() == self._process:
            with self._lock:
                library.etm_close(self._handle)
                self._handle = ctypes.c_void_p()

    @property
    def closed(self) -> bool:
        return not self._handle

    def __enter__(self) -> Recording:
        return self._in_turn(lambda: self)

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a recording cannot be copied or pickled: open it again")

    def _in_turn(self, action: Callable[[], T]) -> T:
        if os.getpid() != self._process:
            raise UsageError("the recording was opened before a fork: open it in this process")
        with self._lock:
            if self.closed:
                raise UsageError("the recording is closed")
            return action()

    def batches(self, records: Records = Records.RANGES,
                trace: Buffer | None = None) -> Iterator[Batch]:
        """Decodes from the beginning, and ends any earlier iterator. Trace is for open_memory."""
        kind = c.fitted(records, ctypes.c_int)

        def start() -> object:
            if trace is None:
                library.etm_start(self._handle, kind)
            else:
                data = trace if isinstance(trace, bytes) else bytes(memoryview(trace))
                try:
                    library.etm_start_buffer(self._handle, kind, data, len(data))
                finally:
                    self._trace = data  # not sooner: the last is read until that call
            self._pass = object()
            return self._pass

        own = self._in_turn(start)

        def fetch() -> Batch | None:
            if self._pass is not own:
                raise UsageError("decoding was started again: a recording has one pass at a time")
            memory = _Memory()
            filled = library.etm_next(self._handle, ctypes.byref(memory.pointer))
            return Batch(memory) if filled else None

        return _Batches(lambda: self._in_turn(fetch))

    def runs(self, trace: Buffer | None = None) -> Iterator[Run]:
        """Each run, with its counts."""
        return (run for batch in self.batches(Records.RUNS, trace) for run in batch.runs)

    def ranges(self, trace: Buffer | None = None) -> Iterator[tuple[Run, Range]]:
        """Each range that ran, with its run."""
        return ((run, executed) for batch in self.batches(Records.RANGES, trace)
                for run in batch.runs for executed in batch.ranges_of(run))

    def samples(self, trace: Buffer | None = None) -> Iterator[Sample]:
        """Those that the option itrace asks for, or else branches."""
        return (sample for batch in self.batches(Records.SAMPLES, trace)
                for sample in batch.samples)

    def _ask(self, function: Any, layout: Any, convert: Callable[[Any], T],
             *arguments: int) -> T | None:
        """Converts in its turn too, since another thread's close would take the strings away."""
        def ask() -> T | None:
            result = layout()
            numbers = map(c.fitted, arguments, function.argtypes[1:])
            found = function(self._handle, *numbers, ctypes.byref(result))
            return convert(result) if found else None
        return self._in_turn(ask)

    def _tuple(self, function: Any, kind: type[T], *arguments: int) -> T | None:
        layout = getattr(c, kind.__name__)
        return self._ask(function, layout, lambda result: kind(
            *(_text(getattr(result, name)) for name, _ in layout._fields_)), *arguments)

    def _string(self, function: Any, index: int) -> str | None:
        return self._ask(function, ctypes.c_char_p, lambda text: os.fsdecode(text.value), index)

    @staticmethod
    def _all(get: Callable[[int], T | None]) -> list[T]:
        indexes = itertools.count()
        return list(iter(lambda: get(next(indexes)), None))

    def locate(self, thread: int, moment: int, address: int) -> Location | None:
        """What a thread had at an address. The moment is that of a run, thread or mapping."""
        return self._ask(library.etm_locate, Location, Location.from_buffer_copy,
                         thread, moment, address)

    def symbol(self, binary: int, offset: int) -> Symbol | None:
        return self._tuple(library.etm_find_symbol, Symbol, binary, offset)

    def line(self, binary: int, offset: int) -> Line | None:
        return self._tuple(library.etm_find_line, Line, binary, offset)

    def code(self, binary: int, offset: int, size: int) -> bytes:
        """That many bytes of code, or as many as there are."""
        return self._ask(library.etm_find_bytes, c.Bytes, lambda found: ctypes.string_at(
            found.data, max(0, min(size, found.size))), binary, offset) or b""

    def binary(self, index: int) -> Binary | None:
        return self._tuple(library.etm_get_binary, Binary, index)

    def thread(self, index: int) -> Thread | None:
        return self._tuple(library.etm_get_thread, Thread, index)

    def event(self, index: int) -> str | None:
        """The name of a recorded sample's event."""
        return self._string(library.etm_get_event, index)

    def binaries(self) -> list[Binary]:
        """By index. This looks for the file of each."""
        return self._all(self.binary)

    def threads(self) -> list[Thread]:
        """By index. Decoding adds those that only the trace mentions."""
        return self._all(self.thread)

    def mappings(self) -> list[Mapping]:
        return self._all(lambda index: self._tuple(library.etm_get_mapping, Mapping, index))

    def account(self) -> Account:
        """Where the bytes of the trace went, as far as it has been decoded."""
        account = self._tuple(library.etm_get_account, Account)
        assert account
        return account

    def losses(self) -> list[Loss]:
        """What was not decoded so far, each with its cause and remedy."""
        return self._all(lambda index: self._tuple(library.etm_get_loss, Loss, index))

    def notes(self) -> list[str]:
        """The warnings that the command would print."""
        return self._all(lambda index: self._string(library.etm_get_note, index))


def open(path: Path, *, copy_files: bool = False, use_environment: bool = True,
         **options: Option) -> Recording:
    """Opens whatever the command does. Its options are keywords: symfs="sysroot", jobs=2."""
    return Recording()._open(library.etm_open, [_word(os.fspath(path))], copy_files,
                             use_environment, options)


def open_memory(code: Iterable[Code] = (), *, copy_files: bool = False,
                use_environment: bool = True, **options: Option) -> Recording:
    """Opens a recording for bare buffers, which each go to batches() or its kin as trace."""
    packed = []
    for part in itertools.starmap(Code, code):
        data = bytes(memoryview(part.data))
        name = _word(part.name) if part.name else None
        packed.append(c.Code(c.fitted(part.address, ctypes.c_uint64), data, len(data), name))
    recording = Recording()
    recording._code = packed
    return recording._open(library.etm_open_memory, [(c.Code * len(packed))(*packed), len(packed)],
                           copy_files, use_environment, options)
