"""Files that the real kernel and `perf record` wrote, on the virtual board, against what ran."""
import sys
import unittest

import profiles
import support
from fixtures.board import check
from fixtures.elf import Elf
from support import ETMDECODE, SHARED

OWN = support.ROOT / "fixtures/board/recordings"


def own(name):
    return check.Recording.load(OWN / f"own-{name}")


def compare(recording, *arguments, command=ETMDECODE):
    return check.compare(recording, [*command, "script", *recording.inputs(), *arguments])


class CheckedIn(support.TestCase):
    def test_each_decodes_to_what_ran(self):
        folders = sorted(OWN.glob("own-*"))
        self.assertTrue(folders)
        for folder in folders:
            for engine in support.ENGINES:
                with self.subTest(folder.name, engine=engine):
                    recording = check.Recording.load(folder)
                    result = compare(recording, f"--engine={engine}")
                    self.assertTrue(result.right, result)
                    self.assertEqual(bool(result.said),
                                     bool(result.missing) or folder.name == "own-repeat", result)

    def test_a_ring_that_wrapped_is_first_said_to_have_lost_an_unknown_amount(self):
        self.assertIn("an unknown amount is gone", compare(own("crash")).said.splitlines()[0])

    def test_a_run_that_the_real_driver_delivered_twice_is_reported(self):
        self.assertRegex(compare(own("repeat")).said, r"old trace again.*\(once\)")

    def test_what_messages_advise_gives_what_they_promise(self):
        for name in "advice", "advice-thread":
            with self.subTest(name):
                inputs = own(name).inputs()
                sample = support.etmdecode(*inputs, "--no-itrace", "-F", "cpu,time,addr").stdout
                self.assertRegex(sample, r"^\[00\d\] +[1-9]\d*\.\d+: +0\n")
                self.assertIn("IPC", support.etmdecode(*inputs, "-F", "+ipc").stdout)

    def test_returns_from_the_filtered_function_are_counted(self):
        printed = support.etmdecode("export", "--format=llvm", *own("filter").inputs()).stdout
        _, branches = profiles.parse_autofdo(f"{printed}// app\n\n")
        [code] = (each for each in Elf(OWN / "root/app/primes").symbols() if each.name == "work")
        self.assertEqual(sum(count for (_, _, to), count in branches.items()
                             if code.address <= to < code.address + code.size), 1200)


class Check(support.TestCase):
    """The check itself finds each kind of fault."""
    release_only = True

    def faults(self, edit, recording=None):
        result = compare(recording or own("thread"),
                         command=["sh", "-c", f'"$@" | sed "{edit}"', "sh", *ETMDECODE])
        return result.right, result.missing, result.false

    def test_a_missing_repeated_changed_or_moved_instruction_is_wrong(self):
        self.assertEqual(self.faults(""), (True, 0, 0))
        self.assertEqual(self.faults("9d"), (False, 1, 0))
        self.assertEqual(self.faults("9p"), (False, 0, 1))
        self.assertEqual(self.faults("9s/insn: ../insn: 77/"), (False, 1, 1))
        self.assertEqual(self.faults("9{h;d};10G"), (False, 0, 0))

    def test_a_lossy_recording_must_give_something_and_nothing_false(self):
        self.assertTrue(self.faults("9d", own("crash"))[0])
        self.assertFalse(self.faults("d", own("crash"))[0])
        self.assertFalse(self.faults("9s/insn: ../insn: 77/", own("crash"))[0])


class Shared:
    """The kernel or the user recordings of a set, by the check that comes with them."""
    release_only = True
    undecidable = ()

    def __init_subclass__(cls, release, kernel):
        super().__init_subclass__()
        cls.release, cls.kernel = release, kernel

    def test_nothing_is_false_and_nothing_is_missing_that_the_file_holds(self):
        folders = [scenario.parent
                   for scenario in support.shared_board(self.release).glob("*/scenario.json")
                   if scenario.parent.name.startswith("kernel") == self.kernel
                   and scenario.parent.name not in self.undecidable]
        done = support.run([sys.executable, SHARED / "board/check", *sorted(folders), "--",
                            *ETMDECODE, "script"], status=None, timeout=1500)
        self.assertEqual(done.stdout.splitlines()[-1:], [f"{len(folders)} passed, 0 failed"],
                         done.stdout + done.stderr)


@support.needs_shared
class User612(Shared, unittest.TestCase, release="6.12", kernel=False):
    pass


