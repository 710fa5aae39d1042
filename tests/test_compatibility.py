"""Every command gives the bytes and the exit status of the last release, on every recording.

The release is built from the git history into build/, unless $RELEASED names its program.
Messages on standard error may be reworded, and JSON may gain members. Any other change is a row
of CORRECTED.

    RELEASED=path/to/etmdecode tests/run compatibility             everything
    RELEASED=path/to/etmdecode tests/run compatibility.CheckedIn   fixtures/ alone
"""
import fcntl
import functools
import itertools
import json
import os
import re
import shutil
import sys
import unittest

import support
from support import ROOT, SHARED

RELEASE = "fa5d27c"

STACKS = "^calls|=(folded|flamegraph|perfetto)"

# Where the release was wrong, or advice was reworded. Each row has patterns for the recording, the
# command, and the lines that may differ (or the path of the JSON member, as in `.buckets.remedy`).
# `.*` for the lines frees the exit status too. The right result has a test elsewhere.
CORRECTED = [
    # recording, command, lines, why
    ("", "=autofdo", r"^[0-9a-f]+->?[0-9a-f]+:|^// segment", "it gave ELF addresses for offsets"),
    ("", "^info$", "an unknown amount is gone", "it gave a small share, where most may be gone"),
    ("", "=lcov", "^FN", "it left out inlined functions, and put some on the line before"),
    ("", "=flamegraph", '^(?!<script id|"names")', "the page's script now draws cycles too"),
    ("", "^(info|maps)", r"  lost: |\.(remedy|problem)$", "advice; the JSON's numbers must stay"),
    ("simulated", f"{STACKS}|^report$", ".*", "it took a stripped library for one function"),
    ("simulated/snapshot", "--by line", "inclusive$", "the same cause left some calls open"),
    ("snapshots/TC2", STACKS, ".*", "an AArch32 exception return left its handler open"),
]
# What the release left unsaid. It is taken out of the new output first.
ADDED = [
    rb" \(off CPU for \d+ ns\)",
    rb" instruction trace address .*\n",
    rb"\nthe trace of .* ends in .*\n(  .*\n)+",
]

# Each is followed by the recording. `out` is a file or folder to write, and `saved` is what the
# release wrote there for the command before.
COMMANDS = [
    "script",
    "script --itrace=i1000il8g4e -F +brstack,flags --show-task-events --show-mmap-events",
    "info",
    "info --json",
    "maps",
    "report",
    "report --by binary",
    "export --format=autofdo -o out",
    "merge saved saved",
]
# These print much for each instruction, or repeat a decode, so long recordings go without them.
MORE_COMMANDS = [
    "script --itrace=i1i -F comm,pid,tid,cpu,time,ip,sym,symoff,dso,insn --ns --strict",
    "script --engine=opencsd --json --last 50",
    "script --insn-trace=disasm -F +srcline --last 50",
    "maps --json",
    "calls",
    "report --by line --json",
    "export --format=llvm",
    "export --format=bolt",
    "export --format=lcov",
    "export --format=folded",
    "export --format=flamegraph",
    "export --format=perfetto",
    "inject --itrace=i1000il8 -o out",
    "diff saved",
    "check --update --expect out",
    "check --expect saved",
    "dump",
    "pack -o out",
    "script saved",
]
WITHOUT_RECORDING = ("merge saved saved", "script saved")
LONG = 1 << 20  # bytes


