"""Each piece of trace is decoded against the code that was live when it ran."""
import unittest
from textwrap import dedent

import support

TIMELESS = ""
KERNEL_TIME = "recording per-cpu kernel-clock"
FOREIGN_CLOCK = "recording per-cpu timestamps"

SHELL_AND_TOP = """
code /bin/shell
    shell:  mov x8, #221
            svc #0
    .Lnever: ret
code /bin/top
    top:    cbz x0, .Lwork
            nop
    .Lwork: bl draw
    .Ldone: svc #0
    draw:   ret
"""

HOST = """
code /bin/host
    load:   mov x8, #222
            svc #0
    call:   blr x1
    .Lback: mov x8, #64
            svc #0
    again:  b load
"""
RED_AND_BLUE = """
code /lib/red.so at=0x501000 shared
    red_init: ret
    red:    cbz x0, .Lend
    .Lend:  ret
code /lib/blue.so at=0x501000 shared
    blue_init: ret
    blue:   ret
"""


def functions(fixture, *arguments):
    """Each stay in a function, as `name symbol (binary)`."""
    stays = []
    for line in support.script(fixture, "--itrace=i1i", "-F", "comm,ip,sym,dso", *arguments):
        comm, _, rest = line.split(" ", 2)
        if stays[-1:] != [f"{comm} {rest}"]:
            stays.append(f"{comm} {rest}")
    return stays


class LiveCode(support.TestCase):
    def page(self, *parts):
        return self.fixture("\n".join(dedent(part) for part in parts))

    def assert_functions(self, fixture, expected, *arguments):
        for engine in support.ENGINES:
            with self.subTest(engine=engine):
                self.assertEqual(
                    functions(fixture, "--strict", f"--engine={engine}", *arguments), expected)


class Processes(LiveCode):
    TOP = ["top top (/bin/top)", "top draw (/bin/top)", "top top (/bin/top)"]

    def test_trace_ahead_of_its_records(self):
        fixture = self.page(SHELL_AND_TOP, """
            trace 100
                start 0x401000; atoms EEE; address 0x40100c; exception call 0x401010
            process 100 /bin/top
            """)
        self.assert_functions(fixture, self.TOP)

    def test_exec_within_one_fragment(self):
        for recording in TIMELESS, KERNEL_TIME, FOREIGN_CLOCK:
            fixture = self.page(recording, SHELL_AND_TOP, """
                process 100 /bin/shell
                itrace-start 100
                comm 100 top exec time=1000020000
                mmap2 100 /bin/top
                trace 100 no-start time=1000040000
                    start shell; timestamp 1000010000; exception call shell+8
                    resume top; timestamp 1000030000; atoms EEE; address .Ldone
                    exception call draw
                """)
            with self.subTest(recording):
                self.assert_functions(fixture, ["shell shell (/bin/shell)", *self.TOP])

    def test_child_runs_its_parents_code_until_exec(self):
        fixture = self.page(FOREIGN_CLOCK, SHELL_AND_TOP, """
            process 100 /bin/shell
            fork 100 101
            itrace-start 101
            process 101 /bin/top
            trace 101 no-start
                start shell; timestamp 10; exception call shell+8
                resume top; timestamp 20; atoms EEE; address .Ldone; exception call draw
            trace 100
                start shell; timestamp 30; exception call shell+8
            """)
        shell = "shell shell (/bin/shell)"
        self.assert_functions(fixture, [shell, *self.TOP, shell])

    def test_return_with_no_call_before_it_rules_a_version_out(self):
        fixture = self.page("recording system-wide timestamps return-stack", """
            code /bin/old
                old:  ret
            code /bin/new
                new:  b .Lend
                .Lend: b done
                done: svc #0
            process 100 /bin/old
            itrace-start 100
            process 100 /bin/new
            trace 100 no-start
                start new; timestamp 10; atoms EE; exception irq done
            """)
        self.assert_functions(fixture, ["new new (/bin/new)"])

    def test_switch_records_bound_a_thread_when_the_clock_is_foreign(self):
        fixture = self.page("recording system-wide cpus=2 timestamps switches", """
            code /bin/old
                old: nop
            code /bin/new
                new: nop
            process 100 /bin/old cpu=1
            switch-in 7
            itrace-start 7
            process 100 /bin/new cpu=1
            switch-in 100 7
            trace 100 no-start
                start new; timestamp 10; exception irq new+4
            """)
        self.assert_functions(fixture, ["new new (/bin/new)"])


