"""CSV, TSV and their like. Arrow parses each block; only one that it rejects is mended first."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, zip_longest

import pyarrow as pa
from pyarrow import csv as arrow_csv

from auditor.config.schema import DataSpec
from auditor.data import limits
from auditor.data.headers import match
from auditor.data.sources.blocks import HEAD_BYTES, Text, last_row_end, undecodable, whole_rows
from auditor.data.sources.extent import Body
from auditor.data.sources.files import File
from auditor.data.sources.habits import Habits, habits_of, quotes_only_text
from auditor.data.sources.layout import BLANKS, Layout, find_layout, rows_with_ends, split_rows
from auditor.data.sources.source import Clues, Foot, Piece, Plan, Raw, RowError, Source
from auditor.data.subtotals import TOTAL_LABELS, with_total_labels
from auditor.data.table import Request
from auditor.data.totals import MOST_FOOT_ROWS, split_foot
from auditor.data.types.markers import NAMES_A_TOTAL, Listed
from auditor.errors import AuditError
from auditor.results import Assumption
from auditor.wording import counted

SAMPLE_BYTES = 2**18
LABELS = pa.dictionary(pa.int32(), pa.string())


@dataclass
class TextTable(Source):
    text: Text
    delimiter: str
    start: int
    named: int  # columns under the header
    width: int  # cells in a row, with the empty ones that trailing delimiters add
    row_bytes: int
    missing: frozenset[str]
    always_mend: bool
    body: Body
    habits: Habits

    @property
    def _foot_bytes(self) -> int:
        return MOST_FOOT_ROWS * max(self.row_bytes, 100)

    def _blocks(self, plan: Plan) -> Iterator[tuple[bytearray, bool]]:
        size = min(limits.PART_BYTES, self.row_bytes * limits.part_rows(len(self.places)))
        blocks = self.text.blocks(self.start, size, self.delimiter, self._foot_bytes)
        return islice(blocks, plan.lengths.get(self.name))

    def pieces(self, plan: Plan) -> Iterator[Piece]:
        return (partial(self._read, plan, block, last) for block, last in self._blocks(plan))

    def references(self, plan: Plan) -> list[Piece]:
        pieces: list[Piece] = []
        start = self.start
        for block, last in self._blocks(plan):
            pieces.append(partial(self._fetch, plan, start, len(block), last))
            start += len(block)
        return pieces

    def _fetch(self, plan: Plan, start: int, size: int, last: bool) -> Raw:
        return self._read(plan, self.text.read(start, size), last)

    def _read(self, plan: Plan, block: bytearray, last: bool) -> Raw:
        block = self.text.as_utf8(block)
        number = pa.float64() if self.habits.mark else pa.int64()
        types = {
            place: number if place in self.habits.numeric and name not in plan.as_text else LABELS
            for name, place in self.places.items()
        } or {0: LABELS}
        # The heading of another table spoils a column of numbers, so a block that has none spoilt is spared
        # the search for one.
        searched = max(len(block) - SAMPLE_BYTES, 0) if last else len(block)
        rows, ending = self.trimmed(block, searched, last, plan)
        table = None
        with suppress(RowError):
            table = self.table(rows, types)
        if not table or table.schema.types != list(types.values()) or number not in types.values():
            fewer, ending = self.trimmed(block, 0, last, plan)
            if table is None or len(fewer) != len(rows):
                table = self.table(fewer, types)
        columns = {name: table.column(str(place)) for name, place in self.places.items()}
        notes = ending.notes
        if self.habits.quotes_text and any(c.null_count and c.type == LABELS for c in columns.values()):
            notes += (Assumption("The file puts text in quotes, so an NA without them was read as missing."),)
        return replace(ending, columns=columns, length=table.num_rows, notes=notes)

    def _first_break(self, block: bytearray, start: int) -> int:
        """Of an empty row, a comment or the header: where the table may stop."""
        gap, name = re.escape(self.delimiter), re.escape(self.body.header[0] or self.body.header[-1])
        row = rf'[ \t"{gap}]*+(?:\r?\n|\r|#|% |//|{name}[ "]*(?:[{gap}\t\r\n]))'
        if not start and re.match(row.encode(errors="replace"), block):
            return 0
        end = "\n" if b"\n" in block else "\r"
        found = re.compile(f"{end}{row}".encode(errors="replace")).search(block, start)
        return found.start() if found else len(block)

    def _rows_from(self, block: bytearray, before: int) -> tuple[int, str, list[tuple[list[str], int]]]:
        """From a row of data that starts some way `before`: its place, the text, and the rows."""
        reach = self._foot_bytes
        while True:
            start = last_row_end(block, before - reach, self.delimiter)
            text = block[start:].decode(errors="surrogateescape").removesuffix("\x1a")
            rows = list(rows_with_ends(text, self.delimiter))
            if not start or (rows and self.body.is_data(rows[0][0])):
                return start, text, rows
            reach *= 4

    def trimmed(self, block: bytearray, searched: int, last: bool, plan: Plan) -> tuple[bytearray, Raw]:
        """The block without what is not data, from `searched` on, and an account of that."""
        first_break = self._first_break(block, searched)
        try:
            start, text, found = (
                self._rows_from(block, first_break) if last or first_break < len(block) else (0, "", [])
            )
        except csv.Error:  # an unclosed quote, which is refused with its row
            found = []
        if not found:
            return block, Raw({}, 0)
        rows, ends = [row for row, _ in found], [0, *(end for _, end in found)]
        ending = self.body.ending(rows, self.name, last)
        taken, foot = 0, tuple[Foot, ...]()
        if (last or ending.at_another_table) and self.name not in plan.keep_foot:
            taken, foot = split_foot(rows[: ending.end][-MOST_FOOT_ROWS:], self.places)
        kept = [k for k in range(ending.end - taken) if k not in ending.skipped]
        if len(kept) < len(rows) or block.endswith(b"\x1a"):
            block = block[:start] + "".join(text[ends[k] : ends[k + 1]] for k in kept).encode(
                errors="surrogateescape"
            )
        return block, Raw({}, 0, foot, ending.notes, ending.at_another_table)

    def table(self, block: bytearray, types: Mapping[int, pa.DataType | None]) -> pa.Table:
        """The columns at these places, named by place. One that is not all numbers comes back as text."""
        types = dict(types)
        mended = False
        must_mend = self.always_mend or self._ends_in_quotes(block)
        retries = 0
        while True:
            if must_mend and not mended:
                block, mended = self._mended(block), True
            try:
                table = self._parsed(block, types)
            except pa.ArrowInvalid as error:
                if "invalid UTF8" in str(error):
                    raise undecodable(self.text.file) from None
                failed = re.match(r"In CSV column #(\d+)", str(error))
                if failed and types.get(int(failed[1]), LABELS) != LABELS:
                    retries += 1
                    types = {**types, int(failed[1]): LABELS} if retries < 3 else dict.fromkeys(types, LABELS)
                elif mended:
                    raise AuditError(
                        f"Cannot read {self.name}: {error}. Check `delimiter` under `data`."
                    ) from None
                else:
                    must_mend = True
                continue
            if mended or not self._has_empty_row(block, table):
                return table
            must_mend = True

    def _parsed(self, block: bytearray, types: Mapping[int, pa.DataType | None]) -> pa.Table:
        columns = {str(place): type for place, type in types.items()}
        fillers = {str(place): pa.null() for place in range(self.named, self.width)}
        nulls = {"", " ", *self.habits.markers, *self.missing, *(["NA"] if self.habits.quotes_text else [])}
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(block or b"\n")),
            arrow_csv.ReadOptions(
                column_names=[str(place) for place in range(self.width)],
                block_size=max(2**20, 500 * self.row_bytes),
            ),
            arrow_csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=b'"' in block),
            arrow_csv.ConvertOptions(
                include_columns=[*columns, *fillers],
                column_types={name: type for name, type in (columns | fillers).items() if type is not None},
                null_values=sorted(nulls),
                decimal_point=self.habits.mark or ".",
                strings_can_be_null=self.habits.quotes_text,
                quoted_strings_can_be_null=not self.habits.quotes_text,
            ),
        )
        return table.select(list(columns))

    def _ends_in_quotes(self, block: bytearray) -> bool:
        """Arrow would take the rest of the block for one cell, and lose its rows without a word."""
        if b'"' not in block or block.count(b'"') % 2 == 0:
            return False
        return whole_rows(block + b"\n", len(block) + 1, self.delimiter) <= len(block)

    def _has_empty_row(self, block: bytearray, table: pa.Table) -> bool:
        if any(column.type != LABELS and not column.null_count for column in table.columns):
            return False
        gap = re.escape(self.delimiter)
        row = rf'[ "{gap}]++(?![^\r\n])'.encode()
        ends = [end for end in (b"\n", b"\r") if end in block][:1]
        return bool(re.match(row, block) or any(re.search(end + row, block) for end in ends))

    def _mended(self, block: bytearray) -> bytearray:
        """Without empty rows and padding, and with the same number of cells in every row."""
        text = block.decode(errors="surrogateescape")
        # Between blanks, a short row does not show which of its cells is absent.
        needed = (
            self.named
            if self.delimiter == BLANKS
            else max((p for n, p in self.places.items() if n != TOTAL_LABELS), default=0) + 1
        )
        mended = io.StringIO()
        writer = csv.writer(mended, delimiter=self.delimiter)
        open_ended = self._ends_in_quotes(block)
        count = 0
        try:
            rows = [row for row in split_rows(text, self.delimiter) if any(map(str.strip, row))]
        except csv.Error:
            rows, open_ended = [], True
        if open_ended:
            whole = block[: whole_rows(block, len(block), self.delimiter)].decode(errors="replace")
            count = sum(any(map(str.strip, row)) for row in split_rows(whole, self.delimiter))
            raise RowError(
                count + 1, f"A quote that opens in {self.name}, in row ", ", is never closed. Correct it."
            )
        for count, row in enumerate(rows, 1):
            if len(row) < needed or any(map(str.strip, row[self.named :])):
                cause = (
                    "a cell that holds the delimiter needs quotes"
                    if len(row) > self.named
                    else "give it every cell"
                )
                raise RowError(
                    count,
                    f"In {self.name}, row ",
                    f" has {counted(len(row), 'cell')} where the header has {self.named}. Correct the row: "
                    f"{cause}. If the header was misjudged, set `delimiter` or `header_row`.",
                )
            writer.writerow(row[: self.named] + [""] * (self.width - min(len(row), self.named)))
        return bytearray(mended.getvalue(), "utf-8", "surrogateescape")


def _refuse_long_header(layout: Layout, sample: str, name: str) -> None:
    """If no row reaches its end, the names may be out of line with the cells."""
    names = max((place + 1 for place, cell in enumerate(layout.body.header) if cell.strip()), default=0)
    if layout.rows and all(
        len(row) < names for row in chain(layout.rows, split_rows(sample, layout.delimiter))
    ):
        raise AuditError(
            f"The header of {name} has {names} names, but its rows have {len(layout.rows[0])} cells, so it "
            "is unclear which name goes with which. Give each column one name, in quotes if it holds the "
            "delimiter."
        )


def open_file(file: File, spec: DataSpec, request: Request) -> TextTable:
    text = Text.of(file, spec.encoding)
    head = text.read(0, HEAD_BYTES)
    if b"\0\0\0" in head[:200] or head[:200].count(b"\0") > 20:
        raise undecodable(file)
    layout = find_layout(head.decode(errors="surrogateescape"), file.name, spec, request)
    if re.search("[\udc80-\udcff]", "".join(layout.body.header)):
        raise undecodable(file)
    headers, delimiter = layout.body.header, layout.delimiter
    sample = head[layout.start :][: max(SAMPLE_BYTES, 20 * len(",".join(headers)))]
    sample = sample[: whole_rows(sample + b"\n" * (len(head) < SAMPLE_BYTES), len(sample) + 1, delimiter)]
    sample_text = sample.decode(errors="replace")
    places = match(headers, request, file.name)
    _refuse_long_header(layout, sample_text, file.name)
    if NAMES_A_TOTAL.search(sample_text):
        places = with_total_labels(places, zip_longest(*split_rows(sample_text, delimiter), fillvalue=""))
    table = TextTable(
        file.name,
        places,
        text=text,
        delimiter=delimiter,
        start=layout.start,
        named=len(headers),
        width=max(len(headers), len(layout.rows[0]) if layout.rows else 0),
        row_bytes=max(2, len(sample) // max(1, sample.count(b"\n") or sample.count(b"\r"))),
        missing=Listed.of(spec).everywhere,
        always_mend=delimiter == BLANKS or f'{delimiter} "' in sample_text,
        body=layout.body,
        habits=Habits(),
    )
    quotes_text = quotes_only_text(head[: layout.start].decode(errors="replace"), sample_text, delimiter)
    table.habits = replace(_habits(table, sample, spec), quotes_text=quotes_text)
    notes = [*layout.notes]
    if text.encoding == "cp1252" and not spec.encoding:
        notes.append(Assumption("The text was read as Windows-1252. Set `encoding` if names look wrong."))
    habits = table.habits
    table.clues = Clues(
        habits.marks, habits.markers, habits.mark, delimiter, habits.quotes_text, notes=tuple(notes)
    )
    return table


def _habits(table: TextTable, sample: bytearray, spec: DataSpec) -> Habits:
    sample, _ = table.trimmed(sample, 0, True, Plan(frozenset()))
    places = range(table.named)
    try:
        guessed, cells = (table.table(sample, dict.fromkeys(places, type)) for type in (None, pa.string()))
    except AuditError:  # raised again, with its row, if it lies in a column that is read
        return Habits(spec.decimal)
    return habits_of(guessed, cells, table.delimiter, spec.decimal, table.body.missing)
