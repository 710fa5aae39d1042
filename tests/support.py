"""What the end-to-end tests share: running etmdecode and perf, and making recordings.

    class Branches(support.TestCase):
        def test_call_is_printed(self):
            fixture = self.fixture('''
                code /bin/app
                    main: bl leaf
                    leaf: svc #0
                process 100 /bin/app
                trace 100
                    start main; atoms E; exception call leaf+4
                ''')
            self.assertEqual(support.executed(fixture), ["main+0x0", "leaf+0x0"])

docs/fixtures.md describes the notation. $ETMDECODE is the command under test, which may have a
prefix such as an emulator, and $PERF the perf to compare with.
"""
import fcntl
import functools
import hashlib
import importlib
import os
import pickle
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from fixtures import notation, recorder  # noqa: E402
from fixtures.recorder import truth  # noqa: E402

SHARED = ROOT.parent / "shared"
RECORDINGS = ROOT / "fixtures/recordings"
SHARED_LIBRARY = ROOT / "build/release/libetmdecode.so.1"
STATIC_LIBRARY = ROOT / "build/release/libetmdecode.a"
ENGINES = ("native", "opencsd")
TIMEOUT = 120

os.environ.pop("DEBUGINFOD_URLS", None)  # no test may reach the network


def _command(variable, default):
    """Its paths are made absolute, so that a test may run it in another folder."""
    words = shlex.split(os.environ[variable]) if os.environ.get(variable) else [default]
    return [os.path.abspath(word) if "/" in word and os.path.exists(word) else word
            for word in words]


ETMDECODE = _command("ETMDECODE", str(ROOT / "etmdecode"))
PERF = _command("PERF", "perf")


def extended(test):
    """Leaves a class or a test to `make test-all`: it is slow, or needs a large package."""
    test.extended = True
    return test


def needs_shared(test):
    """Skips a class or a test without ../shared, and leaves it to `make test-all`."""
    return extended(unittest.skipUnless((SHARED / "recordings").is_dir(),
                                        "../shared is absent")(test))


def needs(*programs):
    """Skips a test unless these programs are installed."""
    absent = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(absent, f"{', '.join(absent)} is not installed")


needs_perf = needs(PERF[0])


def run(command, *, status=0, text=True, timeout=TIMEOUT, **options):
    """Runs a command, captures its output, and checks its exit status unless that is None."""
    command = [str(word) for word in command]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    if text:
        options.update(encoding="utf-8", errors="backslashreplace")
    done = subprocess.run(command, timeout=timeout, check=False, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{shlex.join(command)} exited with {done.returncode}, "
                             f"not {status}:\n{done.stderr}")
    return done


def etmdecode(*arguments, **options):
    return run([*ETMDECODE, *arguments], **options)


@functools.cache
def _own_pids():
    """perf enters the mount namespace of any live process that has a recorded pid."""
    prefix = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    works = shutil.which("unshare") and not run([*prefix, "true"], status=None).returncode
    return prefix if works else []


def perf(*arguments, **options):
    """Runs perf with no user's configuration or build-id cache."""
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "HOME": home, "PERF_CONFIG": os.devnull, "DEBUGINFOD_URLS": ""}
        return run([*_own_pids(), *PERF, *arguments], **{"env": environment, **options})


def inputs(fixture):
    """The options that name a recording: anything with `data` and `sysroot`."""
    return ["-i", fixture.data, "--symfs", fixture.sysroot]


def lines(output):
    """The lines that are not empty, with runs of spaces collapsed."""
    return [" ".join(line.split()) for line in output.splitlines() if line.strip()]


def script(fixture, *arguments, **options):
    """The lines of `etmdecode script`."""
    return lines(etmdecode("script", *inputs(fixture), *arguments, **options).stdout)


def perf_script(fixture, *arguments, **options):
    """The lines of `perf script`."""
    return lines(perf("script", "-f", *inputs(fixture), *arguments, **options).stdout)


def executed(fixture, *arguments, by=script):
    """Each instruction that ran, as `symbol+0xoffset`."""
    printed = by(fixture, "--itrace=i1i", "-F", "ip,sym,symoff", *arguments)
    return [re.sub(r"^\S+ ", "", line) for line in printed]


def python_package():
    """The checkout's, over the release build's library."""
    sys.path.insert(0, str(ROOT / "python"))
    return importlib.import_module("etmdecode")


def checked_in(name):
    """One of fixtures/recordings."""
    return recorder.Recording(RECORDINGS / name)


