"""The rows that a config asks for, in order: what every model of an audit is fitted from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from auditor.arrays import Ints
from auditor.config import Config, Exclusion
from auditor.data.frame import Frame
from auditor.data.parts import Parts
from auditor.data.table import Loaded
from auditor.data.types.markers import SUM
from auditor.design.calendar import Calendar
from auditor.design.expressions import Scope
from auditor.design.functions import columns_of
from auditor.design.sequence import arranged, group_names, shifts_in
from auditor.design.spec import Spec
from auditor.design.spelling import Twins, named_twins, refuse_near_misses, twins
from auditor.design.syntax import Node
from auditor.design.timing import Timing, learn_timing
from auditor.errors import AuditError
from auditor.results import Assumption
from auditor.wording import counted, listed


@dataclass(frozen=True)
class Source:
    """The rows that `where` keeps, in order, with the groups numbered."""

    parts: Parts
    scope: Scope
    rows_read: int
    totals: int = 0  # rows that were left out for adding up others
    timing: Timing | None = None
    # Among the groups, and the values that `where` names.
    twins: Mapping[str, Twins] = field(default_factory=dict)
    assumptions: tuple[Assumption, ...] = ()


def open_source(loaded: Loaded, spec: Spec, config: Config, calendar: Calendar | None = None) -> Source:
    """`calendar` is that of an earlier fit, whose lags these rows must match."""
    scope = Scope(loaded.kinds, declared=loaded.declared, blanks=loaded.blanks)
    for exclusion in config.exclude:
        _check_exclusion(exclusion, loaded)
    refuse_near_misses(loaded, [*spec.expressions, *filter(None, [spec.where])], config)
    parts = _filtered(loaded.parts, spec.where, scope) if spec.where else loaded.parts
    totals = _totals_among(parts, loaded)
    notes = _of_totals(totals, loaded, spec)
    if len(totals):
        parts = parts.derive(partial(_without, rows=totals))
    groups = group_names(parts, config.group) if config.group else None
    parts, timing = arranged(parts, config.order, config.group, groups), None
    if config.order:
        unfiltered, dated = loaded.parts if spec.where else None, scope.kinds[config.order] == "date"
        timing = learn_timing(unfiltered, parts, config.order, dated, calendar)
        notes += timing.assumptions(bool(shifts_in(spec.expressions)), bool(spec.where))
        parts = parts.derive(timing.marked)
    alike = named_twins(loaded, spec.where) if spec.where else {}
    if config.group and groups:
        alike[config.group] = twins(groups.to_pylist())
    return Source(parts, scope, sum(loaded.sizes), len(totals), timing, alike, tuple(notes))


def _filtered(parts: Parts, condition: Node, scope: Scope) -> Parts:
    if shifts_in([condition]):
        raise AuditError("`where` is applied before lags and differences, so it cannot use them.")
    if scope.kind(condition) != "boolean" and condition.kind != "column":
        raise AuditError(f"`where` must be a condition, such as x > 0; '{condition.text}' is not one.")
    return parts.derive(partial(_where, condition=condition, scope=scope))


def _where(frame: Frame, condition: Node, scope: Scope) -> Frame:
    return frame[scope.holds(condition, frame) > 0]


def _without(frame: Frame, rows: Ints) -> Frame:
    return frame[~np.isin(frame.rows, rows)]


def _present(frame: Frame, rows: Ints) -> tuple[Ints, int]:
    return frame.rows[np.isin(frame.rows, rows)], len(frame)


def _totals_among(parts: Parts, loaded: Loaded) -> Ints:
    """None of them, if `where` keeps nothing else: the totals are then the data."""
    if not len(loaded.totals):
        return loaded.totals
    pieces, sizes = zip(*parts.map(partial(_present, rows=loaded.totals)), strict=True)
    found = np.concatenate(pieces)
    return found if len(found) < sum(sizes) else found[:0]


def _of_totals(totals: Ints, loaded: Loaded, spec: Spec) -> list[Assumption]:
    if len(totals):
        rows = f"{counted(len(totals), 'row')} ({listed(totals.tolist(), 3)})"
        return [Assumption(f"Left out as the totals of other rows: {rows}.", changes_rows=True)]
    unasked = sorted(loaded.levels.keys() - set(columns_of(spec.where) if spec.where else ()))
    return [
        Assumption(
            f"'{name}' has the level '{level}', but the figures do not show its rows to be totals, so they "
            "were kept. If they are, leave them out with `where`.",
            changes_rows=True,
        )
        for name in (unasked if not len(loaded.totals) else ())
        for level in sorted(loaded.levels[name])
        if len(loaded.levels[name]) > 1 and re.fullmatch(SUM, level, re.IGNORECASE)
    ]


def _check_exclusion(exclusion: Exclusion, loaded: Loaded) -> None:
    if exclusion.data_sha256 and exclusion.data_sha256.lower() != loaded.sha256():
        raise AuditError(
            f"`exclude` ({exclusion.reason}) names rows of another version of the data: its data_sha256 no "
            "longer matches. Find the rows again, or exclude them by `ids`."
        )
    count = sum(loaded.sizes)
    if absent := [row for row in exclusion.rows if not 1 <= row <= count]:
        raise AuditError(
            f"`exclude` names row {listed(absent)}, but the data's rows run from 1 to {count:,}."
        )
