"""Every command words a cause of loss, and its remedy, in the same way."""
import json

import test_recovery
from support import etmdecode, inputs
from test_snapshots import SnapshotCase


class SameWords(SnapshotCase):
    def assert_same_words(self, name, *arguments):
        """Gives the cause, once script, info and the summary are seen to agree."""
        buckets = json.loads(etmdecode("info", "--json", *arguments).stdout)["buckets"]
        loss, = [bucket for bucket in buckets if bucket["name"] == name]
        errors = etmdecode("script", "--itrace=e", *arguments)
        objects = etmdecode("script", "--itrace=e", "--json", *arguments).stdout.splitlines()
        self.assertIn(f": {loss['cause']}\n", errors.stdout)
        self.assertIn((name, loss["cause"]),
                      [(error["cause"], error["message"]) for error in map(json.loads, objects)])
        sentence = loss["problem"] or f"{loss['cause']}: {loss['remedy']}"
        self.assertIn(sentence, errors.stderr)
        self.assertIn(sentence, etmdecode("info", *arguments).stdout)
        return loss["cause"]

    def test_in_a_perf_recording(self):
        for name, packets in (("overflow", "overflow"), ("malformed", "raw 84 f7 f7"),
                              ("no_mapping", "address 0x900000; atoms E"),
                              ("binary_not_found", "address gone; atoms E"),
                              ("build_id_mismatch", "address stale; atoms E")):
            with self.subTest(name):
                fixture = self.fixture(
                    f"{test_recovery.CODE}trace 100\n    start main; atoms E; {packets}\n")
                self.assert_same_words(name, *inputs(fixture))

    def test_in_a_snapshot_which_has_words_of_its_own(self):
        self.assertEqual(self.assert_same_words("no_mapping", self.snapshot(dumps=[]).folder),
                         "no dump holds the code")
