"""Makes the fixtures that are fuzzed, and says which commands read which of their files."""
import functools
import itertools
import lzma
import os
import random
import shlex
import shutil
import struct
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fixtures import kernel_code, notation, simpleperf, snapshot
from fixtures.elf import Elf, core_file
from fixtures.frames import format_frames
from fixtures.options import Options
from fixtures.ring import sink_bytes
from fixtures.units import Unit

from . import pages

ROOT = Path(__file__).resolve().parents[2]
CHECKED_IN = ROOT / "fixtures/recordings"
CODE_ADDRESS = 0x1fffe00  # as in engines.c; the code straddles what short addresses reach
TRACE_WINDOW = 1024
UNIT = Unit.of(Options(timestamps=True), 0)
LOOP = "main: cbz x0, .Lcall; isb; .Lcall: bl leaf; blr x1; wfi; b main; leaf: ret; eret"
LOOP_PACKETS = "start main; atoms NEEE; address main; timestamp 500; exception irq main"

COMMANDS = (
    "script",
    "script --itrace=i3il4g4be -F +flags,+addr,+symoff,+insn --engine=opencsd",
    "script --show-mmap-events --show-task-events --show-switch-events --json",
    "script --header --show-mmap-events --show-task-events --show-lost-events --itrace=i50ns",
    "script --insn-trace=disasm -F +srcline",
    "info",
    "info --json",
    "maps",
    "inject --itrace=i9il8 -o out",
    "report --inclusive",
    "report --by line",
    "export --format=autofdo",
    "export --format=lcov",
    "calls",
    "export --format=perfetto",
    "check --update --expect golden.new",
)
SNAPSHOT_COMMANDS = ("info", "maps", "report", "calls", "dump")
PROFILES = ("autofdo", "llvm", "bolt", "lcov", "folded")


@dataclass
class Scene:
    """Paths are relative to the folder in which the scenes were made."""

    file: str
    command: str
    window: tuple[int, int] = (0, 0)  # the offset and size of what is fuzzed, if not all
    seeds: list[bytes] = field(default_factory=list)  # by default, what the file holds

    @property
    def arguments(self) -> list[str]:
        words = self.command.split()
        return words + ["-j1"] * (words[0] not in ("maps", "merge", "dump"))

    def contents(self, folder: Path) -> bytes:
        data, (offset, size) = (folder / self.file).read_bytes(), self.window
        return data[offset:offset + size] if size else data


def etmdecode() -> list[str]:
    """The command, which may have a prefix such as an emulator."""
    words = shlex.split(os.environ.get("ETMDECODE", "")) or [str(ROOT / "etmdecode")]
    return [os.path.abspath(word) if os.path.isfile(word) else word for word in words]


def environment(folder: Path) -> dict[str, str]:
    """With no build-id cache and no server, so that commands read only the scenes' files."""
    settings = {name: value for name, value in os.environ.items() if name != "DEBUGINFOD_URLS"}
    # As in tests/run: the leak check can crash on a loaded library's thread storage.
    settings.setdefault("ASAN_OPTIONS", "intercept_tls_get_addr=0")
    return settings | {"HOME": str(folder), "TMPDIR": str(folder)}


@functools.cache
def fixed_layout() -> list[str]:
    """Older sanitizer runtimes fail to start where the kernel randomizes many address bits."""
    prefix = ["setarch", "--addr-no-randomize"]
    refused = subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode
    return [] if refused else prefix


def _page(folder: Path, name: str, page: str) -> str:
    """Gives the options that name the recording."""
    notation.build(page, folder / name)
    return f"{name}/perf.data --symfs {name}/sysroot --vmlinux {name}/sysroot/boot/vmlinux"


def _checked_in(folder: Path, name: str) -> str:
    shutil.copytree(CHECKED_IN / name, folder / name, dirs_exist_ok=True)
    return f"{name}/perf.data --symfs {name}/sysroot"


def _simpleperf(folder: Path, name: str, options: Options, feature: int) -> str:
    """Its binary is named by the recording's own list of symbols."""
    program, unit = snapshot.Program(LOOP, 0x401000), Unit.of(options, 0)
    (folder / name).mkdir()
    shutil.copy(program.elf.path, folder / name / "app")
    made, text = simpleperf.Recording(options, unit), program.elf.sections[".text"]
    made.add(made.comm(100, "app") + made.mmap(-1, 1 << 63, 0x1000, 0, "[kernel.kallsyms]_stext"))
    made.features[simpleperf.INIT_MAP] = made.mmap(100, 0x401000, 0x1000, text.offset, "/app")
    made.kallsyms("8000000000000000 T _stext\n")
    made.files([simpleperf.File("/app", simpleperf.ELF, 0x401000, text.offset,
                                [(0x401000, 8, "main")])], feature)
    trace = program.trace(unit, LOOP_PACKETS + "; address 0x8000000000000000; atoms E", 100)
    made.trace(100, sink_bytes([(unit.trace_id, trace)], options.trbe))
    made.write(folder / name / "perf.data")
    return f"{name}/perf.data --symdir {name}"