class Plugins(LiveCode):
    HOST = "host {} (/bin/host)".format

    def test_plugin_loaded_late(self):
        fixture = self.page(HOST, RED_AND_BLUE, """
            process 100 /bin/host
            itrace-start 100
            mmap2 100 /lib/blue.so
            trace 100 no-start
                start load; exception call call
                resume call; atoms E; address blue; atoms E; address .Lback; exception call again
            """)
        self.assert_functions(fixture, [self.HOST("load"), self.HOST("call"),
                                        "host blue (/lib/blue.so)", self.HOST("call")])

    def replaced(self, recording, packets):
        return self.page(recording, HOST, RED_AND_BLUE, f"""
            process 100 /bin/host
            mmap2 100 /lib/red.so
            itrace-start 100
            mmap2 100 /lib/blue.so time=1000020000
            trace 100 no-start time=1000040000
                {packets}
            """)

    def plugin_functions(self, fixture, *arguments):
        return [stay for stay in functions(fixture, *arguments) if "/lib/" in stay]

    def test_code_that_both_plugins_have_goes_by_the_mmap_call(self):
        call = "resume call; atoms E; address {}; atoms {}; address .Lback; exception call again;"
        packets = ("sync; timestamp 1000010000;" + call.format("red", "NE")
                   + call.format("red_init", "E")
                   + "resume again; atoms E; exception call call; timestamp 1000030000;"
                   + call.format("blue_init", "E") + call.format("blue", "E"))
        for recording in TIMELESS, KERNEL_TIME, FOREIGN_CLOCK:
            for engine in support.ENGINES:
                with self.subTest(recording, engine=engine):
                    self.assertEqual(
                        self.plugin_functions(self.replaced(recording, packets), "--strict",
                                              f"--engine={engine}"),
                        ["host red (/lib/red.so)", "host red_init (/lib/red.so)",
                         "host blue_init (/lib/blue.so)", "host blue (/lib/blue.so)"])

    def test_trace_that_fits_both_is_reported_and_not_printed(self):
        fixture = self.replaced(TIMELESS, "start call; atoms E; address red_init; atoms E; "
                                          "address .Lback; exception call again")
        for engine in support.ENGINES:
            self.assertEqual(self.plugin_functions(fixture, f"--engine={engine}"), [])
            done = support.etmdecode(*support.inputs(fixture), "--strict", f"--engine={engine}",
                                     status=1)
            self.assertIn("several versions", done.stderr)

    def test_plugin_that_may_have_been_between_two_loads_of_another(self):
        fixture = self.page(HOST, RED_AND_BLUE, """
            process 100 /bin/host
            mmap2 100 /lib/red.so
            itrace-start 100
            mmap2 100 /lib/blue.so
            mmap2 100 /lib/red.so
            trace 100 no-start
                start call; atoms E; address red_init; atoms E; address .Lback; exception call again
            """)
        self.assertEqual(self.plugin_functions(fixture), [])
        self.assertIn("several versions", support.etmdecode(*support.inputs(fixture)).stderr)

    def test_plugins_that_take_turns_stay_apart_over_many_loads(self):
        load = "resume load; exception call call;" * 3  # as dlopen, which maps more than code
        call = "resume call; atoms E; address 0x501004; atoms {}; address again; atoms E;"
        fixture = self.page(HOST, RED_AND_BLUE, "process 100 /bin/host\nitrace-start 100",
                            "mmap2 100 /lib/red.so\nmmap2 100 /lib/blue.so\n" * 600,
                            "trace 100 no-start\n  sync;"
                            + (load + call.format("NE") + load + call.format("E")) * 600)
        self.assertEqual(self.plugin_functions(fixture, "--strict"),
                         ["host red (/lib/red.so)", "host blue (/lib/blue.so)"] * 600)

    def test_mmap_call_on_one_cpu_places_the_change_for_the_others(self):
        call = "resume call; timestamp {}; atoms E; address red_init; " \
            "atoms E; exception irq call at-target;"
        fixture = self.page("recording system-wide cpus=2 timestamps", HOST, RED_AND_BLUE, f"""
            process 100 /bin/host
            mmap2 100 /lib/red.so
            itrace-start 100
            itrace-start 100 cpu=1
            mmap2 100 /lib/blue.so cpu=1
            trace 100 no-start
                sync; {call.format(10)} {call.format(30)}
            trace 100 cpu=1 no-start
                start load; timestamp 20; exception call call
            """)
        self.assertEqual(self.plugin_functions(fixture, "--strict"),
                         ["host red_init (/lib/red.so)", "host blue_init (/lib/blue.so)"])

    def test_mmap_call_says_nothing_of_a_change_made_on_another_cpu(self):
        fixture = self.page("recording system-wide cpus=2 timestamps", HOST, RED_AND_BLUE, """
            process 100 /bin/host
            mmap2 100 /lib/red.so
            itrace-start 100
            mmap2 100 /lib/blue.so cpu=1
            trace 100 no-start
                start call; timestamp 10; atoms E; address blue_init; atoms E; address load
                exception call call
            """)
        self.assertEqual(self.plugin_functions(fixture), [])
        self.assertIn("several versions", support.etmdecode(*support.inputs(fixture)).stderr)

    def test_another_thread_replaces_the_plugin_in_mid_run(self):
        fixture = self.page(KERNEL_TIME, HOST, RED_AND_BLUE, """
            process 100 /bin/host
            fork 100 100/101
            mmap2 100 /lib/red.so
            itrace-start 100
            mmap2 100/101 /lib/blue.so time=1000020000
            trace 100 no-start time=1000040000
                start call; timestamp 1000010000; atoms E; address red_init; atoms E
                timestamp 1000011000; address call; atoms E; timestamp 1000030000
                address blue_init; atoms E; address .Lback; exception call again
            """)
        self.assertEqual(self.plugin_functions(fixture, "--strict"),
                         ["host red_init (/lib/red.so)", "host blue_init (/lib/blue.so)"])

    def test_another_threads_ring_says_little_of_the_order_without_times(self):
        call = "atoms E; address {}; atoms {}; address call;"
        fixture = self.page(HOST, RED_AND_BLUE, f"""
            process 100 /bin/host
            fork 100 100/101
            mmap2 100 /lib/red.so
            trace 100
                start load; exception call call
            round
            trace 100/101
                start call; {call.format("red", "NE")} {call.format("blue", "E")}
            mmap2 100 /lib/blue.so
            round
            """)
        self.assertEqual(self.plugin_functions(fixture, "--strict"),
                         ["host red (/lib/red.so)", "host blue (/lib/blue.so)"])


