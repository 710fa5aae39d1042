"""The recordings that the cases read. Those that are made here go to build/bench."""
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fixtures import notation, recorder, toolchain

from .perfdata import PerfData

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/bench"
SHARED = ROOT.parent / "shared"
HAVE_SHARED = (SHARED / "recordings").is_dir()


@dataclass(frozen=True)
class Input:
    data: Path
    symfs: Path
    piped: bool = False

    @property
    def options(self) -> tuple[str, ...]:
        return "-i", "-" if self.piped else str(self.data), "--symfs", str(self.symfs)


def new_folder(name: str) -> Path:
    folder = WORK / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def juno() -> Input:
    folder = SHARED / "recordings/juno-cc1"
    return Input(folder / "perf.data", folder / "sysroot")


@cache
def simulated(name: str) -> Input:
    folder, symfs = SHARED / "recordings/simulated" / name, WORK / "sysroot"
    if not symfs.exists():
        subprocess.run([sys.executable, SHARED / "check_truth.py", folder, "--sysroot", symfs],
                       check=True)
    return Input(folder / "perf.data", symfs)


@cache
def recorded() -> Input:
    program = toolchain.compile_program((ROOT / "tests/bench/workload.c").read_text(), "-O2",
                                        name="workload")
    recording = recorder.record([program], new_folder("recorded"),
                                recorder.Settings(quantum=2_000_000, interrupt_period=200_000))
    return Input(recording.data, recording.sysroot)


def single_thread() -> Input:
    return juno() if HAVE_SHARED else recorded()


@cache
def repeated(times: int) -> Input:
    """The single thread's trace, that many times over."""
    source, data = single_thread(), new_folder(f"trace-x{times}") / "perf.data"
    PerfData(source.data).write_repeated(times, data)
    return Input(data, source.symfs)


@cache
def short() -> Input:
    """For perf's Python scripts: the first eighth of Juno's trace, or else the demo."""
    if not HAVE_SHARED:
        folder = ROOT / "fixtures/recordings/demo"
        return Input(folder / "perf.data", folder / "sysroot")
    recording, data = PerfData(juno().data), new_folder("short") / "perf.data"
    recording.write(recording.shortened(recording.trace_size() // 8), data)
    return Input(data, juno().symfs)


@cache
def piped(megabytes: int) -> Input:
    """The same in pipe mode, with at least that much of it."""
    source, data = single_thread(), new_folder(f"pipe-{megabytes}") / "perf.data"
    recording = PerfData(source.data)
    recording.write_repeated_pipe(-(-megabytes * 10**6 // recording.trace_size()), data)
    return Input(data, source.symfs, piped=True)


@cache
def plugins(loads: int) -> Input:
    """Four plugins take turns at one address, and only the trace tells them apart."""
    page = ["code /bin/host\n  load: mov x8, #222\n  svc #0\n  call: blr x1\n  .Lback: b load",
            *(f"code /lib/{n}.so at=0x501000 shared\n" + "  cbz x0, .+4\n" * n + "  br x2\n"
              + "  b .\n" * 3 for n in range(4)),
            "process 100 /bin/host", "itrace-start 100",
            *(f"mmap2 100 /lib/{n % 4}.so" for n in range(loads)),
            "trace 100 no-start\n  start load",
            *("  exception call call; resume call; atoms E; address 0x501000;"
              f"atoms {'N' * (n % 4)}E; address .Lback; atoms E" for n in range(loads))]
    fixture = notation.build("\n".join(page), new_folder(f"plugins-{loads}"))
    return Input(fixture.data, fixture.sysroot)


@cache
def system_wide(processes: int) -> Input:
    """Each process is forked, maps a program and 49 libraries, and calls five of them."""
    libraries = 49
    page = ["recording system-wide cpus=4 kernel-clock",
            "code /bin/app\n  main: blr x0\n  .Lback: b main",
            *(f"code /lib/lib{n}.so shared\n  f{n}: add x1, x1, #{n}\n  ret"
              for n in range(libraries))]
    for process in range(processes):
        pid, cpu, time = 1000 + process, process % 4, 10**9 + process * 10**6
        called = [(process + 10 * n) % libraries for n in range(5)]
        page += [f"fork 1 {pid} cpu={cpu} time={time}", f"process {pid} /bin/app cpu={cpu}"]
        page += [f"mmap2 {pid} /lib/lib{n}.so at={0xffff00001000 + ((process + n) << 16)} cpu={cpu}"
                 for n in range(libraries)]
        page += [f"trace {pid} cpu={cpu}", f"  start main; timestamp {time + 500_000}",
                 *(f"  atoms E; address f{n}; atoms E; address .Lback; atoms E" for n in called),
                 f"exit {pid} cpu={cpu}", "round"]
    fixture = notation.build("\n".join(page), new_folder(f"system-wide-{processes}"))
    return Input(fixture.data, fixture.sysroot)
