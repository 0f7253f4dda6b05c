"""Predictions for new rows. A row that gets no number, or a doubtful one, always gets the reason."""

from collections.abc import Iterator

import numpy as np

from auditor.analyses.extent import Extent, measured_inputs
from auditor.analyses.linear import Estimates, LinearModel
from auditor.analyses.new_rows import NewRows, read_new_rows
from auditor.analyses.phrases import agreeing, known
from auditor.arrays import Floats, Mask
from auditor.config import Config
from auditor.data.engines import Engine
from auditor.data.frame import Column, Frame, Kind, Labels, spell, spelled
from auditor.design.design import BLOCK_CELLS
from auditor.design.expressions import slot
from auditor.design.functions import BASES, SHIFTS, columns_of, requirements_of
from auditor.design.response import undo
from auditor.design.sequence import numbers
from auditor.design.source import Source
from auditor.design.syntax import Node, parse
from auditor.results import Cell, Prediction, Section
from auditor.wording import counted, number

QUESTION = "How accurately can it predict?"
_FIGURES = ("fit", "ci_low", "ci_high", "pi_low", "pi_high")
_UNBOUNDED = 1e100  # where a negative power is undone at zero

Remarks = Iterator[tuple[int, str]]  # a row's place, and a sentence about it


def predict(
    model: LinearModel,
    config: Config,
    engine: Engine,
    extent: Extent | None = None,
    source: Source | None = None,
) -> tuple[Section, tuple[Prediction, ...]]:
    """The rows of `config.predict`, in the file's order, and the section that introduces them.

    `extent` is what extrapolation is judged against; `source` is the data that lags continue from.
    """
    new = read_new_rows(model, config, engine, source)
    frame, encoding = new.frame, model.encoding
    mean, remote = _evaluated(model, frame, extent)
    weights, weighting = _weights(model, new, extent)
    outcome = Estimates.of(mean.value, np.sqrt(mean.se**2 + model.spread**2 / weights), model.df)
    figures = np.array([mean.value, mean.low, mean.high, outcome.low, outcome.high])

    obstacles = _first(_obstacles(model, frame, np.isnan(mean.value)))
    figures[:, list(obstacles)] = np.nan
    beyond = _first(_extrapolations(model, config, new, extent, remote))
    beyond = {at: remark for at, remark in beyond.items() if at not in obstacles}
    undone = _undone(encoding.formula.response, figures)

    names = [n for n in columns_of(*encoding.formula.parts, *encoding.formula.offsets) if n in new.kinds]
    inputs = {name: _cells(frame.columns[name], new.kinds[name]) for name in names}
    ids = (
        spelled(frame.columns[config.id], new.kinds[config.id])
        if config.id in new.kinds and config.id
        else []
    )
    plain, back = _rows(figures), [] if undone is None else _rows(undone)
    predictions = tuple(
        Prediction(
            row,
            **plain[at],
            id=(ids[at] or None) if ids else None,
            inputs={name: cells[at] for name, cells in inputs.items()},
            back_transformed=back[at] if back else None,
            extrapolation=at in beyond,
            note=obstacles.get(at) or " ".join(filter(None, [beyond.get(at), weighting.get(at)])),
        )
        for at, row in enumerate(frame.rows.tolist())
    )
    details = [*_caveats(model, config, new, extent, undone is not None), *new.notes]
    statistics = {"rows": len(frame), "without_prediction": len(obstacles), "extrapolations": len(beyond)}
    answer = _answer(model, figures, len(obstacles), list(beyond))
    return Section("prediction", QUESTION, answer, tuple(details), statistics), predictions


