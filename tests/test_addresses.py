"""script --itrace=e shows the addresses that the trace gives where it can show no instruction."""
import json

import support
import firmware
from support import etmdecode, inputs

from fixtures import aarch32

JIT = """
    recording per-cpu {options}
    code /bin/app
        main:   blr x1
        .Lback: nop
                svc #0
    file /tmp/perf-100.map
        7f00001000 100 Hot::loop
        7f00002000 100 Hot::callee
    process 100 /bin/app
    mmap2 100 //anon at=0x7f00001000 size=0x3000
    trace 100
        {packets}
    """
KERNEL = """
    recording per-cpu kernel
    code /vmlinux at=0xffff800008010000
        _text:  nop
        vector: eret
        work:   nop
        .Lhere: b work
    mmap-kernel /vmlinux
    comm 100 app
    trace 100
        start work el=1; exception irq .Lhere; {packets}
    """
THROUGH_JIT = ("start main; atoms E; address 0x7f00001000; atoms ENE; address 0x7f00002000;"
               "atoms E; address 0x7f00003000; atoms E; address 0x7f00001040; atoms EE;"
               "address .Lback; exception call .Lback+8")
IN_JIT = [("no_code", 0x7f00001000, "Hot::loop"), ("no_code", 0x7f00002000, "Hot::callee"),
          ("no_code", 0x7f00003000, None), ("no_code", 0x7f00001040, "Hot::loop")]


def addresses(*arguments):
    printed = etmdecode(*arguments, "--itrace=be", "--json").stdout
    return [(each["cause"], int(each["ip"], 16), each["sym"])
            for each in map(json.loads, printed.splitlines()) if each["type"] == "address"]


class Addresses(support.TestCase):
    def jit(self, packets, options=""):
        return self.fixture(JIT.format(packets=packets, options=options))

    def check(self, fixture, expected):
        for engine in (*support.ENGINES, "verify"):
            with self.subTest(engine):
                self.assertEqual(addresses(*inputs(fixture), "--engine", engine), expected)

    def test_each_address_in_jit_code_is_named_from_the_perf_map(self):
        for options in ("", "ete", "return-stack timestamps"):
            self.check(self.jit(THROUGH_JIT, options), IN_JIT)

    def test_so_is_where_an_interrupt_came_and_where_tracing_went_on(self):
        self.check(self.jit("start main; atoms E; address 0x7f00001000; atoms E;"
                            "exception irq 0x7f00002010; resume 0x7f00002010; atoms E"),
                   [IN_JIT[0], *[("no_code", 0x7f00002010, "Hot::callee")] * 2])

    def test_none_is_lost_or_repeated_where_the_trace_is_cut_into_slices(self):
        turn = "address 0x7f00001000; atoms EN; address 0x7f00002000; atoms E; "
        self.check(self.jit("start main; atoms E; " + turn * 4000), IN_JIT[:2] * 4000)

    def test_the_line(self):
        printed = support.script(self.jit(THROUGH_JIT), "--itrace=e")
        self.assertRegex(printed[-1], r"^instruction trace address time \S+ cpu 0 pid 100 tid 100 "
                         r"ip 0x7f00001040 Hot::loop\+0x40 \(/tmp/perf-100.map\): there is no copy")

    def test_samples_and_the_account_of_loss_stay_as_they_are(self):
        arguments = [*inputs(self.jit(f"{THROUGH_JIT}; {THROUGH_JIT}")), "-F", "+flags,+brstack"]
        plain, more = (etmdecode(*arguments, "--itrace=i1ilg" + letter) for letter in ("", "e"))
        self.assertEqual([line for line in support.lines(more.stdout)
                          if not line.startswith("instruction trace")], support.lines(plain.stdout))
        self.assertEqual(more.stderr, plain.stderr)

    def test_the_vector_of_an_exception_into_code_that_is_not_traced(self):
        for rest in ("", "; resume .Lhere el=1; atoms E", "; atoms EE; address .Lhere; atoms E"):
            with self.subTest(rest):
                self.check(self.fixture(KERNEL.format(packets="address 0x801c1480" + rest)),
                           [("exception_target", 0x801c1480, None)])

    def test_a_vector_that_is_filtered_out_has_its_name(self):
        self.check(self.fixture(KERNEL.format(packets="address vector; resume work el=1; atoms E")),
                   [("exception_target", 0xffff800008010004, "vector")])

    def test_a_handler_that_is_shown_or_that_has_no_address_gives_no_line(self):
        for packets in ("address vector; atoms E; address .Lhere", "resume .Lhere el=1"):
            self.check(self.fixture(KERNEL.format(packets=packets + "; atoms E")), [])

    @support.needs(aarch32.CROSS + "as")
    def test_firmware_in_each_protocol(self):
        binary = firmware.assemble(main="isb; blx r0; b main")
        main, vector, rom = firmware.ADDRESS, 0xffff0018, 0x100000
        for model in firmware.MODELS:
            tracer = firmware.Tracer(model, main).block(1).interrupt(main + 4, vector)
            tracer.restart(main + 4).indirect(1, rom).block(2).indirect(1, rom + 0x40).block(1)
            tracer.indirect(1, main + 8).block(1)
            with self.subTest(model):
                self.assertEqual(addresses(tracer.snapshot(self.folder()), "--image", binary.path),
                                 [("exception_target", vector, None),
                                  ("no_code", rom + 0x40, None)])
