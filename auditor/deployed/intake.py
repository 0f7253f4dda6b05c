"""Reads new rows as the training rows were read, and picks out those that the model can score."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from auditor.arrays import Mask
from auditor.config import Config
from auditor.data.engines import Engine
from auditor.data.frame import Frame, Kind
from auditor.data.load import load
from auditor.data.table import Declared, Loaded, Request
from auditor.deployed.model import FrozenModel, read_frozen
from auditor.deployed.typed import fixed_bases, typed_model
from auditor.design.design import Design, design_of
from auditor.design.encoding import Encoding
from auditor.design.expressions import underlying_column
from auditor.design.formula import sides
from auditor.design.functions import columns_of, inputs_of
from auditor.design.rows import NoRowsLeft, Reason, Rows, describe_left_out, select_rows
from auditor.design.sequence import shifts_in, with_shifts
from auditor.design.source import Source, open_source
from auditor.design.spec import Spec, read_spec, request_for
from auditor.design.syntax import parse
from auditor.errors import AuditError
from auditor.results import Assumption, RowsLeftOut

UNSEEN = "level not seen in training"
_HELD = {"number": "numbers", "date": "dates", "text": "text", "boolean": "true or false"}


@dataclass(frozen=True)
class NewData:
    """Rows that the model was not fitted to."""

    model: FrozenModel
    config: Config  # with the model's formula and weights, and its order and group where these rows have them
    source: Source
    described: Design  # every row that has its predictors
    scored: Design | None  # those that also have an outcome, and only levels that the model knows
    left_out: tuple[RowsLeftOut, ...]  # of scoring
    assumptions: tuple[Assumption, ...] = ()

    @property
    def why_unscored(self) -> str:
        response = self.model.encoding.formula.response
        reasons = [item for item in self.left_out if item.count and item.column]
        outcomes = {node.label for node in inputs_of(response)}
        if all(item.column in outcomes for item in reasons):
            return f"There are no outcomes yet: {response.label} is absent or empty."
        return f"No row can be scored. {describe_left_out(self.left_out)}"


def open_given(config: Config, engine: Engine) -> tuple[Loaded, NewData]:
    """The data of a config with `frozen` or `coefficients`."""
    if config.frozen:
        return open_for(read_frozen(config), config, engine)
    assert config.coefficients
    request = request_for(config)
    loaded, absent = _padded(
        load(config.to_read(config.data), _without_outcomes(request, config), engine, config.folder), request
    )
    spec = read_spec(config, loaded.kinds)
    fixed_bases(spec.formula)
    source = with_lags(open_source(loaded, spec, config), spec, config)
    rows = _described_rows(source, spec, config)
    model, notes = typed_model(spec, loaded.kinds, rows.levels, config.coefficients)
    return loaded, replace(
        select(model, config, source, spec, rows),
        assumptions=(*map(Assumption, [*notes, *absent]), *source.assumptions),
    )


def open_for(model: FrozenModel, config: Config, engine: Engine) -> tuple[Loaded, NewData]:
    stored, formula, kinds = model.given, model.encoding.formula, model.encoding.scope.kinds
    assert stored
    inherited = {
        key: name
        for key, name in (("order", stored.order), ("group", stored.group))
        if name and not getattr(config, key) and name not in (config.order, config.group)
    }
    config = config.model_copy(update={"formula": formula.text, "weights": stored.weights, **inherited})
    wanted = request_for(config)
    request = _without_outcomes(wanted, config)
    needed = columns_of(
        *formula.parts, *formula.offsets, *([parse(config.where, "`where`")] if config.where else [])
    )
    spare = [] if shifts_in([formula.response, *formula.parts, *formula.offsets]) else [*inherited.values()]
    weighing = [n for n in (columns_of(model.weights) if model.weights else ()) if kinds[n] == "number"]
    packed = {stored.order} if stored.order and stored.calendar and stored.calendar.packing else set()
    request = replace(
        request,
        optional=request.optional | {*spare, *weighing} - {*needed},
        periods=model.encoding.scope.declared.get(config.order or "", Declared()).periods,
        numbers=frozenset(name for name, kind in kinds.items() if kind == "number") | packed,
        text=frozenset(name for name, kind in kinds.items() if kind == "text"),
    )
    loaded = load(config.to_read(config.data), request, engine, config.folder)
    _check_kinds(loaded, kinds)
    lacking = {key: None for key, name in inherited.items() if name not in loaded.kinds}
    config = config.model_copy(update=lacking)
    unweighed = [name for name in weighing if name not in loaded.kinds]
    loaded, notes = _padded(_as_in_training(loaded, model.encoding), request_for(config))
    notes += [
        f"The model's `{key}`, {name}, is not in this data, so its rows were taken to be independent of it."
        if key in lacking
        else f"`{key}` is {name}, as it was when the model was fitted."
        for key, name in inherited.items()
    ]
    spec = replace(read_spec(config, loaded.kinds), formula=formula)
    calendar = stored.calendar if config.order == stored.order else None
    source = with_lags(open_source(loaded, spec, config, calendar), spec, config)
    new = select(model, config, source, spec)
    if any(item.count and item.column in unweighed for item in new.left_out):
        raise AuditError(
            f"There is no column '{unweighed[0]}' in {loaded.source}, and the model's weights need it."
        )
    return loaded, replace(new, assumptions=(*map(Assumption, notes), *source.assumptions))


def _as_in_training(loaded: Loaded, encoding: Encoding) -> Loaded:
    """With the types, the order of levels and the levels themselves that the model knows."""
    scope, levels = encoding.scope, dict(loaded.levels)
    for part, factor in encoding.factors.items():
        if (name := underlying_column(part)) and name in levels:
            levels[name] = {*levels[name], *factor.names}
    kinds = {name: scope.kinds.get(name, kind) for name, kind in loaded.kinds.items()}
    return replace(loaded, kinds=kinds, declared={**loaded.declared, **scope.declared}, levels=levels)


def _without_outcomes(request: Request, config: Config) -> Request:
    """Outcomes may not have arrived yet, unless the config picks or arranges rows by them."""
    assert config.formula
    needed = {
        config.order,
        config.group,
        config.id,
        *(columns_of(parse(config.where, "`where`")) if config.where else ()),
    }
    return replace(request, optional=frozenset(columns_of(sides(config.formula)[0])) - needed)


def _padded(loaded: Loaded, request: Request) -> tuple[Loaded, list[str]]:
    """With an empty column for each one that is absent."""
    absent = [name for name in request.columns if name not in loaded.kinds]
    if not absent:
        return loaded, []
    kinds: dict[str, Kind] = {**loaded.kinds, **dict.fromkeys(absent, "number")}
    padded = replace(loaded, parts=loaded.parts.derive(partial(_with_blanks, names=absent)), kinds=kinds)
    return padded, [f"There is no column '{name}', so it was taken as not known yet." for name in absent]


def _with_blanks(frame: Frame, names: list[str]) -> Frame:
    return frame.including({name: np.full(len(frame), np.nan) for name in names})


def _check_kinds(loaded: Loaded, kinds: Mapping[str, Kind]) -> None:
    for name, found in loaded.kinds.items():
        if found != (wanted := kinds.get(name, found)) and {found, wanted} != {"number", "boolean"}:
            raise AuditError(
                f"'{name}' holds {_HELD[found]} in {loaded.source}, or is empty, but the model was fitted to "
                f"{_HELD[wanted]}. Write it as it was in the training data."
            )


def with_lags(source: Source, spec: Spec, config: Config) -> Source:
    """Lags that are worked out now stay with their rows, whichever rows are later left out."""
    return replace(
        source, parts=with_shifts(source.parts, shifts_in(spec.expressions), source.scope, config.order)
    )


def _described_rows(source: Source, spec: Spec, config: Config) -> Rows:
    """Neither the outcome, nor a lag of it, nor the weight is needed to describe a row."""
    outcome = set(columns_of(spec.formula.response))
    known = [(part,) for part in spec.formula.parts if not outcome.issuperset(columns_of(part))]
    lighter = replace(spec, formula=replace(spec.formula, terms=tuple(known), offsets=()), weights=None)
    try:
        return select_rows(source, lighter, config, with_response=False)
    except NoRowsLeft as error:
        raise AuditError(f"None of the new rows can be used. {describe_left_out(error.left_out)}") from None


def select(
    model: FrozenModel, config: Config, source: Source, spec: Spec, rows: Rows | None = None
) -> NewData:
    """`source` has its lags. `rows` saves a pass where the rows with predictors have been found already."""
    encoding = replace(model.encoding, scope=replace(source.scope, learned=model.encoding.scope.learned))
    model = replace(model, encoding=encoding)
    described = _design(model, spec, rows or _described_rows(source, spec, config))
    described = replace(described, encoder=replace(described.encoder, weights=None))
    try:
        rows = select_rows(source, spec, config, screen=partial(unseen_levels, encoding=encoding))
    except NoRowsLeft as error:
        return NewData(model, config, source, described, None, error.left_out)
    return NewData(model, config, source, described, _design(model, spec, rows), rows.left_out)


def _design(model: FrozenModel, spec: Spec, rows: Rows) -> Design:
    return (
        Design(spec, rows, model.solution.encoder) if model.stored else design_of(rows, spec, model.encoding)
    )


def unseen_levels(frame: Frame, encoding: Encoding) -> Iterator[tuple[Reason, Mask]]:
    for part in encoding.factors:
        yield (UNSEEN, encoding.label(part)), encoding.codes(part, frame) < 0
