"""merge: saved profiles add up to what export gives for their recordings together."""
import shutil
import unittest

import profiles
import support
from profiles import export

SAVED = {
    "autofdo": "1\n10-18:3\n0\n1\n18->10:2\n// build_id: 0xabcd\n// /bin/app\n\n",
    "llvm": "1\n10-18:3\n1\n18->10:2\n",
    "bolt": "B 18 10 2 0\nF 10 18 3\n",
    "lcov": "TN:\nSF:/a.c\nFN:1,f\nFNDA:3,f\nFNF:1\nFNH:1\nBRDA:2,0,0,-\nBRDA:2,0,1,-\nBRF:2\n"
            "BRH:0\nDA:1,3\nDA:2,0\nLF:2\nLH:1\nend_of_record\n",
}
OFFSETS = SAVED["autofdo"].replace("//", "// segment: offset 0x0 address 0x4000 size 0x20\n//", 1)


class Merge(support.TestCase):
    def merge(self, *texts, options=(), status=0):
        folder = self.folder()
        names = [f"{number}.txt" for number in range(len(texts))]
        for name, text in zip(names, texts):
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return support.etmdecode("merge", *options, *names, cwd=folder, status=status)

    def test_merging_equals_exporting_together(self):
        program = profiles.build_collatz(self.folder(), "-O1", "-g")
        renamed = shutil.copy(program, self.folder() / "again")
        runs = [self.record(program, "20"), self.record(renamed, status=2),
                self.record(program, "7", seed=2)]
        shutil.copy(renamed, runs[0].sysroot / "app")
        for name, options in (("autofdo", ()), ("lcov", ()), ("llvm", ("--binary", program)),
                              ("bolt", ("--binary", program))):
            with self.subTest(name):
                a, b, c = (export(name, run, *options).stdout for run in runs)
                together = support.etmdecode("export", f"--format={name}", *options, "--symfs",
                                             runs[0].sysroot, *(run.data for run in runs)).stdout
                self.assertNotIn(together, (a, b, c))
                self.assertEqual(self.merge(a, b, c).stdout, together)
                self.assertEqual(self.merge(self.merge(c, b).stdout, a).stdout, together)

    def test_binaries_are_matched_by_build_id_and_not_by_path(self):
        app = SAVED["autofdo"]
        moved = app.replace("/bin/app", "/opt/app").replace("abcd", "abcd0000")
        rebuilt = app.replace("abcd", "ef01")
        self.assertEqual(self.merge(moved, rebuilt, app).stdout,
                         app.replace(":3", ":6").replace(":2", ":4") + rebuilt)
        self.assertEqual(self.merge(app + rebuilt, options=("--binary", "ef01")).stdout, rebuilt)

    def test_elf_addresses_of_an_earlier_release_are_kept_alone_and_moved_beside_offsets(self):
        demo = support.checked_in("demo")
        old = (support.ROOT / "fixtures/autofdo-addresses.txt").read_text()
        new = export("autofdo", demo).stdout
        twice = support.etmdecode("export", "--format=autofdo", "--symfs", demo.sysroot, demo.data,
                                  demo.data).stdout
        self.assertNotRegex(new, r"\n40\w{4}-")
        self.assertEqual(self.merge(old).stdout, old)
        self.assertEqual(self.merge(old, new).stdout, twice)
        self.assertEqual(self.merge(new, old).stdout, twice)
        self.assertEqual(self.merge(self.merge(old, old).stdout, new).stdout,
                         self.merge(twice, new).stdout)

    def test_offsets_that_mean_different_things_are_not_added(self):
        for other, message in ((SAVED["autofdo"], "addresses that /bin/app does not"),
                               (OFFSETS.replace("offset 0x0", "offset 0x8"), "different things"),
                               (OFFSETS.replace("size 0x20", "size 0x14"), "none of its segments"),
                               (OFFSETS.replace("size 0x20", "size 0x0"), "not a segment")):
            for texts in (OFFSETS, other), (other, OFFSETS):
                done = self.merge(*texts, status=2)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_profiles_are_read_as_editors_save_them(self):
        for name, text in (*SAVED.items(), ("offsets", OFFSETS)):
            for variant in (text, "\ufeff" + text.replace("\n", "\r\n") + "\r\n \r\n",
                            text.rstrip(), text.replace("\n", " \n"), text.encode("utf-16")):
                with self.subTest(name=name, variant=variant):
                    self.assertEqual(self.merge(variant).stdout, text)

    def test_fault_is_named_with_its_line(self):
        for name, good, bad, message in (
                ("autofdo", "10-18:3", "10-18", ":2: expected FROM-TO:COUNT"),
                ("autofdo", "10-18", "18-10", ":2: the range ends before it starts"),
                ("autofdo", "// /bin/app", "", ":8: expected '// PATH'"),
                ("autofdo", "0xabcd", "0xnone", ":6: '0xnone' is not a build-id"),
                ("llvm", "1\n18", "2\n18", ":4: .*cut short"),
                ("llvm", ":3", f":{2**64 - 1}", ":2: .*more than 64 bits"),
                ("bolt", "F 10 18 3", "F 10 18 -3", ":2: expected"),
                ("bolt", "F", "\0", ":2: a zero byte"),
                ("lcov", "DA:1,3", "DA:1,x", ":11: expected DA:LINE,COUNT"),
                ("lcov", "FNDA:3,f", "FNDA:3,g", ":4: no FN line declares 'g'"),
                ("lcov", "end_of_record\n", "", ":14: .*cut short")):
            with self.subTest(name=name, bad=bad):
                done = self.merge(SAVED[name], SAVED[name].replace(good, bad), status=2)
                self.assertRegex(done.stderr, "1.txt" + message)
                self.assertEqual(done.stdout, "")

    def test_what_cannot_be_merged_is_refused(self):
        for texts, options, message in (
                ((SAVED["llvm"], SAVED["bolt"]), (), "1.txt is in the format bolt, not llvm"),
                ((SAVED["llvm"], ""), (), "1.txt is empty"),
                ((SAVED["lcov"], ""), (), "1.txt is empty"),
                (("hello\n",), (), "not a profile that merge reads"),
                ((SAVED["lcov"].encode("utf-16")[:-1],), (), "not valid UTF-16"),
                ((support.checked_in("demo").data.read_bytes(),), (), "give it to export"),
                ((SAVED["bolt"],), ("--binary", "app"), "--binary does not apply"),
                ((SAVED["bolt"],), ("-o", "0.txt"), "0.txt"),
                ((), (), "needs the profiles")):
            with self.subTest(message):
                self.assertIn(message, self.merge(*texts, options=options, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
