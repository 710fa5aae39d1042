"""Each folder of ../shared/cases is a small input, with a script that says what is right."""
import unittest

import support

CASES = sorted(support.SHARED.glob("cases/*/run.sh"))


@support.needs_shared
class Cases(unittest.TestCase):
    release_only = True  # the scripts take one word for the program, and limit its time

    def assert_holds(self, script):
        done = support.run([script, *support.ETMDECODE], status=None)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_there_are_some(self):
        self.assertTrue(CASES)


for each in CASES:
    setattr(Cases, "test_" + each.parent.name.replace("-", "_"),
            lambda self, script=each: self.assert_holds(script))

if __name__ == "__main__":
    unittest.main()
