"""Reads the rows to predict as the data was read, and carries lags on from the end of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from auditor.analyses.linear import LinearModel
from auditor.arrays import Ints
from auditor.config import Config
from auditor.data.engines import Engine
from auditor.data.frame import Column, Frame, Kind, Labels, is_missing, spelled
from auditor.data.load import load
from auditor.data.parts import Held
from auditor.data.table import Declared, Request
from auditor.design.expressions import Scope, slot
from auditor.design.functions import columns_of, inputs_of
from auditor.design.sequence import GROUP, clock_of, numbers, reach_of, shifts_in, with_shifts
from auditor.design.source import Source
from auditor.design.syntax import Node, parse
from auditor.errors import AuditError


@dataclass(frozen=True)
class NewRows:
    frame: Frame  # in the file's order
    kinds: Mapping[str, Kind]  # of the columns that the file has
    notes: tuple[str, ...]

    def has(self, node: Node) -> bool:
        return all(slot(needed) in self.frame.columns for needed in inputs_of(node))


def read_new_rows(model: LinearModel, config: Config, engine: Engine, source: Source | None) -> NewRows:
    assert config.predict
    formula = model.encoding.formula
    known = {**(source.scope.kinds if source else {}), **model.encoding.scope.kinds}
    right = (*formula.parts, *formula.offsets)
    shifts = shifts_in(right)
    keys = [name for name in (config.order, config.group) if name and shifts]
    needed = [*(node.name for node in inputs_of(*right) if node.kind == "column"), *keys]
    needed += [name for name in columns_of(*shifts) if name not in columns_of(formula.response)]
    where = parse(config.where, "`where`") if config.where else None
    extras = [*shifts, *filter(None, [model.weights, where])]
    used = list(dict.fromkeys([*needed, *columns_of(*extras)]))
    names = tuple(dict.fromkeys([*used, *filter(None, [config.id])]))
    request = Request(
        columns=names,
        everything=not needed,
        optional=frozenset(names) - set(needed),
        numeric=frozenset(name for name in used if known.get(name) == "number"),
        text=frozenset(name for name in names if known.get(name) == "text"),
        numbers=frozenset(name for name in names if known.get(name) == "number"),
        identifiers=frozenset(name for name in (config.group, config.id) if name in names and name),
        order=config.order if config.order in used else None,
        periods=model.encoding.scope.declared.get(config.order or "", Declared()).periods,
    )
    try:
        loaded = load(config.to_read(config.predict), request, engine, config.folder)
        frame = Frame.concat(list(loaded.parts.map(_itself)))
        kinds = dict(loaded.kinds)
        for name in (name for name in used if name in kinds and name in known):
            frame = frame.including({name: _as_kind(frame.columns[name], name, kinds[name], known[name])})
            kinds[name] = known[name]
        notes = [note.within("the rows to predict").text for note in loaded.assumptions]
        if shifts:
            frame = _with_lags(
                frame, shifts, replace(model.encoding.scope, kinds={**kinds, **known}), config, source
            )
            notes.append(_how_lags_continue(config, source))
    except AuditError as error:
        raise AuditError(f"In `predict`: {error}") from error
    return NewRows(frame, kinds, tuple(notes))


def _itself(frame: Frame) -> Frame:
    return frame


def _blank(kind: Kind, count: int) -> Column:
    return Labels.of(np.full(count, -1, np.int32), []) if kind == "text" else np.full(count, np.nan)


def _as_kind(values: Column, name: str, found: Kind, wanted: Kind) -> Column:
    if found == wanted or {found, wanted} == {"number", "boolean"}:
        return values
    if is_missing(values).all():
        return _blank(wanted, len(values))
    held = {"number": "numbers", "date": "dates", "text": "text", "boolean": "true or false"}
    raise AuditError(
        f"'{name}' holds {held[found]}, but in the data it holds {held[wanted]}. Write it alike."
    )


def _how_lags_continue(config: Config, source: Source | None) -> str:
    if not source:
        return "Lags are taken from the rows to predict alone."
    if source.timing and source.timing.calendar:
        return f"Lags continue from the end of the data, in steps of {config.order}."
    if config.order:
        return f"Lags continue from the end of the data, row by row: {config.order} has no regular step."
    return "Lags continue from the end of the data: with no `order`, the new rows are taken to come next."


def _ends_of_series(frame: Frame, count: int, names: Sequence[str]) -> Frame:
    series = clock_of(frame).series
    from_end = np.searchsorted(series, series, side="right") - np.arange(len(series))
    return Frame({name: frame.columns[name] for name in names}, frame.rows).copied(
        np.flatnonzero(from_end <= count)
    )


def _with_lags(new: Frame, shifts: list[Node], scope: Scope, config: Config, source: Source | None) -> Frame:
    order, group = config.order, config.group
    names = list(dict.fromkeys([*columns_of(*shifts), *filter(None, [order, group])]))
    own = {name: new.columns.get(name, _blank(scope.kinds[name], len(new))) for name in names}
    pieces = [Frame(own, new.rows)]
    if source:
        ends = partial(_ends_of_series, count=reach_of(shifts), names=names)
        pieces = [*source.parts.map(ends), *pieces]
    both = Frame.concat(pieces)
    is_new = np.arange(len(both)) >= len(both) - len(new)
    series = np.zeros(len(both))
    if group:
        labels = np.array(spelled(both.columns[group]))
        series = np.where(labels == "", np.nan, np.unique(labels, return_inverse=True)[1])
    times = numbers(both, order) if order else np.arange(len(both), dtype=float)
    at = np.lexsort([times, is_new, series])
    at = at[~np.isnan(series + times)[at]]
    # New rows that go back over the data's own times are a series by themselves.
    restarts = is_new[at] & ~np.roll(is_new[at], 1) & (np.diff(times[at], prepend=-np.inf) <= 0)
    numbered = np.cumsum(restarts | (np.diff(series[at], prepend=np.nan) != 0)).astype(float)
    ordered = both[at].including({GROUP: numbered})
    if source and source.timing:
        ordered = source.timing.extended_to(new).marked(ordered)
    shifted = with_shifts(Held([ordered]), shifts, scope, order)
    found = next(shifted.map(_itself))
    places = np.full(len(both), -1)
    places[at] = np.arange(len(at))
    return new.including({slot(node): _taken(found.columns[slot(node)], places[is_new]) for node in shifts})


def _taken(values: Column, places: Ints) -> Column:
    """The values at `places`; missing at -1."""
    if isinstance(values, Labels):
        return replace(values, codes=np.append(values.codes, -1)[places])
    return np.append(values, np.nan)[places]
