"""Short seeded runs of what fuzz/ does at length."""
import os
import tempfile
import unittest
from collections import Counter

import support
from fuzz import damage, opencsd, targets


class Damage(support.TestCase):
    def test_cut_and_changed_fixtures_end_in_output_or_a_message(self):
        trials = list(damage.trials(range(300), self.folder()))
        self.assertEqual([trial for trial in trials if trial.fault], [])
        statuses = Counter(trial.status for trial in trials)
        self.assertGreater(min(statuses[0], statuses[2]), 50)


@support.extended
class OpenCsd(support.TestCase):
    def test_random_packets_kill_nothing_and_every_byte_is_accounted_for(self):
        for kind in opencsd.KINDS:
            for seed in (0, 1, 2, 4, 108, 114):
                with self.subTest(kind, seed=seed):
                    opencsd.run(kind, seed)


@support.extended
class Fuzzers(support.TestCase):
    release_only = True

    def test_each_target_passes_its_seeds_and_a_few_mutations(self):
        support.run(["make", f"-j{os.cpu_count()}", "fuzzers"], cwd=support.ROOT, timeout=1200)
        for name in targets.TARGETS:
            with self.subTest(name), tempfile.TemporaryFile("w+", errors="replace") as log:
                status = targets.run(name, ["-seed=1", "-runs=1000"], output=log)
                log.seek(0)
                said = log.read()
                self.assertEqual(status, 0, said[-6000:])
                self.assertRegex(said[-2000:], r"Done 1\d{3} runs")


if __name__ == "__main__":
    unittest.main()