def shared_board(name):
    """A set of ../shared/board, such as "6.12". It is unpacked once, into $BOARD_SETS or build/."""
    folder = Path(os.environ.get("BOARD_SETS", ROOT / "build/shared-board"))
    if not (folder / name).exists():
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock, tempfile.TemporaryDirectory(dir=folder) as part:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / name).exists():
                run(["tar", "-x", "--no-same-owner", "-I", "zstd --long=29", "-C", part, "-f",
                     SHARED / f"board/recordings/{name}.tar.zst"], timeout=900)
                for unpacked in Path(part).iterdir():
                    unpacked.rename(folder / unpacked.name)
    return folder / name


def record_once(test, command, folder, settings):
    """Recording takes longer than all else in a test, so the builds of one run share the result."""
    if not os.environ.get("ETMDECODE_SCRATCH"):
        return recorder.record(command, folder, settings)
    words = [(word.name, word.read_bytes()) if isinstance(word, Path) and word.is_file() else word
             for word in command]
    key = hashlib.sha256(repr((test, words, settings)).encode()).hexdigest()
    kept = Path(os.environ["ETMDECODE_SCRATCH"], key)
    with kept.with_suffix(".ending").open("a+b") as ending:
        fcntl.flock(ending, fcntl.LOCK_EX)
        if not ending.seek(0, os.SEEK_END):
            made = recorder.record(command, kept, settings)
            pickle.dump((made.status, made.output), ending)
        ending.seek(0)
        shutil.copytree(kept, folder, symlinks=True, dirs_exist_ok=True)
        return recorder.Recording(folder, *pickle.load(ending))


class TestCase(unittest.TestCase):
    maxDiff = 4000

    def folder(self):
        """A new empty folder, which is removed after the test."""
        return Path(self.enterContext(tempfile.TemporaryDirectory(prefix="etmdecode-test-")))

    def fixture(self, page):
        """The recording that a page of notation states."""
        return notation.build(page, self.folder())

    def record(self, *command, status=0, **settings):
        """Runs an AArch64 program under the recorder, and checks how it ended."""
        recording = record_once(self.id(), command, self.folder(), recorder.Settings(**settings))
        self.assertEqual(recording.status, status, recording.output)
        return recording

    def run_manual(self, page, recording, folder=None):
        """Runs the `sh` blocks of a page of docs/ beside `perf.data` and `sysroot`."""
        folder = folder or self.folder()
        (folder / "perf.data").symlink_to(recording.data)
        (folder / "sysroot").symlink_to(recording.sysroot)
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
        tools = [f'{name}() {{ command {shlex.join(words)} "$@"; }}; export -f {name}'
                 for name, words in (("etmdecode", ETMDECODE), ("perf", PERF))]
        return run(["bash", "-e", "-o", "pipefail", "-c", "\n".join(tools + blocks)], cwd=folder,
                   env={**os.environ, "HOME": str(folder)}).stdout

    def assert_manual_shows(self, page, recording, folder=None, counts=True):
        """Each line of a plain block that follows an `sh` block is among what the page prints.

        A new recording has other `counts`: a program's start-up depends on the length of its path.
        """
        def words(text):
            number = r"(?<!\S)\(?[-+]?[\d.]+%?[):]?(?!\S)"
            return lines(text if counts else re.sub(number, "", text))

        printed = words(self.run_manual(page, recording, folder))
        shown = [line for block in (ROOT / "docs" / page).read_text().split("```\n```\n")[1:]
                 for line in words(block.split("```")[0])]
        self.assertTrue(shown)
        self.assertEqual([line for line in shown if line not in printed], [])

    def assert_truth(self, recording, *arguments):
        """etmdecode prints exactly what ran: each thread's name, address, binary and symbol."""
        printed = etmdecode("script", *inputs(recording), *truth.SCRIPT_OPTIONS, *arguments)
        if difference := truth.first_difference(recording.rows(), printed.stdout.splitlines()):
            self.fail(f"{difference}\n{printed.stderr}")

    def assert_same_lines(self, got, expected):
        """As assertEqual, but quick on long lists: it shows only the first difference."""
        if got != expected:
            at = next((n for n, (a, b) in enumerate(zip(got, expected)) if a != b),
                      min(len(got), len(expected)))
            near = slice(max(0, at - 3), at + 3)
            self.fail(f"{len(got)} lines for {len(expected)} expected; they differ at {at}:\n"
                      f"     got {got[near]}\nexpected {expected[near]}")
