"""Runs a script that was written for `perf script -s`, on samples that come from feed.c.

The command holds this text. Arguments: SOCKET ITRACE_IS_SET BUILDID_DIR SCRIPT [ARG...].
Once the script has begun, one line goes back: whether it takes context switches, and its --itrace.
Then each line that comes is one JSON value, as feed.c describes.
"""
import functools
import json
import os
import signal
import struct
import sys
import traceback
import types
from typing import Any, NamedTuple, Optional

PERF_FOLDERS = ("/usr/lib/perf-core", "/usr/libexec/perf-core")
UNKNOWN = "[unknown]"
KERNEL, USER = 1, 2

Source = tuple[Optional[str], int, Optional[str]]


class Place(NamedTuple):
    """An address with what is there. `keys` go into an event whose ip it is."""
    address: int
    cpumode: int
    keys: dict[str, Any]
    addr_keys: dict[str, Any]
    symbol_extent: tuple[int, int]
    code: bytes
    path: Optional[str]
    line: int

    def named(self) -> str:
        keys = self.keys
        return f"{keys['symbol']}+{keys['symoff']:#x}" if "symbol" in keys else UNKNOWN

    def frame(self) -> dict[str, Any]:
        frame: dict[str, Any] = {"ip": self.address}
        if "symbol" in self.keys:
            start, end = self.symbol_extent
            frame["sym"] = {"start": start, "end": end, "name": self.keys["symbol"]}
            frame["sym_off"] = self.keys["symoff"]
        if "dso" in self.keys:
            frame["dso"] = self.keys["dso"]
        return frame


def make_place(address: int, in_kernel: int, keys: dict[str, Any], start: int, end: int, code: str,
               path: Optional[str], line: int) -> Place:
    addr_keys = {"addr_correlates_sym": True, **{f"addr_{key}": keys[key] for key in keys}}
    return Place(address, KERNEL if in_kernel else USER, keys, addr_keys, (start, end),
                 bytes.fromhex(code), path, line)


@functools.lru_cache(maxsize=64)
def source_lines(path: str) -> list[str]:
    try:
        if not os.path.isfile(path):
            return []
        with open(path, encoding="utf-8", errors="replace", newline="\n") as file:
            return file.read().split("\n")
    except OSError:
        return []


class Context:
    """perf_script_context: the sample in hand. The methods are perf_trace_context's functions."""

    def __init__(self, itrace_is_set: bool) -> None:
        self.itrace_is_set, self.itrace = itrace_is_set, ""
        self.place = make_place(0, 0, {}, 0, 0, "", None, 0)
        self.size = 0

    def perf_set_itrace_options(self, letters: str) -> int:
        if not self.itrace_is_set:
            self.itrace, self.itrace_is_set = letters, True
            return 0
        return 1

    def perf_sample_insn(self) -> Optional[bytes]:
        return self.place.code[:self.size] or None

    def perf_sample_srcline(self) -> tuple[Optional[str], int]:
        return self.place.path, self.place.line

    def perf_sample_srccode(self) -> Source:
        path, number = self.place.path, self.place.line
        lines = source_lines(path) if path else []
        return path, number, lines[number - 1] if 0 < number <= len(lines) else None

    def common_pc(self) -> int:
        raise RuntimeError("only tracepoints have this, and etmdecode passes none to a script")

    common_flags = common_lock_depth = common_pc


def install_context(context: Context) -> None:
    module = sys.modules["perf_trace_context"] = types.ModuleType("perf_trace_context")
    for name, function in vars(Context).items():
        if not name.startswith("_"):
            setattr(module, name, function)
    setattr(module, "perf_script_context", context)


def synthesized_attr(trace: bytes, config: int, period: int, sample_type: int) -> bytes:
    """A hardware event with the trace's read_format, modifiers and sample_id_all."""
    read_format, flags = struct.unpack_from("<QQ", trace.ljust(48, b"\0"), 32)
    return struct.pack("<IIQQQQQ80x", 0, 128, config, period, sample_type, read_format,
                       flags & 0x1c0070)


def add_stacks(event: dict[str, Any], places: list[Place], stacks: list[Any]) -> None:
    frames, branches, instructions, cycles = stacks
    event["callchain"] = [places[frame].frame() for frame in frames]
    for source, target, flags in branches:
        start, end = places[source], places[target]
        mispredicted, predicted, in_tx, aborted = (bool(flags >> bit & 1) for bit in range(4))
        event["brstack"].append({
            "from": start.address, "to": end.address, "mispred": mispredicted,
            "predicted": predicted, "in_tx": in_tx, "abort": aborted, "cycles": flags >> 4 & 0xffff,
            "from_dsoname": start.keys.get("dso", UNKNOWN),
            "to_dsoname": end.keys.get("dso", UNKNOWN)})
        event["brstacksym"].append({
            "from": start.named(), "to": end.named(),
            "pred": "M" if mispredicted else "P" if predicted else "-",
            "in_tx": "X" if in_tx else "-", "abort": "A" if aborted else "-"})
    if instructions and cycles:
        event["sample"].update(insn_cnt=instructions, cyc_cnt=cycles)


