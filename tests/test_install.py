"""Installing from the checkout, the tarball and the Debian package, and what gets installed."""
import os
import pty
import re
import select
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import support
from fixtures.recorder import truth


def make(*arguments, folder=support.ROOT, **variables):
    """As a user would run it: without the settings of the make that runs the tests."""
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return support.run(["make", *arguments], cwd=folder, env=environment | variables, timeout=1500)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def commands():
    listing = support.etmdecode("--help").stdout.split("\nCommands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", listing, re.MULTILINE)


def options_of(command):
    """The long and short spellings that --help shows."""
    rows = re.findall(r"^  (?:(-\w),|   ) (--[\w-]+)", support.etmdecode(command, "--help").stdout,
                      re.MULTILINE)
    return {spelling for row in rows for spelling in row if spelling}


@support.extended
class Installed(support.TestCase):
    release_only = True

    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="etmdecode-")))

    def assert_decodes(self, program):
        folder = shutil.copytree(support.RECORDINGS / "demo", self.folder() / "demo")
        printed = support.run([program, "--symfs", "sysroot", *truth.SCRIPT_OPTIONS,
                               "--engine=verify"], cwd=folder).stdout.splitlines()
        self.assertFalse(truth.first_difference(support.checked_in("demo").rows(), printed))

    def assert_counts(self, *command, **variables):
        """One of the count examples, run away from the checkout."""
        demo, juno = support.checked_in("demo"), support.SHARED / "recordings/juno-cc1"
        cases = [(demo.data, demo.sysroot, sum(row.instructions for row in demo.rows()))]
        if juno.is_dir():
            cases.append((juno / "perf.data", juno / "sysroot", 7581461))
        environment = {"PATH": os.environ["PATH"], "PYTHONDONTWRITEBYTECODE": "1", **variables}
        for data, sysroot, count in cases:
            done = support.run([*command, data, sysroot], cwd=self.work, env=environment)
            self.assertEqual((done.stdout, done.stderr), (f"{count}\n", ""))

    def assert_examples_count(self, prefix, **variables):
        examples, program = prefix / "share/doc/etmdecode/examples", self.folder() / "count"
        [found] = prefix.rglob("etmdecode.pc")
        [package] = prefix.rglob("py.typed")
        flags = support.run(["pkg-config", "--cflags", "--libs", found],
                            env={**os.environ, **variables}).stdout.split()
        support.run(["cc", "-o", program, examples / "count.c", *flags])
        libraries = {"LD_LIBRARY_PATH": str(found.parent.parent)}
        self.assert_counts(program, **libraries)
        self.assert_counts(sys.executable, examples / "count.py", PYTHONPATH=package.parent.parent,
                           **(libraries if variables else {}))


