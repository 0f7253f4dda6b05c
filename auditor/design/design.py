"""The fitted rows as blocks of numbers, and the scan that every full-data statistic runs on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from itertools import accumulate
from typing import TypeVar

import numpy as np

from auditor.arrays import Floats
from auditor.config import Config
from auditor.data.frame import Frame
from auditor.design.encoding import Encoding, learn_encoding
from auditor.design.rows import TAIL, Rows, describe_left_out, select_rows
from auditor.design.sequence import clock_of, lead_ins, tail
from auditor.design.source import Source
from auditor.design.spec import Spec
from auditor.design.syntax import Node
from auditor.errors import AuditError
from auditor.stats.clock import Clock
from auditor.wording import counted

T = TypeVar("T")
BLOCK_CELLS = 800_000  # small enough for the processor's cache, large enough that threads seldom wait


def block_rows(columns: int, lead: int) -> int:
    return max(BLOCK_CELLS // columns, 4 * columns, 4 * lead, 2048)


@dataclass(frozen=True)
class Block:
    """Arrays have one row a design column and one column a data row."""

    frame: Frame
    data: Floats  # the design, then the response less any offset; each less its centre
    offset: Floats | float
    root_weights: Floats | None
    lead: int = 0  # this many rows at the start belong to the block before
    start: int = 0  # the position of the first row of its own
    projections: dict[int, Floats] = field(default_factory=dict)  # for statistics that share a pass

    @cached_property
    def clock(self) -> Clock:
        return clock_of(self.frame)

    def weighted(self, values: Floats) -> Floats:
        return values if self.root_weights is None else values * self.root_weights


@dataclass(frozen=True)
class Encoder:
    encoding: Encoding
    weights: Node | None
    centre: Floats  # taken off each column, so that large values cost no digits; zero without an intercept

    def block(self, frame: Frame, lead: int = 0, start: int = 0) -> Block:
        encoding = self.encoding
        data = np.empty((len(self.centre), len(frame)))
        encoding.matrix(frame, out=data[:-1])
        offset = encoding.offset(frame)
        with np.errstate(all="ignore"):
            data[-1] = encoding.scope.numbers(encoding.formula.response, frame) - offset
            data -= self.centre[:, None]
        root_weights = np.sqrt(encoding.scope.numbers(self.weights, frame)) if self.weights else None
        return Block(frame, data, offset, root_weights, lead, start)

    def blocks(self, frame: Frame, before: Frame, start: int, lead: int) -> Iterator[Block]:
        size = block_rows(len(self.centre), lead)
        for at in range(0, len(frame), size):
            piece = frame[max(at - lead, 0) : at + size]
            if at < lead and len(before):
                piece = Frame.concat([before[at - lead :], piece])
            yield self.block(piece, len(piece) - min(size, len(frame) - at), start + at)


def _reduce_part(
    frame: Frame,
    before: Frame,
    start: int,
    encoder: Encoder,
    lead: int,
    partial_of: Callable[[Block], T],
    merge: Callable[[T, T], T],
) -> T | None:
    return reduce(merge, map(partial_of, encoder.blocks(frame, before, start, lead))) if len(frame) else None


@dataclass(frozen=True)
class Design:
    spec: Spec
    rows: Rows
    encoder: Encoder

    @property
    def encoding(self) -> Encoding:
        return self.encoder.encoding

    @property
    def n(self) -> int:
        return self.rows.n

    def scan(self, partial_of: Callable[[Block], T], merge: Callable[[T, T], T], lead: int = 0) -> T:
        """Merges `partial_of` every block, in order. Each block starts with up to `lead` earlier rows."""
        rows = self.rows
        tails = rows.tails if lead <= TAIL else rows.parts.map(partial(tail, count=lead))
        work = partial(_reduce_part, encoder=self.encoder, lead=lead, partial_of=partial_of, merge=merge)
        starts = list(accumulate(rows.sizes, initial=0))[:-1]
        return reduce(
            merge, (r for r in rows.parts.map(work, lead_ins(tails, lead), starts) if r is not None)
        )


def build_design(source: Source, spec: Spec, config: Config, rows: Rows | None = None) -> Design:
    rows = rows or select_rows(source, spec, config)
    encoding = learn_encoding(spec.formula, source.scope, rows)
    if rows.n <= len(encoding.names):
        raise AuditError(
            f"Too few rows: {rows.n:,} for {counted(len(encoding.names), 'coefficient')}. "
            "A fit needs more rows "
            "than coefficients, so add rows or shorten the formula. "
            f"{describe_left_out(rows.left_out)}".strip()
        )
    return design_of(rows, spec, encoding)


def design_of(rows: Rows, spec: Spec, encoding: Encoding) -> Design:
    encoder = Encoder(encoding, spec.weights, np.zeros(len(encoding.names) + 1))
    if encoding.formula.intercept:
        some = encoder.block(max(rows.tails, key=len)).data
        centre = np.nan_to_num(np.sort(some)[:, some.shape[1] // 2], posinf=0, neginf=0)
        centre[0] = 0
        encoder = replace(encoder, centre=centre)
    return Design(spec, rows, encoder)
