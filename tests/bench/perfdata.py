"""Just enough of perf.data to resize a recording, and to tell bare OpenCSD what is in one."""
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

MMAP2, AUX, HEADER_ATTR, FINISHED_ROUND, AUXTRACE_INFO, AUXTRACE = 10, 11, 64, 68, 70, 71
FEATURE_AUXTRACE = 18
AUXTRACE_SIZE = 48
RING_OFFSET_AT = {AUX: 8, AUXTRACE: 16}


class Record(NamedTuple):
    kind: int
    offset: int
    data: bytes  # with its header, and for AUXTRACE with the trace

    def words(self, layout: str, at: int = 8) -> tuple[int, ...]:
        return struct.unpack_from("<" + layout, self.data, at)


class PerfData:
    def __init__(self, path: Path) -> None:
        self.contents = path.read_bytes()
        self.attr_size, self.attrs_at, self.attrs_size, self.data_at, self.data_size = (
            struct.unpack_from("<5Q", self.contents, 16))

    def records(self) -> Iterator[Record]:
        at = self.data_at
        while at < self.data_at + self.data_size:
            kind, _, size = struct.unpack_from("<IHH", self.contents, at)
            if kind == AUXTRACE:
                size += struct.unpack_from("<Q", self.contents, at + 8)[0]
            yield Record(kind, at, self.contents[at:at + size])
            at += size

    def section(self, described_at: int) -> bytes:
        offset, size = struct.unpack_from("<QQ", self.contents, described_at)
        return self.contents[offset:offset + size]

    def features(self) -> dict[int, bytes]:
        bits = int.from_bytes(self.contents[72:104], "little")
        table = self.data_at + self.data_size
        present = [bit for bit in range(256) if bits >> bit & 1]
        return {bit: self.section(table + 16 * n) for n, bit in enumerate(present)}

    def trace_size(self) -> int:
        return sum(record.words("Q")[0] for record in self.records() if record.kind == AUXTRACE)

    def repeated(self, times: int) -> Iterator[tuple[int, bytes]]:
        """The records of a per-thread recording, as if its trace had run that many times."""
        records = list(self.records())
        end = 1 + max(n for n, record in enumerate(records) if record.kind == AUXTRACE)
        first_run, rest = records[:end], records[end:]
        ring_size = self.trace_size()
        yield from ((record.kind, record.data) for record in first_run)
        for run in range(1, times):
            yield FINISHED_ROUND, struct.pack("<IHH", FINISHED_ROUND, 0, 8)
            for record in first_run:
                if at := RING_OFFSET_AT.get(record.kind):
                    offset = struct.pack("<Q", record.words("Q", at)[0] + run * ring_size)
                    yield record.kind, record.data[:at] + offset + record.data[at + 8:]
        yield from ((record.kind, record.data) for record in rest)

    def shortened(self, size: int) -> Iterator[tuple[int, bytes]]:
        """The records of a recording with one AUX span, as if that had only so many bytes."""
        packed = struct.pack("<Q", size)
        for kind, _, data in self.records():
            if kind == AUX:
                data = data[:16] + packed + data[24:]
            elif kind == AUXTRACE:
                data = data[:8] + packed + data[16:AUXTRACE_SIZE + size]
            yield kind, data

    def write_repeated(self, times: int, path: Path) -> None:
        self.write(self.repeated(times), path)

    def write(self, records: Iterator[tuple[int, bytes]], path: Path) -> None:
        with path.open("wb") as out:
            out.write(self.contents[:self.data_at])
            index = []
            for kind, data in records:
                if kind == AUXTRACE:
                    index += [out.tell(), AUXTRACE_SIZE]
                out.write(data)
            data_end = out.tell()
            features = self.features()
            if FEATURE_AUXTRACE in features:
                features[FEATURE_AUXTRACE] = struct.pack(
                    f"<{len(index) + 1}Q", len(index) // 2, *index)
            at = data_end + 16 * len(features)
            for feature in features.values():
                out.write(struct.pack("<QQ", at, len(feature)))
                at += len(feature)
            out.writelines(features.values())
            out.seek(48)
            out.write(struct.pack("<Q", data_end - self.data_at))

    def write_repeated_pipe(self, times: int, path: Path) -> None:
        with path.open("wb") as out:
            out.write(struct.pack("<8sQ", b"PERFILE2", 16))
            for at in range(self.attrs_at, self.attrs_at + self.attrs_size, self.attr_size):
                ids_at = at + self.attr_size - 16
                body = self.contents[at:ids_at] + self.section(ids_at)
                out.write(struct.pack("<IHH", HEADER_ATTR, 0, 8 + len(body)) + body)
            out.writelines(data for _, data in self.repeated(times))

    def plan(self, symfs: Path) -> str:
        """For bare_opencsd.c. It suits formatted ETMv4 with metadata 1 and unchanging code."""
        lines: list[str] = []
        for record in self.records():
            if record.kind == AUXTRACE_INFO:
                lines += unit_lines(record)
            elif record.kind == MMAP2:
                pid, _, address, size, offset = record.words("IIQQQ")
                path = symfs / record.data[72:].split(b"\0")[0].decode().lstrip("/")
                if path.is_file():
                    lines.append(f"map {pid:x} {address:x} {size:x} {offset:x} {path}")
        for record in self.records():
            if record.kind == AUXTRACE:
                size, _, _, _, tid = record.words("QQQII")
                lines.append(f"trace {tid:x} {record.offset + AUXTRACE_SIZE:x} {size:x}")
        return "\n".join(lines) + "\n"


def unit_lines(info: Record) -> Iterator[str]:
    at = 40
    for _ in range(info.words("I", 24)[0]):
        _, _, parameters, configr, trace_id, *idrs = info.words("9Q", at)
        yield "unit " + " ".join(f"{word:x}" for word in (trace_id & 0x7f, configr, *idrs))
        at += 8 * (3 + parameters)