def _evaluated(model: LinearModel, frame: Frame, extent: Extent | None) -> tuple[Estimates, Mask]:
    """The mean response, and which rows have more leverage than any fitted one; a block at a time."""
    encoding, means, remote = model.encoding, [], []
    size = max(BLOCK_CELLS // len(encoding.names), 256)
    for start in range(0, len(frame), size):
        block = frame[start : start + size]
        columns = encoding.matrix(block)
        means.append(np.array(model.at(columns, encoding.offset(block))))
        remote.append(
            extent.remote(model.basis, columns) if extent and model.basis else np.zeros(len(block), bool)
        )
    return Estimates(*np.hstack(means)), np.concatenate(remote)


def _weights(model: LinearModel, new: NewRows, extent: Extent | None) -> tuple[Floats, dict[int, str]]:
    count = len(new.frame)
    if not model.weights or model.rse is None:
        return np.ones(count), {}
    if new.has(model.weights):
        weights = model.encoding.scope.numbers(model.weights, new.frame)
        usable = np.isfinite(weights) & (weights > 0)
        remark = "No interval for one outcome: the weight is missing or not positive."
        return np.where(usable, weights, np.nan), dict(_each(~usable, remark))
    # R assumes a weight of 1, which means something only where the data has weights about that size.
    if extent and extent.weights and not extent.weights[0] <= 1 <= extent.weights[1]:
        return np.full(count, np.nan), dict.fromkeys(range(count), "No interval for one outcome: no weight.")
    return np.ones(count), dict.fromkeys(range(count), "Taken to have weight 1.")


def _each(rows: Mask, remark: str) -> Remarks:
    return ((at, remark) for at in np.flatnonzero(rows).tolist())


def _first(remarks: Remarks) -> dict[int, str]:
    return dict(reversed(list(remarks)))


def _obstacles(model: LinearModel, frame: Frame, failed: Mask) -> Remarks:
    encoding = model.encoding
    scope, right = encoding.scope, (*encoding.formula.parts, *encoding.formula.offsets)
    for node, rows in scope.lacking(requirements_of(*right), frame):
        why = (
            "needs a value that neither the data nor this file gives" if node.calls(*SHIFTS) else "is missing"
        )
        yield from _each(rows, f"No prediction: {node.label} {why}.")
    for node in right:
        if node in encoding.factors:
            unseen = np.flatnonzero(encoding.codes(node, frame) < 0)
            levels = spelled(scope.column(node, frame)[unseen], scope.kind(node))
            for at, level in zip(unseen.tolist(), levels, strict=True):
                yield at, f"No prediction: the fitted rows have no {encoding.label(node)} '{level}'."
        else:
            inner = node.args[0] if node.calls(*BASES) else node
            invalid = ~np.isfinite(scope.numbers(inner, frame))
            yield from _each(invalid, f"No prediction: {inner.label} is not a finite number.")
    aliased = model.basis is not None and len(model.basis.aliasing) > 0
    why = "it depends on an aliased coefficient" if aliased else "the values are too large"
    yield from _each(failed, f"No prediction: {why}.")


def _extrapolations(
    model: LinearModel, config: Config, new: NewRows, extent: Extent | None, remote: Mask
) -> Remarks:
    scope = model.encoding.scope
    for node in measured_inputs(model.encoding):
        if extent and node.label in extent.ranges:
            values, ends = numbers(new.frame, slot(node)), extent.ranges[node.label]
            low, high = (spell(end, "date") if scope.kind(node) == "date" else f"{end:,.6g}" for end in ends)
            remark = f"Extrapolation: in the data, {node.label} runs from {low} to {high}."
            yield from _each((values < ends[0]) | (values > ends[1]), remark)
    where = parse(config.where, "`where`") if config.where else None
    if where and new.has(where) and all(name in scope.kinds for name in columns_of(where)):
        yield from _each(scope.holds(where, new.frame) == 0, "Extrapolation: `where` leaves out such rows.")
    yield from _each(remote, "Extrapolation: this combination of values is further out than any in the data.")


def _undone(response: Node, figures: Floats) -> Floats | None:
    inverse = undo(response)
    if inverse is None or response.kind == "column":
        return None
    with np.errstate(all="ignore"):
        values = inverse(figures)
    ordered = np.vstack([values[:1], np.sort(values[1:3], axis=0), np.sort(values[3:], axis=0)])
    return np.where(np.abs(ordered) < _UNBOUNDED, ordered, np.nan)


def _rows(figures: Floats) -> list[dict[str, float | None]]:
    return [dict(zip(_FIGURES, map(known, row), strict=True)) for row in figures.T.tolist()]


def _cells(values: Column, kind: Kind) -> list[Cell]:
    if isinstance(values, Labels) or kind != "number":
        return [text or None for text in spelled(values, kind)]
    return [*map(known, values.tolist())]


def _answer(model: LinearModel, figures: Floats, failed: int, beyond: list[int]) -> str:
    count = figures.shape[1]
    sentences = [
        f"{counted(count, 'row')} {agreeing(count, 'was', 'were')} predicted."
        if not failed
        else f"{count - failed:,} of {counted(count, 'row')} could be predicted."
    ]
    usual = np.isfinite(figures[4])
    if usual.sum() > usual[beyond].sum():
        usual[beyond] = False
    if usual.any():
        mean, one = np.median((figures[[2, 4]] - figures[0])[:, usual], axis=1).tolist()
        sentences.append(
            f"The 95% interval for {model.encoding.formula.response.label} is typically ±{number(one)} for "
            f"one outcome, and ±{number(mean)} for the mean of many like it."
        )
    if beyond:
        sentences.append(
            f"{counted(len(beyond), 'row')} {agreeing(len(beyond), 'lies', 'lie')} outside the fitted data, "
            "where the intervals hold only if the model's form carries on."
        )
    return " ".join(sentences)


def _caveats(
    model: LinearModel, config: Config, new: NewRows, extent: Extent | None, undone: bool
) -> list[str]:
    caveats = []
    if model.covariance is None or model.rse is None:
        caveats.append("The model has no estimate of its own error, so intervals are left out.")
    elif model.weights and new.has(model.weights):
        caveats.append(f"Each interval for one outcome uses that row's own weight, {model.weights.label}.")
    elif model.weights:
        caveats.append(
            f"The interval for one outcome depends on its weight, {model.weights.label}, which the rows to "
            "predict do not give. Add the column to get each row's own interval."
        )
    if model.rho:
        caveats.append(
            "The intervals use the full variance of the AR(1) errors; the last residual is not used."
        )
    if config.covariance.type != "classical":
        caveats.append(
            f"The {config.covariance.type} covariance protects the interval of the mean. The interval for "
            "one outcome still assumes normal errors of one spread."
        )
    if undone:
        caveats.append("A figure that is transformed back estimates the median outcome, not the mean.")
    if extent is None:
        caveats.append("The range of the fitted data is not known, so extrapolation is not marked.")
    return caveats