@support.needs_shared
class Kernel612(Shared, unittest.TestCase, release="6.12", kernel=True):
    # These miss more than their scenarios allow: see "What stays open" in docs/kernel-patching.md.
    patched = "kernel", "kernel-ftrace"
    # The other check takes all CPUs' idle threads as one, and trace orders CPUs only at timestamps.
    undecidable = *patched, "kernel-wide"

    def test_each_cpu_has_its_idle_thread_whole_and_in_order(self):
        result = compare(check.Recording.load(support.shared_board("6.12") / "kernel-wide"))
        self.assertTrue(result.right, result)

    def test_from_vmlinux_alone_little_but_the_spectre_v4_check_is_missing(self):
        for name in self.patched:
            with self.subTest(name):
                recording = check.Recording.load(support.shared_board("6.12") / name)
                result = compare(recording)
                self.assertEqual((result.false, result.status), (0, 0))
                self.assertAlmostEqual(result.missing, 6 * self.count_crossings(recording),
                                       delta=50)

    def count_crossings(self, recording):
        """How often what ran goes from user space to the kernel, or back."""
        numbers = check.Numbers(kernel_bytes=False)
        threads = check.executed(recording.folder, numbers)
        in_kernel = [address >> 63 for address, _ in numbers]
        return sum(in_kernel[one] != in_kernel[other]
                   for ran in threads.values() for one, other in zip(ran, ran[1:]))


@support.needs_shared
class User72(Shared, unittest.TestCase, release="7.2", kernel=False):
    pass


@support.needs_shared
class Kernel72(Shared, unittest.TestCase, release="7.2", kernel=True):
    pass


@support.needs_shared
class Answers(unittest.TestCase):
    """What the commands make of those recordings, beyond the instructions."""
    release_only = True

    def output(self, name, *command):
        release, _, scenario = name.partition("/")
        recording = check.Recording.load(support.shared_board(release) / scenario)
        return support.etmdecode(*command, *recording.inputs()).stdout

    def test_no_stack_is_lost_at_an_undecided_site_or_when_the_thread_sleeps(self):
        for name in "6.12/kernel", "7.2/kernel", "6.12/kernel-patched", "7.2/kernel-patched":
            with self.subTest(name):
                self.assertEqual(self.output(name, "calls").count("trace lost"), 0)
                stacks = self.output(name, "export", "--format=folded")
                self.assertEqual(stacks.count("ret_to_user;el0t_64_sync"), 0)
                if name != "7.2/kernel":  # in which nothing sleeps
                    self.assertRegex(stacks, "el0t_64_sync;.*;__schedule;etm4_enable_hw ")

    def test_a_thread_that_ran_untraced_does_not_go_on_under_its_old_frames(self):
        stacks = self.output("6.12/kernel-wide", "export", "--format=folded")
        self.assertIn("perf_ioctl", stacks)
        self.assertEqual(stacks.count("sched_setaffinity;perf_ioctl"), 0)

    def test_an_undecided_site_is_not_called_missing_code(self):
        said = self.output("7.2/kernel", "script", "--itrace=e")
        self.assertIn("fits either", said)
        self.assertEqual(said.count("no copy"), 0)

    def test_a_module_is_profiled_by_its_text_alone(self):
        """Its veneers are at 0x48 and 0xc0 of their section. Nothing ran there in .text."""
        for name in "6.12/kernel", "6.12/kernel-kcore":
            with self.subTest(name):
                printed = self.output(name, "export", "--format=autofdo", "--binary=[ext4]")
                self.assertIn("\n122f8-", printed)  # ext4_file_mmap
                self.assertNotRegex(printed, r"(?m)^(48|c0|ffff\w+)-")

    def test_a_data_file_that_left_its_kcore_behind_is_not_told_to_record_one(self):
        said = support.etmdecode("info", support.shared_board("6.12") /
                                 "kernel-kcore/perf.data/data").stdout
        self.assertIn("was not found: pass the folder that holds data and kcore_dir", said)

    def test_the_code_of_perf_is_not_named_for_the_command_that_it_starts(self):
        printed = self.output("6.12/system-wide", "script", "-F", "comm,ip,dso")
        self.assertEqual({line.split()[0] for line in printed.splitlines() if "bin/perf" in line},
                         {"perf", "perf-exec"})


if __name__ == "__main__":
    unittest.main()