def containers(folder: Path) -> Iterator[Scene]:
    recordings = {name: _page(folder, name, pages.everything(words))
                  for name, words in pages.RECORDINGS.items()}
    for name, options, feature in (
            ("android", Options(per_cpu=True), simpleperf.FILE),
            ("android2", Options(per_cpu=True, trbe=True, zstd=True), simpleperf.FILE2)):
        recordings[name] = _simpleperf(folder, name, options, feature)
    recordings |= {name: _checked_in(folder, name) for name in ("demo", "exec", "crash")}
    for name, inputs in recordings.items():
        file = f"{name}/perf.data" + "/data" * (name == "directory")
        yield from (Scene(file, f"{command} {inputs}") for command in COMMANDS)
        yield Scene(file, f"dump --records --frames --packets {name}/perf.data")


def traces(folder: Path) -> Iterator[Scene]:
    """The first fragment is padded, so that the records around it hold for any trace."""
    marker = "; instrumentation 0x5555555555555555" * (TRACE_WINDOW // 10)
    for number, words in enumerate(("trbe per-cpu kernel-clock monotonic return-stack cycles",
                                    "trbe", "trbe system-wide timestamps switches broadcast",
                                    "system-wide cpus=3 timestamps return-stack", "cycles")):
        name = f"trace{number}"
        page = pages.everything(words).replace("\nround", f"; overflow{marker}\nround")
        inputs = _page(folder, name, page)
        data = (folder / name / "perf.data").read_bytes()
        start = data.index(struct.pack("<IHH", 71, 0, 48)) + 48  # past the first AUXTRACE
        seeds = [data[start:start + 256], data[-1024:]]
        for command in ("script -F +flags", "script --itrace=i5il4g4e --mismatch=follow",
                        "script --itrace=i2ig16cr", "script --engine=opencsd"):
            yield Scene(f"{name}/perf.data", f"{command} {inputs}", (start, TRACE_WINDOW), seeds)


def _snapshot(folder: Path, code: bytes, trace: bytes, form: str, model: str) -> None:
    folder.mkdir()
    made = snapshot.Snapshot(folder)
    made.trace["timestamp"] = {"frequency": "50000000 ; a comment"}
    made.core("core", [made.dump("code.bin", CODE_ADDRESS, code),
                       made.dump("code.bin", 0x1001, code, offset=4, length=8)])
    made.source("unit", model, {**snapshot.registers(UNIT), "ETMTRACEIDR": UNIT.trace_id},
                "trace", "core")
    made.buffer("trace", trace, form)


def snapshots(folder: Path) -> Iterator[Scene]:
    program = snapshot.Program(LOOP, CODE_ADDRESS)
    raw = program.trace(UNIT, LOOP_PACKETS)
    frames = format_frames([(UNIT.trace_id, raw * 2)])
    others = itertools.cycle(SNAPSHOT_COMMANDS)
    port = snapshot.through_port(frames)
    older = "000000000080 08 {} 848c84 0d 84".format  # A-sync, I-sync, atoms and a branch
    for name, trace, form, model in (
            ("sink", frames, "coresight", "ETM4"), ("raw", raw, "source_data", "ETE"),
            ("port", b"\x12" + port, "coresight", "ETM4"),
            ("probe", snapshot.through_probe(port), "dstream_coresight", "unknown"),
            ("etm3", bytes.fromhex(older("20 01feff01")), "source_data", "ETM3.5"),
            ("ptm", bytes.fromhex(older("00feff01 20")), "source_data", "PTM1.1")):
        _snapshot(folder / name, program.text, trace, form, model)
        for file in sorted((folder / name).iterdir()):
            for command in ("script -F +flags,+insn", next(others)):
                yield Scene(f"{name}/{file.name}", f"{command} {name}")


def side_files(folder: Path) -> Iterator[Scene]:
    """What the recording points to: a jitdump, a perf map and kallsyms."""
    inputs = _page(folder, "side", pages.everything(pages.RECORDINGS["file"]))
    for command in ("script -F +srcline", "maps", "report", "inject --itrace=b --jit -o out"):
        yield Scene("side/sysroot/tmp/jit-100.dump", f"{command} {inputs}")
    yield Scene("side/sysroot/tmp/perf-100.map", f"script {inputs}")
    yield Scene("side/sysroot/kallsyms", f"script {inputs} --kallsyms side/sysroot/kallsyms")


def _kernel_code(folder: Path) -> Iterator[Scene]:
    """The trampoline, the vDSO, compressed modules with veneers, BPF code and a cached kcore."""
    alias, vdso, module = 0xffffffffff5f4000, kernel_code.VDSO_ADDRESS, 0xffff7fff90000000
    bpf = kernel_code.bpf_feature(module - 0x1000, "12" * 8, struct.pack("<I", 0xd65f03c0))
    page = f"""recording kernel per-cpu
code /boot/vmlinux at={kernel_code.KERNEL_ADDRESS}{kernel_code.trampoline(alias)}
    vdso_start: .incbin "{kernel_code.vdso("time: ret").path}"
    vdso_end:   nop
code /base.ko at={module + 0x4000} module\n    help: ret{kernel_code.module()}
code /m.ko at={module} module
    work: bl serve; bl help; adrp x0, work{kernel_code.module("base")}
{kernel_code.NEOVERSE_N1}\nmmap-kernel /boot/vmlinux\nmmap -1/0 /base.ko\nmmap -1/0 /m.ko
{bpf}\nksymbol bpf_prog_{"12" * 8} {module - 0x1000} 4
comm 100 app\nmmap2 100 [vdso] at={vdso} size=0x10000
trace 100
    start {vdso + 0x1000}; atoms E; address-context {alias} el=1; atoms EE
    address {module - 0x1000}; atoms E; address {module + 36}; atoms EE; address serve; atoms E
"""
    for name in ("linked", "cached"):
        command = f"script --itrace=i1i {_page(folder, name, page)}"
        root = folder / name / "sysroot"
        (root / "base.ko").write_bytes(lzma.compress((root / "base.ko").read_bytes()))
        files = ["perf.data", "sysroot/boot/vmlinux", "sysroot/m.ko", "sysroot/base.ko"]
        if name == "cached":
            vmlinux = Elf(root / "boot/vmlinux")
            kcore = f"sysroot/.debug/[kernel.kcore]/{vmlinux.build_id.hex()}/1"
            files = [f"{kcore}/kcore", f"{kcore}/kallsyms"]
            (folder / name / kcore).mkdir(parents=True)
            (folder / name / files[0]).write_bytes(
                core_file(kernel_code.KERNEL_ADDRESS, vmlinux.contents(".text")))
            (folder / name / files[1]).write_text("".join(
                f"{symbol.address:x} T {symbol.name}\n" for symbol in vmlinux.symbols()))
        yield from (Scene(f"{name}/{file}", command) for file in files)


def binaries(folder: Path) -> Iterator[Scene]:
    inputs, demo = _page(folder, "elf", pages.everything("per-cpu")), _checked_in(folder, "demo")
    for command in ("script --insn-trace=disasm -F +srcline", "export --format=lcov", "info"):
        yield Scene("demo/sysroot/app/calc", f"{command} {demo}")
        for file in ("bin/app", "lib/red.so", "boot/vmlinux", "lib/probe.ko"):
            yield Scene(f"elf/sysroot/{file}", f"{command} {inputs}")
    yield from _kernel_code(folder)


def texts(folder: Path) -> Iterator[Scene]:
    """What etmdecode wrote and reads again."""
    inputs = _checked_in(folder, "exec")

    def write(name: str, command: str) -> None:
        done = subprocess.run([*etmdecode(), *command.split(), *inputs.split()], cwd=folder,
                              capture_output=True, check=True)
        (folder / name).write_bytes(done.stdout)

    for name in PROFILES:
        write(name, f"export --format={name}" + " --binary sorter" * (name in ("llvm", "bolt")))
        yield Scene(name, f"merge {name} {name}")
    for name, command in (("branches", "script --itrace=b -F +flags,+addr"),
                          ("instructions", "script --itrace=i4i")):
        write(name, f"{command} --tid 1000 --symbols _start")
        shutil.copy(folder / name, folder / f"{name}.old")
        for rule in ("", "--exact", "--superset"):
            yield Scene(name, f"diff {rule} {name}.old {name}")
    for name, rule in (("golden", ""), ("exact", "--exact")):
        write("out", f"check {rule} --expect {name} --update")
        yield Scene(name, f"check {rule} --expect {name} {inputs}")
        yield Scene(name, f"diff {rule or '--superset'} {name} branches.old")


def walks(folder: Path) -> Iterator[Scene]:
    """engines.c writes the code, the unit and the trace. Its seeds are walks of fixtures' code."""
    _snapshot(folder / "walk", b"", b"", "source_data", "ETM4")
    choices = random.Random(1)
    programs = [Elf(path).contents(".text")[:400]
                for path in sorted(CHECKED_IN.glob("*/sysroot/app/*"))]
    programs.append(snapshot.Program(LOOP).text)
    for mismatch in ("follow", "stop"):
        seeds = [bytes([len(code) // 4]) + code + choices.randbytes(200) for code in programs]
        yield Scene("walk/trace.bin", f"script walk --engine=verify --mismatch={mismatch}",
                    seeds=seeds)


Maker = Callable[[Path], Iterator[Scene]]


def make(folder: Path, *makers: Maker) -> list[Scene]:
    return [scene for maker in makers for scene in maker(folder)]
