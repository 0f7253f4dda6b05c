"""Would another kind of model predict better? Each is tried on the same rows and folds as this one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from auditor.analyses.neighbours import coordinates, neighbour_errors, rows_for_neighbours
from auditor.analyses.shrinkage import METHODS, shrinkage_errors
from auditor.analyses.subject import Subject
from auditor.analyses.validation import Validation, root_mean_square
from auditor.arrays import Floats, Ints
from auditor.plots import Line, Plot, Points
from auditor.results import Section, Table
from auditor.stats.tails import t_bound
from auditor.wording import counted, listed, number, percent

_FEWEST_ROWS = 20
_MANY_PREDICTORS = 4  # from here on, neighbours are seldom near
_WORTHWHILE = 0.02  # the least change in error that is called a difference
_KNN = "K-nearest-neighbours"


@dataclass(frozen=True)
class _Match:
    title: str
    setting: str
    rows: int
    error: float
    linear: float
    beyond_chance: bool

    @property
    def gain(self) -> float:
        return 1 - self.error / self.linear

    @property
    def decided(self) -> bool:
        return self.beyond_chance and abs(self.gain) >= _WORTHWHILE

    @property
    def verdict(self) -> str:
        return "No clear difference" if not self.decided else "Better" if self.gain > 0 else "Worse"


def challengers(subject: Subject, validation: Validation) -> Section | None:
    specimen, wanted = subject.specimen, dict.fromkeys(subject.case.config.challengers)
    if not wanted or not any(v.test.df for v in subject.variables):
        return None
    shrinking = [name for name in wanted if name in METHODS]
    question = f"Would {'another kind of' if shrinking else 'a non-parametric'} model do better?"
    rows = rows_for_neighbours(specimen)
    if validation.scored[rows].sum() < _FEWEST_ROWS or len(np.unique(validation.folds[rows])) < 2:
        answer = f"Not compared: {counted(specimen.n, 'row')} give cross-validation too little to go on."
        return Section("challengers", question, answer)
    matches, plots, details = [], [], []
    if "knn" in wanted:
        match, plot = _neighbours(subject, validation, rows)
        matches, plots, details = [match], [plot], _cautions(subject, match)
    everything = np.arange(len(specimen))
    for method, at, errors in shrinkage_errors(validation, shrinking) if shrinking else ():
        penalties = method.penalties
        setting = counted(at + 1, "component") if penalties is None else f"penalty {number(penalties[at], 2)}"
        matches.append(
            _match(
                method.title, setting, validation, everything, errors, validation.errors, validation.weights
            )
        )
    details.append(
        f"Tuning and scoring use the same folds, which flatters a challenger a little ({validation.method})."
    )
    details += ["This model is refitted by least squares in each."] * (subject.fit.estimator != "ols")
    return Section(
        "challengers",
        question,
        _answer(matches),
        (" ".join(details),),
        {
            m.title: {"setting": m.setting, "rows": m.rows, "cv_rmse": m.error, "linear_cv_rmse": m.linear}
            for m in matches
        },
        (_table(matches),) if shrinking else (),
        subject.sampled,
        tuple(plots),
    )


def _match(
    title: str,
    setting: str,
    validation: Validation,
    rows: Ints,
    errors: Floats,
    linear: Floats,
    weights: Floats,
) -> _Match:
    """Squared errors are compared row by row, or fold by fold where rows are not independent."""
    weights = weights * validation.scored[rows]
    gains: Any = weights * (linear**2 - errors**2)
    if not validation.independent:
        gains = np.bincount(np.unique(validation.folds[rows], return_inverse=True)[1], gains)
    beyond_chance = abs(gains.mean()) * len(gains) ** 0.5 > t_bound(0.05, len(gains) - 1) * gains.std(ddof=1)
    error, against = root_mean_square(np.array([errors, linear]), weights).tolist()
    return _Match(title, setting, len(rows), error, against, bool(beyond_chance))


def _neighbours(subject: Subject, validation: Validation, rows: Ints) -> tuple[_Match, Plot]:
    specimen = subject.specimen
    weights = specimen.root_weights[rows] ** 2
    errors = neighbour_errors(
        coordinates(specimen, rows), validation.target[rows], weights, validation.folds[rows]
    )
    by_k, k = root_mean_square(errors, weights * validation.scored[rows]), np.arange(1.0, len(errors) + 1)
    best = int(np.argmin(by_k))
    match = _match(
        _KNN, f"K = {best + 1}", validation, rows, errors[best], validation.errors_within(rows), weights
    )
    layers = (
        Line(k, by_k, "data", "Nearest neighbours", series=1),
        Line(k[[0, -1]], np.full(2, match.linear), "model", "This model"),
        Points(k[[best]], by_k[[best]], legend=f"Best: {match.setting}", series=1),
    )
    caption = "Lower is better. Few neighbours follow the noise; many smooth the pattern away."
    y_label = f"Cross-validated error in {subject.response.label}"
    return match, Plot("Nearest neighbours against this model", caption, "K", y_label, layers, "log")


def _answer(matches: list[_Match]) -> str:
    winners = [match for match in matches if match.decided and match.gain > 0]
    best = max(winners or matches, key=lambda match: match.gain)
    who = f"{best.title} ({best.setting})"
    errors = f"a cross-validated error of {number(best.error)}, against {number(best.linear)} for this model"
    if winners:
        hint = " That suggests a missed curve or interaction, or stray rows." * (best.title == _KNN)
        others = [match.title for match in winners if match is not best]
        also = f" {listed(others)} also did better." * bool(others)
        return f"Yes. {who} has {errors}: {percent(best.gain)} lower.{hint}{also}"
    figures = f"The closest, {who}, has {errors}" if len(matches) > 1 else f"{who} has {errors}"
    if best.gain <= 0:
        return f"No. {figures}."
    if best.gain < _WORTHWHILE:
        return f"No. {figures}: too small a gain to matter."
    return f"Not clearly. {figures}: a gain that could be chance."


def _cautions(subject: Subject, match: _Match) -> list[str]:
    count, cautions = len(subject.specimen.predictors), []
    if count >= _MANY_PREDICTORS:
        verdict = (
            ""
            if match.decided and match.gain > 0
            else ", so its failing to win does not show that the formula is right"
        )
        cautions.append(
            f"With {count:,} predictors a row has few close neighbours, which handicaps the method{verdict}."
        )
    if match.rows < subject.specimen.n:
        cautions.append(
            f"For the neighbours, both models were given the same {match.rows:,} of the "
            f"{subject.specimen.n:,} rows; more rows tend to help the neighbours most."
        )
    return cautions


def _table(matches: list[_Match]) -> Table:
    return Table(
        "Challengers",
        (
            ("Method", "text"), ("Setting", "text"), ("Rows", "count"), ("Error", "number"),
            ("This model's", "number"), ("Verdict", "text"),
        ),
        tuple(
            (m.title, m.setting, m.rows, m.error, m.linear, m.verdict)
            for m in sorted(matches, key=lambda match: -match.gain)
        ),
        "Cross-validated root mean square errors. Penalties are on standardized columns and response.",
    )  # fmt: skip
