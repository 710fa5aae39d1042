"""What the tests of report, export and merge share: a program, and counts from what it executed."""
import re
import shutil
from collections import Counter, defaultdict

import support
from fixtures import toolchain

COLLATZ = support.ROOT / "fixtures/programs/collatz.c"
TAKEN = {"call", "indirect-call", "return", "jump", "indirect-jump"}


def collatz_walks(limit):
    """For each number up to the limit, the values at which the program's loop takes a step."""
    for n in range(1, limit + 1):
        walk = []
        while n != 1:
            walk.append(n)
            n = 3 * n + 1 if n % 2 else n // 2
        yield walk


def collatz_steps(limit):
    return sum(map(len, collatz_walks(limit)))


def build_collatz(folder, *options, compiler=(toolchain.CROSS + "gcc",)):
    """Compiles `app` beside its source, `app.c`."""
    shutil.copy(COLLATZ, folder / "app.c")
    support.run([*compiler, *options, "app.c", "-o", "app"], cwd=folder)
    return folder / "app"


def export(format_name, recording, *arguments, **options):
    return support.etmdecode("export", f"--format={format_name}", *support.inputs(recording),
                             *arguments, **options)


def rows_by_thread(recording):
    threads = defaultdict(list)
    for row in recording.rows():
        threads[row.tid].append(row)
    return threads.values()


def executed(recording):
    """How often each (binary, ELF address) ran."""
    return Counter((row.binary, row.link_address + 4 * n)
                   for row in recording.rows() for n in range(row.instructions))


def taken_branches(recording):
    """How often each (binary, from, to) was taken; `to` is 0 in another binary."""
    return Counter((row.binary, row.link_address + 4 * (row.instructions - 1),
                    after.link_address if after.binary == row.binary else 0)
                   for rows in rows_by_thread(recording)
                   for row, after in zip(rows, rows[1:]) if row.end in TAKEN)


def parse_autofdo(text, as_written=False):
    """Gives ranges and branches, each a Counter by (binary, from, to), at ELF addresses."""
    found = {"-": Counter(), "->": Counter()}
    for section in text.split("\n\n")[:-1]:
        binary = section.splitlines()[-1].removeprefix("// ")
        segment = re.search(r"^// segment: offset (\w+) address (\w+)", section, re.M)
        shift = int(segment[2], 16) - int(segment[1], 16) if segment and not as_written else 0
        for first, mark, last, count in re.findall(r"^(\w+)(->?)(\w+):(\d+)$", section, re.M):
            ends = (int(end, 16) and int(end, 16) + shift for end in (first, last))
            found[mark][binary, *ends] += int(count)
    return found["-"], found["->"]


def offset_less_address(program, function):
    """By binutils."""
    listing = support.run([toolchain.CROSS + "objdump", "-F", f"--disassemble={function}", program])
    found = re.search(rf"(\w+) <{function}> \(File Offset: (\w+)\):", listing.stdout)
    return int(found[2], 16) - int(found[1], 16)


def instructions_of(ranges):
    counts = Counter()
    for (binary, first, last), count in ranges.items():
        for address in range(first, last + 4, 4):
            counts[binary, address] += count
    return counts


def source_lines(program, addresses):
    """The (base name, line) that binutils gives to each address, or None."""
    addresses = list(addresses)
    printed = support.run([toolchain.CROSS + "addr2line", "-s", "-e", program],
                          input="".join(f"{address:x}\n" for address in addresses)).stdout
    found = (re.match(r"(.*):([1-9]\d*)", line) for line in printed.splitlines())
    return {address: line and (line[1], int(line[2])) for address, line in zip(addresses, found)}
