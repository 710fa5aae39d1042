"""The libFuzzer targets, and how one is run."""
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from . import patched_kernel, scenes

BUILD = scenes.ROOT / "build/fuzz"


class Target(NamedTuple):
    program: str  # fuzz/PROGRAM.c
    makers: tuple[scenes.Maker, ...]
    longest: int  # input, in bytes
    first_bytes: int = 0  # how many values the seeds' first byte takes, if not one for each scene


TARGETS = {
    "container": Target("files", (scenes.containers,), 12000),
    "trace": Target("trace", (scenes.traces,), scenes.TRACE_WINDOW + 1),
    "engines": Target("engines", (scenes.walks,), 2048, 64),
    "snapshot": Target("files", (scenes.snapshots,), 2048),
    "patches": Target("files", (patched_kernel.scenes,), 20000),
    "others": Target("files", (scenes.side_files, scenes.binaries, scenes.texts), 16000),
}


def _set_stage(target: Target, folder: Path) -> None:
    """Writes scenes.tsv, which scene.c reads, and the seeds."""
    listed = scenes.make(folder, *target.makers)
    assert len(listed) <= 256, "one byte picks the scene"
    (folder / "scenes.tsv").write_text("".join(
        "\t".join([scene.file, *map(str, scene.window), *scene.arguments]) + "\n"
        for scene in listed))
    (folder / "seeds").mkdir()
    for first in range(target.first_bytes or len(listed)):
        scene = listed[first % len(listed)]
        for number, seed in enumerate(scene.seeds or [scene.contents(folder)]):
            (folder / f"seeds/{first}-{number}").write_bytes(bytes([first]) + seed)


def run(name: str, arguments: Sequence[str], seeded: bool = True,
        output: IO[str] | None = None) -> int:
    """Runs libFuzzer with these arguments, then the seeds. Findings go to build/fuzz/findings."""
    target = TARGETS[name]
    (BUILD / "findings").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="etmdecode-fuzz-") as folder:
        _set_stage(target, Path(folder))
        command = [*scenes.fixed_layout(), str(BUILD / target.program), "-timeout=60",
                   f"-max_len={target.longest}", "-malloc_limit_mb=512", "-print_final_stats=1",
                   f"-close_fd_mask={3 if seeded else 1}",
                   f"-artifact_prefix={BUILD}/findings/{name}-", *arguments, *["seeds"] * seeded]
        return subprocess.run(command, cwd=folder, env=scenes.environment(Path(folder)),
                              stdout=output, stderr=output, check=False).returncode
