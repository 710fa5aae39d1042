"""Scenes in which a kernel's tables of patches, its code or its trace are fuzzed."""
import struct
import textwrap
from collections.abc import Iterator
from pathlib import Path

from fixtures import notation, patch_macros
from fixtures.elf import Elf

from .scenes import Scene

KERNEL = """
static_key stats
entry:          patchable
.Lbody:         feature_test 7, 1f
                alternative 3, isb, "b leaf"
1:              jump_label stats, 2f
                b 3f
2:              cbz x0, entry
3:              blr x1
.Lback:         eret
leaf:           jump_label stats, 4f, 1
4:              ret
ftrace_caller:  cbnz x17, leaf
                blr x4
.Ltraced:       ret x9
"""
MODULE = """
probe:  patchable
        feature_test 7, 1f
        jump_label stats, 1f
        alternative 3, nop, "b probe"
1:      ret
"""
RECORDS = """
mmap-kernel /boot/vmlinux at=0xffff8000aa000000
mmap -1/0 /lib/probe.ko
comm 100 app
trace 100
    start entry el=1; timestamp 5; atoms ENE; address leaf; atoms EE; address .Ltraced; atoms E
    address .Lbody; atoms EEE; address probe; timestamp 9; atoms E; address .Lback
    resume entry el=1; atoms EENE; address probe; atoms EE; address .Lback; exception irq .Lback
    resume leaf el=1; atoms E; address .Lback; overflow
"""
ROOM_FOR_TRACE = 400


def _code(line: str, *parts: str) -> str:
    return f"code {line}\n" + textwrap.indent("".join(parts), "    ")


def scenes(folder: Path) -> Iterator[Scene]:
    page = (_code("/boot/vmlinux at=0xffff800008000000", patch_macros.VMLINUX, KERNEL,
                  patch_macros.END_OF_VMLINUX)
            + _code("/lib/probe.ko at=0xffff8000a9000000 module", patch_macros.MODULE, MODULE))
    padding = "    raw " + "70" * ROOM_FOR_TRACE + "\n"
    for name, words, more in (("linked", "trbe timestamps", ""),
                              ("copied", "trbe directory", "kcore /boot/vmlinux\n")):
        notation.build(f"recording kernel {words}\n{page}{RECORDS}{padding}{more}", folder / name)
        vmlinux, probe = f"{name}/sysroot/boot/vmlinux", f"{name}/sysroot/lib/probe.ko"
        inputs = f"{name}/perf.data --symfs {name}/sysroot --vmlinux {vmlinux}"
        for command in ("info", "script --itrace=i1ie -F +insn"):
            for file in (vmlinux, probe):
                yield Scene(file, f"{command} {inputs}")
                for title, section in Elf(folder / file).sections.items():
                    if section.size and title.endswith(("text", "data", "instructions", "table",
                                                        "entries", "symtab")):
                        yield Scene(file, f"{command} {inputs}", (section.offset, section.size))
            data = f"{name}/perf.data" + "/data" * bool(more)
            start = (folder / data).read_bytes().index(struct.pack("<IHH", 71, 0, 48)) + 48
            yield Scene(data, f"{command} {inputs}", (start, ROOM_FOR_TRACE))
