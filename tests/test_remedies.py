"""No message advises what the recording shows to have been done."""
import unittest

import support

APP = """
code /bin/app
    main: b main
code /vmlinux at=0xffff800008010000
    _text: b _text
process 100 /bin/app
"""
ASTRAY = "trace 100\n start 0x7000000; atoms EE"


class Followed(support.TestCase):
    def said(self, page):
        return support.etmdecode(*support.inputs(self.fixture(page))).stderr

    def test_root_is_advised_only_where_it_would_show_more(self):
        for options, maps, helps in (("", "", False), ("system-wide", "", True),
                                     ("system-wide", "process 1 /bin/app\n", False),
                                     ("per-cpu kernel", "", True),
                                     ("per-cpu kernel", "mmap-kernel /vmlinux\n", False)):
            with self.subTest(options=options, maps=maps):
                said = self.said(f"recording {options}{APP}{maps}{ASTRAY}")
                self.assertIn("no mapping is recorded", said)
                self.assertEqual("as root" in said, helps, said)

    def test_switch_events_are_advised_only_without_them(self):
        for options in "", "switches":
            with self.subTest(options):
                said = self.said(f"recording system-wide {options}{APP}"
                                 "trace 100\n start main tid=7; atoms E; resume main tid=8")
                self.assertIn("which process the thread is in", said)
                self.assertEqual("with --switch-events" in said, not options, said)

    @support.needs_shared
    def test_real_recordings_by_root_are_told_nothing_that_they_did(self):
        for release in "6.12", "7.2":
            for scenario in support.shared_board(release).glob("*/scenario.json"):
                command, folder = scenario.read_text(), scenario.parent
                done = ["as root", "with --switch-events", "or --switch-events", "-k mono"]
                done += ["with --kcore"] * ("--kcore" in command)
                done += ["per CPU with timestamps"] * ("--per-thread" not in command
                                                       and "timestamp=0" not in command)
                said = support.etmdecode("--itrace=i1000000", folder / "perf.data",
                                         "--symfs", folder.parent / "root").stderr
                with self.subTest(folder):
                    self.assertEqual([words for words in done if words in said], [], said)


if __name__ == "__main__":
    unittest.main()
