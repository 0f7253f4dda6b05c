"""Which rows are fitted, and why the others are not."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from auditor.arrays import Mask
from auditor.config import Config, Exclusion
from auditor.data.frame import Frame, Kind, Labels, spell
from auditor.data.parts import Parts
from auditor.design.calendar import Calendar
from auditor.design.expressions import Scope, require_finite
from auditor.design.functions import LEARNED, SHIFTS, requirements_of, walk
from auditor.design.levels import typed_number
from auditor.design.sequence import GROUP, numbers, shifts_in, tail, with_shifts
from auditor.design.source import Source
from auditor.design.spec import Spec
from auditor.design.spelling import Twins
from auditor.design.syntax import Node, column
from auditor.errors import AuditError
from auditor.results import RowsLeftOut
from auditor.stats.clusters import ClusterSums
from auditor.wording import counted, listed

TAIL = 32  # rows kept from the end of each part, to lead into the next
MISSING = "missing value"
Reason = tuple[str, str | None]  # why, and in which column
Screen = Callable[[Frame], Iterable[tuple[Reason, Mask]]]  # further reasons to leave rows out


class NoRowsLeft(AuditError):
    def __init__(self, rows_read: int, left_out: tuple[RowsLeftOut, ...]) -> None:
        super().__init__(f"No rows are left to fit, of {rows_read:,} read. {describe_left_out(left_out)}")
        self.left_out = left_out


@dataclass(frozen=True)
class Rows:
    """The rows to fit, and what one pass over them found."""

    parts: Parts
    sizes: tuple[int, ...]
    tails: tuple[Frame, ...]
    left_out: tuple[RowsLeftOut, ...]
    levels: dict[Node, Counter[Any]]  # rows at each level of each factor
    groups: int = 0
    group_mates: float = 0.0  # other rows in a row's group, on average
    twins: Mapping[str, Twins] = field(default_factory=dict)  # see `Source`
    calendar: Calendar | None = None

    @property
    def n(self) -> int:
        return sum(self.sizes)


def excluded_rows(exclusion: Exclusion, frame: Frame, id_column: str | None, kind: Kind) -> Mask:
    named = np.isin(frame.rows, exclusion.rows)
    if not (exclusion.ids and id_column):
        return named
    wanted = {value if isinstance(value, str) else spell(float(value)) for value in exclusion.ids}
    wanted |= set(map(str, exclusion.ids))
    ids = frame.columns[id_column]
    if isinstance(ids, Labels):
        return np.asarray(
            named | ids.looked_up(np.array([name in wanted for name in ids.names], bool), False)
        )
    return named | np.isin(ids, [typed_number(value, kind) for value in wanted])


@dataclass(frozen=True)
class _Sieve:
    spec: Spec
    scope: Scope
    exclusions: tuple[Exclusion, ...]
    id: str | None
    needed: tuple[Node, ...]
    factors: tuple[Node, ...]
    screen: Screen | None = None

    def reasons(self, frame: Frame) -> Iterator[tuple[Reason, Mask]]:
        for exclusion in self.exclusions:
            rows = excluded_rows(exclusion, frame, self.id, self.scope.kinds.get(self.id or "", "text"))
            yield (f"excluded: {exclusion.reason}", None), rows
        for node, rows in self.scope.lacking(self.needed, frame):
            yield ("no earlier value" if node.calls(*SHIFTS) else MISSING, node.label), rows
        if weights := self.spec.weights:
            if any(node.calls(*LEARNED) for node in walk(weights)):
                raise AuditError("`weights` cannot use scale(), center() or a basis.")
            yield ("weight of zero", None), self.scope.numbers(weights, frame) == 0
        if self.screen:
            yield from self.screen(frame)

    def sifted(self, frame: Frame) -> tuple[Frame, Counter[Reason]]:
        dropped, counts = np.zeros(len(frame), bool), Counter[Reason]()
        for reason, rows in self.reasons(frame):
            # Only the user's own rules are listed when they leave out nothing.
            if (count := int((rows & ~dropped).sum())) or reason[0].startswith("excluded"):
                counts[reason] += count
                dropped |= rows
        return (frame[~dropped] if dropped.any() else frame), counts

    def kept(self, frame: Frame, whole: bool) -> Frame:
        return frame if whole else self.sifted(frame)[0]

    def survey(self, frame: Frame) -> "_Survey":
        kept, counts = self.sifted(frame)
        if self.spec.weights:
            weights = self.scope.numbers(self.spec.weights, kept)
            require_finite(self.spec.weights, weights, kept)
            if (weights < 0).any():
                row = kept.rows[weights < 0].min()
                raise AuditError(
                    f"The weight in row {row} is negative. Weights are inverse variances: 0 or more. "
                    "If that is a code, list it under `missing`."
                )
        levels = {node: self.level_counts(node, kept) for node in self.factors}
        sizes = None
        if GROUP in kept.columns and len(kept):
            sizes = ClusterSums.of(numbers(kept, GROUP), np.ones((1, len(kept))))
        return _Survey(len(frame), len(kept), tail(kept, TAIL), counts, levels, sizes)

    def level_counts(self, node: Node, frame: Frame) -> Counter[Any]:
        values = self.scope.column(node, frame)
        if isinstance(values, Labels):
            values = values.compacted()
            found, counts = values.levels, np.bincount(values.codes + 1)[1:]
        else:
            require_finite(node, values, frame)
            found, counts = np.unique(values, return_counts=True)
        if len(found) > 50_000:
            raise too_many_levels(node, f"over {50_000:,}")
        return Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))


def too_many_levels(node: Node, count: str) -> AuditError:
    return AuditError(
        f"'{node.label}' has {count} levels, too many to give each a coefficient. "
        "If it labels the rows, make it "
        "the `id`; if it marks clusters, the `group`. Either way, take it out of the formula."
    )


@dataclass(frozen=True)
class _Survey:
    offered: int
    kept: int
    tail: Frame
    left_out: Counter[Reason]
    levels: dict[Node, Counter[Any]] = field(default_factory=dict)
    group_sizes: ClusterSums | None = None


def select_rows(
    source: Source, spec: Spec, config: Config, with_response: bool = True, screen: Screen | None = None
) -> Rows:
    """Without the response, rows whose outcome is not known yet are kept."""
    expressions = spec.expressions[not with_response :]
    keys = [column(name) for name in (config.order, config.group) if name]
    parts = with_shifts(source.parts, shifts_in(expressions), source.scope, config.order)
    factors = tuple(part for part in spec.formula.parts if source.scope.is_factor(part))
    sieve = _Sieve(
        spec, source.scope, config.exclude, config.id, requirements_of(*expressions, *keys), factors, screen
    )
    surveys = list(parts.map(sieve.survey))

    counts = Counter[Reason]()
    if spec.where:
        offered = sum(survey.offered for survey in surveys)
        counts[f"not kept by where: {spec.where.text}", None] = source.rows_read - source.totals - offered
    if source.totals:
        counts["total of other rows", None] = source.totals
    levels = {node: Counter[Any]() for node in factors}
    for survey in surveys:
        counts.update(survey.left_out)
        for node in factors:
            levels[node].update(survey.levels[node])
    left_out = tuple(RowsLeftOut(reason, count, name) for (reason, name), count in counts.items())
    n = sum(survey.kept for survey in surveys)
    if not n:
        raise NoRowsLeft(source.rows_read, left_out)
    sizes = ClusterSums.merged(s.group_sizes for s in surveys if s.group_sizes) if config.group else None
    return Rows(
        parts.derive(sieve.kept, [survey.kept == survey.offered for survey in surveys]),
        tuple(survey.kept for survey in surveys),
        tuple(survey.tail for survey in surveys),
        left_out,
        levels,
        sizes.count if sizes else 0,
        float(sizes.outer()[0, 0]) / n - 1 if sizes else 0.0,
        source.twins,
        source.timing.calendar if source.timing else None,
    )


def describe_left_out(left_out: tuple[RowsLeftOut, ...]) -> str:
    reasons = [
        f"{counted(item.count, 'row')} ({item.reason}{f' in {item.column}' if item.column else ''})"
        for item in left_out
        if item.count
    ]
    # A rule that leaves out nothing is often a typo.
    idle = [
        f" No row was {item.reason.replace('not kept', 'left out')}." for item in left_out if not item.count
    ]
    return "".join([f"Left out: {listed(reasons)}." * bool(reasons), *idle]).strip()
