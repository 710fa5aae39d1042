"""tools/check_layers, on small trees of two layers."""
import sys
import unittest

import support


def function(name, body=""):
    return f"void {name}(void)\n{{\n\t{body};\n}}\n"


class Layers(support.TestCase):
    release_only = True

    def faults(self, files):
        tree = self.folder()
        for name, text in files.items():
            (tree / name).parent.mkdir(exist_ok=True)
            (tree / name).write_text(text)
        done = support.run([sys.executable, support.ROOT / "tools/check_layers", "top", "low"],
                           cwd=tree, status=None)
        self.assertEqual(done.returncode, bool(done.stderr))
        return done.stderr

    def test_a_helper_may_use_the_types_of_its_caller(self):
        self.assertEqual(self.faults({
            "top/a.c": '#include "low/c.h"\n#include "top/b.h"\n' + function("a_run", "b_run()"),
            "top/b.c": '#include "top/a.h"\n' + function("b_run", "hooks->a_run() /* a_run() */")
        }), "")

    def test_an_include_may_not_run_upwards(self):
        for spelling in "top/a.h", "../top/a.h":
            self.assertIn("low/c.c includes top/a.h",
                          self.faults({"top/a.h": "", "low/c.c": f'#include "{spelling}"\n'}))

    def test_headers_may_not_include_each_other(self):
        self.assertIn("circle of includes", self.faults({"low/a.h": '#include "low/b.h"\n',
                                                         "low/b.h": '#include "a.h"\n'}))

    def test_modules_may_not_call_each_other(self):
        self.assertRegex(self.faults({"low/a.c": function("a_run", "b_run()"),
                                      "low/b.c": function("b_run", "start(c_run)"),
                                      "low/c.c": function("c_run", "a_run()")}),
                         r"circle of calls: (low/\w -> ){3}low/\w\n$")


if __name__ == "__main__":
    unittest.main()
