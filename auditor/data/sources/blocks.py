"""The bytes of a text file as UTF-8, cut into blocks of whole rows."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from auditor.data.sources.files import File
from auditor.errors import AuditError

HEAD_BYTES = 2**20
# What Excel writes, best first. Other code pages cannot be told from these in a table of numbers.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
MOST_GARBLE = 0.2
LONGEST_ROW = 2**26


def undecodable(file: File) -> AuditError:
    return AuditError(
        f"The text of {file.name} cannot be decoded. If it is a text table, set `encoding` under `data`, "
        "such as cp1252, cp1251 or shift_jis, or save it as UTF-8. If not, give it the suffix of its format."
    )


def encoding_of(sample: bytes, file: File) -> str:
    from charset_normalizer import from_bytes

    found = from_bytes(sample, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    fitting = {match.encoding for match in found if match.encoding != "cp1252" or match.chaos < MOST_GARBLE}
    if not fitting:
        raise undecodable(file)
    return min(fitting, key=ENCODINGS.index)


def _fill(stream: Any, block: bytearray, filled: int) -> int:
    with memoryview(block) as view:
        while filled < len(block) and (count := stream.readinto(view[filled:])):
            filled += count
    return filled


def read_up_to(stream: Any, size: int) -> bytearray:
    block = bytearray(size)
    del block[_fill(stream, block, 0) :]
    return block


@dataclass(frozen=True)
class Text:
    file: File
    encoding: str | None  # None when the head is ASCII, which leaves the question to each block

    @classmethod
    def of(cls, file: File, encoding: str | None) -> "Text":
        if encoding is not None:
            try:
                "".encode(encoding)
            except LookupError:
                raise AuditError(
                    f"There is no `encoding` '{encoding}'. Try utf-8, utf-16 or cp1252."
                ) from None
            return cls(file, codecs.lookup(encoding).name.replace("-", "_").removesuffix("_sig"))
        with file.open() as stream:
            head = bytes(read_up_to(stream, HEAD_BYTES))
        if len(head) == HEAD_BYTES:  # end on a whole character
            head = head[: next((end for end in range(HEAD_BYTES - 4, 0, -4) if head[end] < 128), 0)]
        return cls(file, None if head.isascii() else encoding_of(head, file))

    @contextmanager
    def open(self, start: int = 0) -> Iterator[Any]:
        try:
            with self.file.open() as stream:
                if self.encoding not in (None, "utf_8"):
                    stream = pa.transcoding_input_stream(pa.input_stream(stream), self.encoding, "utf-8")
                if stream.seekable():
                    stream.seek(start)
                else:
                    while start and (skipped := len(stream.read(min(start, HEAD_BYTES)))):
                        start -= skipped
                yield stream
        except UnicodeError:
            raise undecodable(self.file) from None

    def read(self, start: int, size: int) -> bytearray:
        with self.open(start) as stream:
            return read_up_to(stream, size)

    def as_utf8(self, block: bytearray) -> bytearray:
        if self.encoding is not None or block.isascii():
            return block
        return bytearray(block.decode(encoding_of(bytes(block), self.file)), "utf-8")

    def blocks(
        self, start: int, size: int, delimiter: str | None, tail: int = 0
    ) -> Iterator[tuple[bytearray, bool]]:
        """Each block, and whether it is the last. The last has at least the file's final `tail` bytes."""
        with self.open(start) as stream:
            rest = bytearray()
            step = HEAD_BYTES  # most files are small, and a buffer costs time to clear
            while True:
                block = bytearray(len(rest) + min(step, size))
                block[: len(rest)] = rest
                filled = _fill(stream, block, len(rest))
                if filled < len(block):
                    del block[filled:]
                    yield block, True
                    return
                cut = last_row_end(block, filled - tail, delimiter) if step >= size else 0
                step, rest = size, block[cut:]
                if len(rest) > LONGEST_ROW + tail:
                    raise AuditError(
                        f"{self.file.name} has a row that never ends. Look for an unclosed quote."
                    )
                if cut:
                    del block[cut:]
                    yield block, False


def whole_rows(block: bytearray, end: int, delimiter: str) -> int:
    """Where the last whole row before `end` stops. A quote counts only at the start of a cell."""
    gap = re.escape(delimiter)
    cell = rf'(?: *+"(?:[^"]++|"")*+"|(?! *+"))[^{gap}\r\n]*+'
    found = re.compile(rf"(?:(?:{cell}{gap})*+{cell}[\r\n])*+".encode()).match(block, 0, end)
    return found.end() if found else 0


def last_row_end(block: bytearray, end: int, delimiter: str | None) -> int:
    end = max(end, 0)
    cut = (block.rfind(b"\n", 0, end) + 1) or (block.rfind(b"\r", 0, end) + 1)
    if delimiter is None or b'"' not in block or block.count(b'"', 0, cut) % 2 == 0:
        return cut
    return whole_rows(block, cut, delimiter)
