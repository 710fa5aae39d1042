"""Runs unittest tests for tests/run, and reports them in the Test Anything Protocol as cmocka does.

    tap.py NAME           run a module, a class or a test
    tap.py --list NAME    list its classes, which can run side by side

A class that sets `release_only = True` is not listed under a sanitizer or qemu. $ETMDECODE_SUITE
chooses the `extended` tests, or the `quick` ones, which are all others.
"""
import os
import sys
import unittest
from pathlib import Path


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def suite_of(test):
    owners = (type(test), getattr(test, test._testMethodName))
    return "extended" if any(getattr(owner, "extended", False) for owner in owners) else "quick"


def load(name):
    loader = unittest.TestLoader()
    tests = list(flatten(loader.loadTestsFromName(name)))
    if loader.errors or not tests:
        sys.exit("\n".join(loader.errors) or f"{name} holds no tests")
    suite = os.environ.get("ETMDECODE_SUITE")
    return [test for test in tests if not suite or suite == suite_of(test)]


def list_classes(name):
    tests = load(name)
    if os.environ.get("ETMDECODE_SANITIZER"):
        tests = [test for test in tests if not getattr(test, "release_only", False)]
    names = {name if "." in name else f"{name}.{type(test).__name__}" for test in tests}
    print(*sorted(names))


class Results(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.outcomes = {}  # by test: whether it passed, and what went wrong

    def note(self, test, passed=False, fault=None):
        whole = getattr(test, "test_case", test)  # of a subtest
        was_passed, faults = self.outcomes.get(whole.id(), (False, []))
        if fault:
            faults.append(fault if whole is test else f"{test}\n{fault}")
        self.outcomes[whole.id()] = was_passed or passed, faults

    def addSuccess(self, test):
        self.note(test, passed=True)

    def addSkip(self, test, reason):
        self.note(test)

    def addError(self, test, err):
        super().addError(test, err)
        self.note(test, fault=self.errors[-1][1])

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(subtest, err)
        else:
            self.addSuccess(subtest)

    def addExpectedFailure(self, test, err):
        self.note(test)

    def addUnexpectedSuccess(self, test):
        self.note(test, fault="passed, but is marked as an expected failure")


def run(name):
    results = Results()
    unittest.TestSuite(load(name)).run(results)
    print(f"\n1..{len(results.outcomes)}")
    for number, (test, (passed, faults)) in enumerate(results.outcomes.items(), 1):
        label = test.removeprefix(f"{name}.")
        print(f"not ok {number} - {label}" if faults else
              f"ok {number} - {label}" if passed else f"ok {number} # SKIP {label}")
        for line in "\n".join(faults).splitlines():
            print(f"# {line}")


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[1]))
    (list_classes if sys.argv[1] == "--list" else run)(sys.argv[-1])
