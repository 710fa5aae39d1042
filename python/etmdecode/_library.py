"""libetmdecode, as ctypes sees it. This follows etmdecode.h."""
import ctypes
import operator
import os
from ctypes import c_char_p, c_int, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, SupportsIndex

SONAME = "libetmdecode.so.1"
COPY_FILES, USE_ENVIRONMENT = 1, 2


class Error(Exception):
    """Whatever etmdecode raises. The message gives the cause."""


class UsageError(Error, ValueError):
    """A bad argument or option, or a recording that is closed."""


class InputError(Error):
    """A file cannot be used, or the options do not suit it."""


class DecodeError(Error):
    """Decoding stopped: at a limit, or because of engine="verify" or strict=True."""


def _struct(name: str, /, **members: Any) -> Any:
    return type(name, (ctypes.Structure,), {"_fields_": list(members.items())})


Options = _struct("options", size=c_size_t, arguments=ctypes.POINTER(c_char_p), flags=c_uint64,
                  out_of_memory=c_void_p)
Code = _struct("code", address=c_uint64, bytes=c_char_p, size=c_size_t, name=c_char_p)
Batch = _struct("batch", runs=c_void_p, run_count=c_size_t, ranges=c_void_p, range_count=c_size_t,
                samples=c_void_p, sample_count=c_size_t, locations=c_void_p,
                location_count=c_size_t)
Symbol = _struct("symbol", name=c_char_p, offset=c_uint64, size=c_uint64)
Line = _struct("line", path=c_char_p, number=c_uint64)
Bytes = _struct("bytes", data=c_void_p, size=c_size_t)
Binary = _struct("binary", name=c_char_p, file=c_char_p, build_id=c_char_p, problem=c_char_p)
Thread = _struct("thread", name=c_char_p, since=c_uint64, pid=c_int32, tid=c_int32)
Mapping = _struct("mapping", start=c_uint64, end=c_uint64, offset=c_uint64, since=c_uint64,
                  until=c_uint64, binary=c_uint32, pid=c_int32)
Account = _struct("account", total_bytes=c_uint64, decoded_bytes=c_uint64, padding_bytes=c_uint64,
                  lost_bytes=c_uint64, unsaved_bytes=c_uint64, instructions=c_uint64,
                  uncertain_instructions=c_uint64, cut_short=c_uint64)
Loss = _struct("loss", name=c_char_p, message=c_char_p, bytes=c_uint64, count=c_uint64,
               address=c_uint64, binary=c_uint32, code=c_uint32)


def _load() -> ctypes.CDLL:
    """The one beside the package, as pip and make install leave it; a checkout's; the system's."""
    package = os.path.dirname(os.path.abspath(__file__))
    places = [f"{package}/{SONAME}"]
    if os.path.exists(f"{package}/../../api/etmdecode.h"):
        places.append(f"{package}/../../build/release/{SONAME}")
    try:
        return ctypes.CDLL(next((place for place in places if os.path.exists(place)), SONAME))
    except OSError as error:
        raise ImportError(f"{error}: install libetmdecode1, or run make in a checkout") from None


def fitted(value: SupportsIndex, kind: Any) -> int:
    """ctypes would cut off the high bits, and so answer another question."""
    number = operator.index(value)
    if kind(number).value != number:
        raise UsageError(f"{number} is out of range")
    return number


def _check(status: Any, *_: Any) -> Any:
    if status >= 0:
        return status
    kind = {-1: UsageError, -2: InputError, -3: DecodeError}.get(status, Error)
    raise kind(os.fsdecode(library.etm_error()))


def _declare() -> None:
    handle = pointer = c_void_p
    checked: dict[str, list[Any]] = {
        "open": [c_char_p, pointer, pointer],
        "open_memory": [pointer, c_size_t, pointer, pointer],
        "start": [handle, c_int],
        "start_buffer": [handle, c_int, c_char_p, c_size_t],
        "next": [handle, pointer],
        "locate": [handle, c_uint32, c_uint64, c_uint64, pointer],
        "get_account": [handle, pointer],
    }
    for name in ("symbol", "line", "bytes"):
        checked[f"find_{name}"] = [handle, c_uint32, c_uint64, pointer]
    for name in ("binary", "thread", "mapping", "event", "loss", "note"):
        checked[f"get_{name}"] = [handle, c_uint32, pointer]
    for name, arguments in checked.items():
        function = getattr(library, f"etm_{name}")
        function.argtypes, function.errcheck = arguments, _check
    for function in (library.etm_close, library.etm_batch_free):
        function.argtypes, function.restype = [pointer], None
    library.etm_error.restype = library.etm_version.restype = c_char_p


library = _load()
_declare()