class Jit(LiveCode):
    CODE = HOST + """
code first at=0x700000
    first:  cbz x0, .Lout
    .Lout:  ret
code second at=0x700000
    second: ret
"""
    CALL = "atoms E; address {}; atoms {}; address call;"

    def jitted(self, recording, *arguments):
        packets = (self.CALL.format("0x700000", "NE") + "timestamp 1000011000; exception irq call;"
                   "resume call; timestamp 1000021000;" + self.CALL.format("0x700000", "E")
                   + "timestamp 1000022000; exception irq call; resume call; timestamp 1000031000;"
                   + self.CALL.format("0x708000", "E"))
        fixture = self.page(recording, self.CODE, f"""
            jitdump /tmp/jit-100.dump 100
                load first time=1000009000
                load second time=1000020000
                move second 0x708000 time=1000030000
            process 100 /bin/host
            mmap2 100 /tmp/jit-100.dump at=0x600000 size=0x1000
            mmap2 100 //anon at=0x700000 size=0x10000
            trace 100 since=1000008000 time=1000040000
                start call; timestamp 1000010000; {packets}
            """)
        lines = support.script(fixture, "--itrace=i1i", "-F", "ip,sym", "--strict", *arguments)
        return [line for line in lines if line.startswith("70")]

    def test_code_that_is_replaced_and_moves(self):
        for recording in "recording per-cpu kernel-clock monotonic", TIMELESS:
            for engine in support.ENGINES:
                with self.subTest(recording, engine=engine):
                    self.assertEqual(self.jitted(recording, f"--engine={engine}"),
                                     ["700000 first", "700004 first", "700000 second",
                                      "708000 second"])

    def test_perf_map_names_code_that_no_file_holds(self):
        fixture = self.page("recording per-cpu samples", HOST, """
            file /tmp/perf-100.map
                700000 20 hot_loop
            process 100 /bin/host
            mmap2 100 //anon at=0x700000 size=0x10000
            sample 100 0x700008
            trace 100
                start call; atoms E; address 0x700000; atoms E; address .Lback; exception call again
            """)
        done = support.etmdecode(*support.inputs(fixture), "-F", "event,ip,sym")
        self.assertIn("700008 hot_loop", done.stdout)
        self.assertIn("perf-100.map", done.stderr)