@functools.cache
def released():
    if os.environ.get("RELEASED"):
        return os.path.abspath(os.environ["RELEASED"])
    if not shutil.which("git") or support.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT,
                                              status=None).returncode:
        raise unittest.SkipTest(f"{RELEASE} is not in the git history")
    source = ROOT / "build" / f"released-{RELEASE}"
    source.mkdir(parents=True, exist_ok=True)
    with (source / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # classes run side by side
        if not (source / "etmdecode").exists():
            archive = support.run(["git", "archive", RELEASE], cwd=ROOT, text=False).stdout
            support.run(["tar", "-x"], cwd=source, input=archive, text=False)
            support.run(["make", "CFLAGS=-O1", "etmdecode"], cwd=source, timeout=1500)
    return source / "etmdecode"


def outcome(program, words, folder):
    """The exit status, and the bytes of standard output and of each file that was written."""
    done = support.run(["etmdecode", *words], executable=program, cwd=folder, status=None,
                       text=False, env={**os.environ, "HOME": str(folder)})
    written = [path for path in (folder / "out", *folder.glob("out/**/*")) if path.is_file()]
    return done.returncode, {"standard output": done.stdout} | {
        str(path.relative_to(folder)): path.read_bytes() for path in written}


def remove(path):
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def changed_members(old, new, path=""):
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from changed_members(value, new.get(name, "(absent)"), f"{path}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new):
            yield from changed_members(*pair, path)
    elif old != new:
        yield path, old, new


def differences(old, new, is_json, free):
    """Each as its place, and the old and the new value."""
    def kept(text):
        return not any(re.search(pattern, text) for pattern in free)

    if is_json and old and new:
        parsed = ([json.loads(line) for line in text.splitlines()] if b"}\n{" in text
                  else json.loads(text) for text in (old, new))
        return (change for change in changed_members(*parsed) if kept(change[0]))
    lines = (filter(kept, text.decode("latin-1").split("\n")) for text in (old, new))
    return ((f"line {number}", *pair) for number, pair
            in enumerate(itertools.zip_longest(*lines), 1) if pair[0] != pair[1])


@support.extended
class Comparison(support.TestCase):
    release_only = True

    def compare(self, name, data, *options):
        folder, old_program = self.folder(), released()
        size = sum(path.stat().st_size for path in (data, *data.glob("*.bin")))
        for command in COMMANDS + (MORE_COMMANDS if size < LONG else []):
            words = command.split() + ([] if command in WITHOUT_RECORDING else [data, *options])
            new = outcome(support.ETMDECODE[-1], words, folder)
            remove(folder / "out")
            old = outcome(old_program, words, folder)
            if (folder / "out").exists():
                remove(folder / "saved")
                (folder / "out").rename(folder / "saved")
            free = [lines for recordings, commands, lines, _ in CORRECTED
                    if re.search(recordings, name) and re.search(commands, command)]
            with self.subTest(f"{name}: {command}"):
                if ".*" not in free:
                    self.assert_same(old, new, "--json" in words, free)

    def assert_same(self, old, new, is_json, free):
        self.assertEqual((old[0], sorted(old[1])), (new[0], sorted(new[1])), "status and files")
        for name, was in old[1].items():
            if was != new[1][name]:
                now = re.sub(b"|".join(ADDED), b"", new[1][name])
                for place, before, after in differences(was, now, is_json, free):
                    self.fail(f"{name}, {place}:\n was {before!r:.300}\n now {after!r:.300}")

    def each(self, folder, pattern):
        found = sorted(folder.glob(pattern))
        self.assertTrue(found)
        return found


class CheckedIn(Comparison):
    def test_recordings(self):
        for data in self.each(support.RECORDINGS, "*/perf.data"):
            self.compare(data.parent.name, data, "--symfs", data.parent / "sysroot")

    def test_pack(self):
        self.compare("pack-v1", ROOT / "fixtures/pack-v1")


@support.needs_shared
class Simulated(Comparison):
    def test_recordings(self):
        for scenario in self.each(SHARED / "recordings", "simulated/*/scenario.json"):
            folder, sysroot = scenario.parent, self.folder() / "sysroot"
            support.run([sys.executable, SHARED / "check_truth.py", folder, "--sysroot", sysroot])
            options = [word.format(sysroot=sysroot)
                       for word in json.loads(scenario.read_text())["arguments"]]
            self.compare(f"simulated/{folder.name}", folder / "perf.data", "--symfs", sysroot,
                         *options)


@support.needs_shared
class Real(Comparison):
    def test_juno(self):
        folder = SHARED / "recordings/juno-cc1"
        self.compare(folder.name, folder / "perf.data", "--symfs", folder / "sysroot")

    def test_snapshots(self):
        for ini in self.each(SHARED / "recordings", "snapshots/*/snapshot.ini"):
            self.compare(f"snapshots/{ini.parent.name}", ini.parent)

    def test_without_coresight(self):
        for data in self.each(SHARED / "recordings", "not-etm/perf.data.*"):
            self.compare(f"not-etm/{data.name}", data)