class Checkout(Installed):
    """One class, so that only one make at a time works in the checkout."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.prefix = cls.work / "prefix"
        cls.install("install", f"PREFIX={cls.prefix}")
        (cls.work / "here/some folder").mkdir(parents=True)
        (cls.work / "here/some.data").touch()

    @staticmethod
    def install(*arguments):
        support.run(["make", *arguments], cwd=support.ROOT, timeout=1500)

    def test_it_decodes(self):
        self.assert_decodes(self.prefix / "bin/etmdecode")

    @support.needs("pkg-config")
    def test_the_examples_count(self):
        self.assert_examples_count(self.prefix)

    def test_pip_installs_the_package_without_an_index(self):
        venv = self.folder()
        support.run([sys.executable, "-m", "venv", venv])
        support.run([venv / "bin/pip", "install", "--no-index", support.ROOT], timeout=1500)
        self.assert_counts(venv / "bin/python", support.ROOT / "examples/count.py")

    @support.needs("groff")
    def test_the_man_page_of_the_library_is_clean_and_shows_the_header(self):
        done = support.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou",
                            self.prefix / "share/man/man3/libetmdecode.3"])
        self.assertEqual(done.stderr, "")
        self.assertIn(" ".join((self.prefix / "include/etmdecode.h").read_text().split()),
                      " ".join(done.stdout.split()))

    def test_destdir_holds_everything_and_uninstall_leaves_nothing(self):
        stage = self.folder() / "a stage"
        self.install("install", f"DESTDIR={stage}", "PREFIX=/opt/e")
        self.assertEqual(files_in(stage), [f"opt/e/{name}" for name in files_in(self.prefix)])
        self.assertEqual(
            [name for name in files_in(self.prefix) if not re.match("share/doc|lib/python", name)],
            ["bin/etmdecode", "include/etmdecode.h", "lib/libetmdecode.a", "lib/libetmdecode.so",
             "lib/libetmdecode.so.1", "lib/pkgconfig/etmdecode.pc",
             "share/bash-completion/completions/etmdecode", "share/man/man1/etmdecode.1",
             "share/man/man3/libetmdecode.3", "share/zsh/site-functions/_etmdecode"])
        (stage / "opt/e/bin/other").touch()
        self.install("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/e")
        self.assertEqual(files_in(stage), ["opt/e/bin/other"])
        self.assertEqual(list(stage.rglob("*etmdecode*")), [])

    def test_a_warning_is_an_error_only_on_request(self):
        tree = self.folder()
        for name in ("Makefile", "tools"):
            (tree / name).symlink_to(support.ROOT / name)
        (tree / "base").mkdir(parents=True)
        (tree / "base/warns.c").write_text("static int unused;\n")
        self.assertIn("warning", make("build/release/core.a", folder=tree).stderr)
        with self.assertRaisesRegex(AssertionError, "-Werror"):
            make("build/release/core.a", "WERROR=1", folder=tree)

    @support.needs("dpkg-query")
    def test_version_names_the_installed_libraries(self):
        shown = dict(line.split(" ", 1)
                     for line in support.etmdecode("--version").stdout.splitlines())
        for name, package in (("OpenCSD", "libopencsd-dev"), ("capstone", "libcapstone-dev"),
                              ("elfutils", "libdw-dev"), ("zstd", "libzstd-dev")):
            installed = support.run(["dpkg-query", "-W", "-f", "${Version}", package]).stdout
            self.assertRegex(installed, rf"^{re.escape(shown[name])}\D")

    def test_version_says_that_a_library_cannot_be_loaded(self):
        folder = self.folder()
        (folder / "libopencsd_c_api.so.1").write_text("broken")
        self.assertIn("OpenCSD is missing", support.etmdecode(
            "--version", env={**os.environ, "LD_LIBRARY_PATH": str(folder)}).stdout)

    @support.needs("groff")
    def test_man_page_is_clean_and_names_every_command_and_option(self):
        done = support.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou",
                            self.prefix / "share/man/man1/etmdecode.1"])
        self.assertEqual(done.stderr, "")
        sections = re.split(r"^   (?=\S)|^(?=\S)", done.stdout, flags=re.MULTILINE)
        self.assertIn("script", commands())
        for command in commands():
            own = [text for text in sections if re.match(
                rf"{command}\n|COMMON OPTIONS|.*\n +For [^:]*\b{command}\b[^:]*:", text)]
            rows = re.findall(r"^ {7}(?:(-\w), )?(--[\w-]+)", "".join(own), re.MULTILINE)
            self.assertEqual({word for row in rows for word in row} - {"", "-V", "--version"},
                             options_of(command), command)

    def type_into(self, shell, setup, lines):
        """Types each line and a tab at a real prompt, and gives the words that then result."""
        child, terminal = pty.fork()
        if not child:
            os.chdir(self.work / "here")
            os.execvpe(shell[0], shell, {"PATH": os.environ["PATH"], "HOME": str(self.work),
                                         "TERM": "dumb", "INPUTRC": os.devnull})
        self.addCleanup(os.waitpid, child, 0)
        self.addCleanup(os.close, terminal)

        def answer(keys):
            os.write(terminal, keys.encode())
            seen = ""
            while not (found := re.search(r"<<([^%]*?)>>", seen)):
                self.assertTrue(select.select([terminal], [], [], support.TIMEOUT)[0], seen)
                seen += os.read(terminal, 4096).decode()
            return found[1]

        answer(f"etmdecode() {{ printf '<<%s>>\\n' \"$*\"; }}; {setup}; etmdecode\n")
        return {line: answer(f"etmdecode {line}\t\n") for line in lines}

    def assert_completes(self, shell, setup, slash):
        expected = {
            "scri": "script",
            "--vers": "--version",
            "help inje": "help inject",
            "--symf": "--symfs",
            "--engine nat": "--engine native",
            "script --engine=ope": "script --engine=opencsd",
            "script --insn-trace=di": "script --insn-trace=disasm",
            "export --format=lc": "export --format=lcov",
            "info -i some.": "info -i some.data",
            "info some.": "info some.data",
            "some.": "some.data",
            "script --symfs so": f"script --symfs some folder{slash}",
            "script --symfs=so": f"script --symfs=some folder{slash}",
            "script --pid some.": "script --pid some.",
            "merge --symf": "merge --symf",
        }
        for command in commands():
            names = options_of(command)
            for name in names:
                if len(name) > 3 and sum(other.startswith(name[:-1]) for other in names) == 1:
                    expected[f"{command} {name[:-1]}"] = f"{command} {name}"
        got = self.type_into(shell, setup, expected)
        self.assertEqual({line: words.rstrip("=") for line, words in got.items()}, expected)

    def test_bash_completes(self):
        script = self.prefix / "share/bash-completion/completions/etmdecode"
        self.assert_completes(["bash", "--norc"], f". {shlex.quote(str(script))}", "/")

    @support.needs("zsh")
    def test_zsh_completes(self):
        folder = shlex.quote(str(self.prefix / "share/zsh/site-functions"))
        self.assert_completes(["zsh", "-f"],
                              f"fpath+=({folder}); autoload compinit; compinit -uD", "")


@support.needs("clang")
class Tarball(Installed):
    def test_clang_builds_it_without_a_warning_and_it_decodes(self):
        make("dist", f"DISTDIR={self.work}")
        version = support.etmdecode("--version").stdout.split()[1]
        support.run(["tar", "-xf", f"etmdecode-{version}.tar.gz"], cwd=self.work)
        source = self.work / f"etmdecode-{version}"
        shipped = files_in(source)
        make("install", "CC=clang", "WERROR=1", f"PREFIX={self.work}/prefix", folder=source)

        make("dist", folder=source)
        again = support.run(["tar", "-tf", source / f"build/etmdecode-{version}.tar.gz"]).stdout
        self.assertEqual(sorted(name.split("/", 1)[1] for name in again.splitlines()), shipped)

        shutil.rmtree(source)
        self.assert_decodes(self.work / "prefix/bin/etmdecode")


@support.needs("dh", "lintian")
class Package(Installed):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make("deb", f"DISTDIR={cls.work}")
        [cls.package] = cls.work.glob("deb/etmdecode_*.deb")

    def test_unpacked_it_decodes(self):
        root = self.folder()
        support.run(["dpkg-deb", "--extract", self.package, root])
        self.assert_decodes(root / "usr/bin/etmdecode")
        self.assertLessEqual({"usr/share/man/man1/etmdecode.1.gz",
                              "usr/share/bash-completion/completions/etmdecode",
                              "usr/share/zsh/vendor-completions/_etmdecode"}, set(files_in(root)))

    @support.needs("pkg-config")
    def test_with_the_libraries_unpacked_the_examples_count(self):
        root = self.folder()
        for package in self.work.glob("deb/*.deb"):
            support.run(["dpkg-deb", "--extract", package, root])
        self.assert_examples_count(root / "usr", PKG_CONFIG_SYSROOT_DIR=str(root))

    def test_it_has_the_version_of_the_program(self):
        version = support.run(["dpkg-deb", "--field", self.package, "Version"]).stdout
        self.assertIn(f"etmdecode {version}", support.etmdecode("--version").stdout)

    def test_it_depends_on_the_libraries_that_are_loaded_late(self):
        depends = support.run(["dpkg-deb", "--field", self.package, "Depends"]).stdout
        for library in ("libopencsd", "libcapstone", "libdebuginfod"):
            self.assertRegex(depends, rf"\b{library}\d")

    def test_lintian_accepts_it(self):
        [changes] = self.work.glob("deb/*.changes")
        done = support.run(["lintian", "--allow-root", "--fail-on", "error,warning", changes],
                           status=None, timeout=900)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