class Feed:
    def __init__(self, script: dict[str, Any], context: Context) -> None:
        self.script, self.context = script, context
        self.places: list[Place] = []
        self.kinds: list[tuple[dict[str, Any], dict[str, Any], bool]] = []

    def add_kind(self, name: str, attr: str, synthesized: list[int], has_target: int, comm: str,
                 pid: int, tid: int, flags: str, flags_shown: str) -> None:
        """What many samples share, as the dictionaries that each of them starts from."""
        packed = bytes.fromhex(attr)
        event = {"ev_name": name, "raw_buf": b"", "comm": comm, "iregs": "", "uregs": "",
                 "attr": synthesized_attr(packed, *synthesized) if synthesized else packed}
        sample = {"id": 0, "stream_id": 0, "pid": pid, "tid": tid, "phys_addr": 0, "weight": 0,
                  "ins_lat": 0, "transaction": 0, "datasrc": 0,
                  "datasrc_decode": "|OP No|LVL N/A|SNP N/A|TLB N/A|LCK No|BLK  N/A"}
        if flags:
            sample.update(flags=flags, flags_disp=flags_shown.ljust(21))
        self.kinds.append((event, sample, bool(has_target)))

    def take(self, new_places: list[Any], new_kinds: list[Any], rows: list[Any]) -> None:
        script, context, places, kinds = self.script, self.context, self.places, self.kinds
        places += (make_place(*place) for place in new_places)
        for kind in new_kinds:
            self.add_kind(*kind)
        for row in rows:
            if len(row) == 2:
                call(script, row[0], *row[1])
                continue
            kind, cpu, time, period, ip, addr, context.size, stacks = row
            shared, shared_sample, has_target = kinds[kind]
            place = context.place = places[ip]
            target = places[addr]
            sample = {**shared_sample, "cpu": cpu, "ip": place.address, "time": time,
                      "period": period, "addr": target.address, "values": [(0, 0)],
                      "cpumode": (place if place.address else target).cpumode}
            if has_target:
                sample.update(target.addr_keys)
            event = {**shared, **place.keys, "sample": sample, "callchain": [], "brstack": [],
                     "brstacksym": []}
            if stacks:
                add_stacks(event, places, stacks)
            call(script, "process_event", event)


def call(script: dict[str, Any], name: str, *arguments: Any) -> None:
    handler = script.get(name)
    if handler:
        handler(*arguments)


def load(name: str, context: Context) -> dict[str, Any]:
    """As perf does: a script that is not found is looked for among perf's own."""
    folder = os.environ.setdefault(
        "PERF_EXEC_PATH", next(filter(os.path.isdir, PERF_FOLDERS), PERF_FOLDERS[0]))
    perfs = f"{folder}/scripts/python/{name}"
    path = perfs if not os.path.exists(name) and os.path.exists(perfs) else name
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        sys.exit(f"etmdecode: cannot open {name}: {error.strerror}")
    sys.argv[0] = path
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    script = vars(module := types.ModuleType("__main__"))
    script.update(__file__=path, perf_script_context=context)
    sys.modules["__main__"] = module
    exec(compile(source, path, "exec", dont_inherit=True), script)
    call(script, "trace_begin")
    if script.get("perf_db_export_mode"):
        sys.exit(f"etmdecode: {name} uses perf_db_export_mode, which is not supported: run it with "
                 "perf script on the output of etmdecode inject")
    return script


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _, socket, itrace_is_set, os.environ["PERF_BUILDID_DIR"], *sys.argv = sys.argv
    os.set_inheritable(int(socket), False)
    context = Context(itrace_is_set == "1")
    install_context(context)
    script = load(sys.argv[0], context)
    os.write(int(socket), f"{'context_switch' in script:d}{context.itrace}\n".encode())
    feed = Feed(script, context)
    with open(int(socket), "rb") as lines:
        for line in lines:
            if line == b"null\n":
                call(script, "trace_end")
            elif line.endswith(b"\n"):
                feed.take(*json.loads(line))


try:
    main()
except Exception as error:
    trail = error.__traceback__
    while trail and trail.tb_next and trail.tb_frame.f_globals is globals():
        trail = trail.tb_next
    traceback.print_exception(type(error), error, trail)
    sys.exit(1)
