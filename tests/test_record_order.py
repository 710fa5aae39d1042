"""Side-band records that reach the file later, as far as the kernel and perf allow, change nothing.

The kernel keeps the order within one ring buffer. perf drains the rings, and the AUX areas, one
after another and whenever it wakes, so any interleaving of them can occur.
"""
import random
import struct
import unittest
from collections import defaultdict

import support
from fixtures.toolchain import stock_program

SEEDS = range(8)
AUXTRACE, FIRST_USER_TYPE = 71, 64


def records(data):
    offset, size = struct.unpack_from("<QQ", data, 40)
    end = offset + size
    while offset < end:
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        size += struct.unpack_from("<Q", data, offset + 8)[0] if kind == AUXTRACE else 0
        yield kind, data[offset:offset + size]
        offset += size


def ring_of(kind, record, per_cpu):
    if kind >= FIRST_USER_TYPE:
        return None
    return record[-16:-12] if per_cpu else b"the thread's"


def delayed(data, per_cpu, seed):
    """Each ring's records, in their order, at random later places. perf's own records stay."""
    chance = random.Random(seed)
    listed = list(records(data))
    latest = defaultdict(float)
    places = []
    for place, (kind, record) in enumerate(listed):
        if ring := ring_of(kind, record, per_cpu):
            stall = chance.choice([0, 0, 0, 3, 10, len(listed) / 2]) * chance.random()
            place = latest[ring] = max(latest[ring], place + stall)
        places.append(place)
    order = sorted(range(len(listed)), key=places.__getitem__)
    body = b"".join(listed[index][1] for index in order)
    offset = struct.unpack_from("<Q", data, 40)[0]
    return data[:offset] + body + data[offset + len(body):]


class RecordOrder(support.TestCase):
    def assert_unmoved(self, recording, per_cpu):
        self.assert_truth(recording)
        data, moved = recording.data.read_bytes(), self.folder() / "perf.data"
        expected = support.etmdecode(*support.inputs(recording), "-F", "+flags")
        orders = {delayed(data, per_cpu, seed): seed for seed in SEEDS}
        self.assertGreater(len(orders), 2)
        for order, seed in orders.items():
            with self.subTest(seed=seed):
                moved.write_bytes(order)
                done = support.etmdecode("-i", moved, "--symfs", recording.sysroot, "-F", "+flags")
                self.assert_same_lines(done.stdout.splitlines(), expected.stdout.splitlines())
                self.assertEqual(done.stderr, expected.stderr)

    def family(self, **settings):
        return self.record(stock_program("family.c", "-static"),
                           stock_program("signals.c", "-static"), quantum=2000, cpus=3, **settings)

    def test_fork_and_exec_in_kernel_time(self):
        self.assert_unmoved(self.family(per_cpu=True, kernel_clock=True), True)

    def test_fork_and_exec_with_a_foreign_clock_and_a_shared_sink(self):
        self.assert_unmoved(self.family(shared_sink=True, timestamps=True), True)

    def test_threads_known_from_switch_records(self):
        self.assert_unmoved(self.family(system_wide=True, kernel_clock=True, tid_in="none"), True)

    def test_exec_without_times(self):
        self.assert_unmoved(support.checked_in("exec"), False)


if __name__ == "__main__":
    unittest.main()