class Kernel(LiveCode):
    CODE = """
code /bin/app
    main:   svc #0
    after:  svc #0
code /boot/vmlinux at=0xffff800008000000
    _text:  nop
    entry:  nop
    .Lkey:  nop
    .Lslow: blr x1
    .Lfast: eret
    .Lfar:  eret
process 100 /bin/app
mmap-kernel /boot/vmlinux at=0xffff8000aa000000
"""
    ENTER = "exception call after; address-context entry el=1;"
    LEAVE = "atoms E; exception-return; address-context after el=0;"

    def kernel(self, fixture, *arguments):
        return [*arguments, "--vmlinux", fixture.sysroot / "boot/vmlinux"]

    def test_module_and_kaslr(self):
        fixture = self.page("recording kernel", self.CODE, f"""
            code /lib/modules/probe.ko at=0xffff800001000000 module
                probe: ret
            mmap -1/0 /lib/modules/probe.ko
            trace 100
                start main; {self.ENTER} atoms E; address probe; atoms E; address .Lfast
                {self.LEAVE} exception call after+4
            """)
        self.assert_functions(fixture, [
            "app main (/bin/app)", "app entry ([kernel.kallsyms])",
            "app probe ([probe])", "app entry ([kernel.kallsyms])",
            "app after (/bin/app)"], *self.kernel(fixture))

    def test_system_call_and_its_return_are_flagged(self):
        fixture = self.page("recording kernel", self.CODE, f"""
            trace 100
                start main; {self.ENTER} atoms E; address .Lfast; {self.LEAVE}
                exception irq after+4
            """)
        flags = [line.rsplit(" ", 3)[0] for line in
                 support.script(fixture, "-F", "ip,addr,flags", *self.kernel(fixture))]
        self.assertEqual(flags, ["tr strt", "syscall", "call", "sysret"])

    def test_text_poke_turns_a_nop_into_a_branch(self):
        for recording in "recording kernel per-cpu kernel-clock", "recording kernel":
            fixture = self.page(recording, self.CODE, f"""
                itrace-start 100
                text-poke .Lkey old=nop new="b .+8" time=1000020000
                trace 100 no-start time=1000040000
                    start entry el=1; timestamp 1000010000; atoms E; address .Lfar
                    {self.LEAVE} timestamp 1000011000; exception irq after
                    resume entry el=1; timestamp 1000030000; atoms E; {self.LEAVE}
                """)
            for engine in support.ENGINES:
                with self.subTest(recording, engine=engine):
                    self.assertEqual(
                        support.executed(fixture, *self.kernel(fixture, f"--engine={engine}")),
                        ["entry+0x0", "entry+0x4", "entry+0x8", "entry+0x10",
                         "entry+0x0", "entry+0x4", "entry+0xc"])

    def test_kcore_directory_holds_the_kernel_and_its_generated_code(self):
        fixture = self.page("""
            recording kernel directory
            code kernel at=0xffff800008000000
                _text:  blr x1
                .Lback: eret
                spare:  nop
                bpf_prog_filter: ret
            kcore kernel
            mmap-kernel kernel
            ksymbol bpf_prog_filter bpf_prog_filter 4
            comm 100 app
            trace 100
                start _text el=1; atoms E; address bpf_prog_filter; atoms E
                address .Lback; atoms E
            """)
        self.assertEqual(support.executed(fixture, "--strict"),
                         ["_text+0x0", "bpf_prog_filter+0x0", "_text+0x4"])

    def test_vdso_comes_from_the_build_id_cache(self):
        fixture = self.page("""
            code /vdso.so at=0x801000 shared
                __kernel_clock_gettime: ret
            comm 100 app
            mmap2 100 /vdso.so name=[vdso] with-build-id
            trace 100
                start __kernel_clock_gettime; atoms E
            """)
        notes = support.run(["readelf", "-n", fixture.sysroot / "vdso.so"]).stdout
        build_id = notes.split("Build ID: ")[1].split()[0]
        cache = self.folder()
        entry = cache / ".build-id" / build_id[:2] / build_id[2:]
        entry.mkdir(parents=True)
        (fixture.sysroot / "vdso.so").rename(entry / "vdso")
        self.assert_functions(fixture, ["app __kernel_clock_gettime ([vdso])"],
                              "--buildid-dir", cache)


if __name__ == "__main__":
    unittest.main()
