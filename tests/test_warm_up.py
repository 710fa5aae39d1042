"""While a kernel's symbols load, spare threads decode ahead, as far as the time allows."""
import unittest

import support
from fixtures.board import check


@support.needs_shared
class WarmUp(support.TestCase):
    def test_it_changes_neither_the_output_nor_the_notes(self):
        """With one thread, none is spare."""
        inputs = check.Recording.load(support.shared_board("6.12") / "kernel-kcore").inputs()
        for words in "report --json", "calls --last 5", "script --itrace=b":
            with self.subTest(words):
                one, many = (support.etmdecode(*words.split(), *inputs, jobs)
                             for jobs in ("-j1", "-j4"))
                self.assertTrue(one.stdout == many.stdout and one.stdout)
                self.assertEqual(one.stderr, many.stderr)


if __name__ == "__main__":
    unittest.main()
