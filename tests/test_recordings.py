"""Programs that really ran, under qemu, decode to exactly what they executed."""
import unittest

import profiles
import support
from fixtures.regenerate import SCENARIOS
from fixtures.toolchain import compile_program, stock_program

PLUGINS = {
    "sum.so": "int run(int n) { int sum = 0; while (n) sum += n--; return sum; }",
    "halve.so": "static int halve(int n) { return n < 2 ? 0 : 1 + halve(n / 2); }\n"
                "int run(int n) { return halve(n) + halve(3 * n); }",
}
KERNEL_TIME = {"per_cpu": True, "cpus": 3, "kernel_clock": True}


class Recordings(support.TestCase):
    def assert_exact(self, recording):
        for engine in support.ENGINES:
            with self.subTest(engine=engine):
                self.assert_truth(recording, f"--engine={engine}", "-j3")

    def family(self, link="-static", **settings):
        return self.record(stock_program("family.c", link), stock_program("signals.c", link),
                           quantum=3000, **settings)

    def plugins(self, **settings):
        # qemu does not reuse a freed address unless the file asks for it.
        plugins = [compile_program(source, "-shared", "-Wl,-Ttext-segment=0x10000000", name=name)
                   for name, source in PLUGINS.items()]
        recording = self.record(stock_program("host.c"), *plugins, *plugins, **settings)
        self.assertEqual({(row.binary, row.address >> 12) for row in recording.rows()
                          if "run" in row.names}, {(f"/app/{name}", 0x10000) for name in PLUGINS})
        return recording

    def test_checked_in(self):
        for name in SCENARIOS:
            with self.subTest(name):
                self.assert_exact(support.checked_in(name))

    def test_signals_in_one_thread_with_the_return_stack(self):
        self.assert_exact(self.record(stock_program("signals.c"), cpus=2, return_stack=True))

    @support.extended
    def test_cxx_exception_with_broadcast_and_cycle_counts(self):
        program = stock_program("throws.cc", "-static-libstdc++", "-static-libgcc")
        self.assert_exact(self.record(program, broadcast=True, cycles=True, **KERNEL_TIME))

    @support.extended
    def test_plugins_at_one_address(self):
        self.assert_exact(self.plugins(**KERNEL_TIME))

    @support.extended
    def test_plugins_at_one_address_without_timestamps(self):
        self.assert_exact(self.plugins())

    @support.extended
    def test_a_branch_before_an_interrupt_is_counted_in_the_plugin_that_ran(self):
        recording = self.plugins(interrupt_period=3)
        for engine in support.ENGINES:
            printed = profiles.export("autofdo", recording, f"--engine={engine}").stdout
            branches, due = profiles.parse_autofdo(printed)[1], profiles.taken_branches(recording)
            self.assertEqual([edge for edge in branches | due
                              if edge[1] and branches[edge] != due[edge]], [])

    @support.extended
    def test_plugins_on_all_cpus_with_a_foreign_clock(self):
        self.assert_exact(self.plugins(system_wide=True, cpus=3, timestamps=True, quantum=300))

    def test_fork_and_exec_at_one_address(self):
        self.assert_exact(self.family("-no-pie", time_shift=21, time_mult=83886080,
                                      time_zero=5 * 10**9, samples=True, zstd=True, **KERNEL_TIME))

    def test_shared_sink_with_a_foreign_clock(self):
        self.assert_exact(self.family(shared_sink=True, cpus=4, timestamps=True))

    @support.extended
    def test_trbe_with_the_tid_in_vmid_and_ids_from_the_hardware(self):
        self.assert_exact(self.family(trbe=True, tid_in="vmid", hw_ids=True, **KERNEL_TIME))

    @support.extended
    def test_only_switch_records_name_the_thread(self):
        self.assert_exact(self.family(system_wide=True, tid_in="none", **KERNEL_TIME))

    @support.extended
    def test_overlapping_snapshots(self):
        self.assert_exact(self.family(system_wide=True, snapshot=True, ring_size=0x800,
                                      snapshot_period=15_000, sync_period=256, **KERNEL_TIME))


if __name__ == "__main__":
    unittest.main()
