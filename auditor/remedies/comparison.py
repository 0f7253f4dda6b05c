"""Before and after a remedy: the checks, the cross-validated error, the coefficients and a plot."""

from dataclasses import replace

import numpy as np

from auditor.arrays import Floats
from auditor.checks import autocorrelation, heteroscedasticity, nonlinearity
from auditor.design.response import undo
from auditor.diagnosis.case import Case
from auditor.diagnosis.folds import cross_validated_residuals, folds_of
from auditor.diagnosis.predictors import Measure
from auditor.plots import Intervals, Plot, Rule
from auditor.remedies.trial import Trial
from auditor.results import Coefficient, Table
from auditor.wording import listed, percent

_SHOWN = 8


def _errors(case: Case, audited: Case, folds: Floats) -> Floats:
    """Cross-validated errors on the audited response's scale."""
    specimen, fit = case.specimen, case.fit
    errors = cross_validated_residuals(specimen, folds.astype(int))
    if fit.estimator != "ols":  # the folds refit by least squares, so add back what the estimator changes
        design = fit.encoding.matrix(specimen.sample.frame)[fit.solution.kept]
        errors = errors - (fit.estimates - specimen.estimates) @ design
    response = fit.encoding.formula.response
    inverse = undo(response)
    if response == audited.fit.encoding.formula.response or inverse is None:
        return errors
    # Duan's smearing: the mean on the original scale is not the inverse of the mean on this one.
    spread = np.quantile(
        (specimen.response - specimen.fitted)[specimen.sample.typical], np.arange(0.025, 1, 0.05)
    )
    seen = np.clip(
        specimen.response - errors + spread[:, None], specimen.response.min(), specimen.response.max()
    )
    return inverse(specimen.response) - inverse(seen).mean(axis=0)


def cross_validated_errors(audited: Case, case: Case) -> tuple[float, float]:
    """RMSE before and after, on the rows that both models use and with the same folds."""
    before, after = audited.specimen, case.specimen
    _, mine, theirs = np.intersect1d(before.sample.frame.rows, after.sample.frame.rows, True, True)
    folds = folds_of(before)[0] * 1.0
    carried = folds_of(after)[0] * 1.0
    carried[theirs] = folds[mine]
    # Two samples of large data share only their even part.
    same_sample = len(theirs) == len(after)
    weights = (before.sample.mass if same_sample else before.sample.typical)[mine] * before.root_weights[
        mine
    ] ** 2
    errors = _errors(audited, audited, folds)[mine], _errors(case, audited, carried)[theirs]
    return float(np.sqrt(weights @ errors[0] ** 2 / weights.sum())), float(
        np.sqrt(weights @ errors[1] ** 2 / weights.sum())
    )


def outcome(audited: Trial, trial: Trial, targets: tuple[str, ...], errors: tuple[float, float]) -> str:
    cleared = [name for name in audited.checks if name in audited.flagged and trial.clears(name)]
    left = [name for name in targets if name not in cleared and name in audited.flagged]
    new = [
        name
        for name in trial.checks
        if name in trial.flagged - audited.flagged and not audited.checks[name].explained_by
    ]
    clauses = [f"clears {listed(cleared, 8)}"] * bool(cleared) + [f"leaves {listed(left, 8)}"] * bool(left)
    clauses += [f"brings out {listed(new)}"] * bool(new)
    text = (
        f"It {(' but ' if cleared else ' and ').join(clauses[:2])}{''.join(f', and {c}' for c in clauses[2:])}"
        if clauses
        else "It changes no verdict"
    )
    change = errors[1] / errors[0] - 1 if errors[0] else 0
    if abs(change) >= 0.01:
        text += f"; cross-validated error {'rises' if change > 0 else 'falls'} by {percent(abs(change))}"
    return f"{text}.{' No finding is left.' * (bool(cleared) and not trial.flagged)}"


def _moved(before: Coefficient | None, after: Coefficient | None) -> float:
    if not before or not after or not before.se or not after.se:
        return np.inf
    return abs((after.estimate or 0) - (before.estimate or 0)) / before.se + 3 * abs(
        float(np.log(after.se / before.se))
    )


def coefficient_table(audited: Case, case: Case) -> Table:
    before, after = ({c.name: c for c in side.fit.coefficients} for side in (audited, case))
    names = list(after | before)
    if len(names) > 12:
        names.sort(key=lambda name: -_moved(before.get(name), after.get(name)))
    sides = [[side.get(name) or Coefficient(name) for side in (before, after)] for name in names[:40]]
    kinds = ("", "number"), (" SE", "number"), (" p", "p")
    rescaled = case.fit.encoding.formula.response != audited.fit.encoding.formula.response
    return Table(
        "Coefficients before and after",
        (
            ("Coefficient", "text"),
            *((f"{side}{suffix}", kind) for side in ("Before", "After") for suffix, kind in kinds),
        ),  # type: ignore[misc]
        tuple((old.name, old.estimate, old.se, old.p, new.estimate, new.se, new.p) for old, new in sides),
        f"After the change the response is {case.fit.encoding.formula.response.label}." * rescaled,
    )


def plots(audited: Case, trial: Trial, target: str) -> tuple[Plot, ...]:
    case, specimen = trial.case, trial.case.specimen
    if not trial.changes.keys() & {"formula", "weights"} or target == "collinearity":
        return _intervals(audited, case)
    fitted = Measure.of("fitted values", None, specimen.fitted, specimen.sample.typical)
    if target == "autocorrelation":
        plot = autocorrelation.correlogram(case)
    elif target == "heteroscedasticity":
        drivers = [driver.predictor.name for driver in audited.working.drivers]
        plot = heteroscedasticity.scale_location(
            case, next((m for m in specimen.measures if m.name in drivers), fitted)
        )
    else:
        bent = [p.name for term in audited.working.terms("curve", "product")[:1] for p in term.predictors]
        along = specimen.time if target in ("stability", "stationarity") else None
        plot = nonlinearity.residual_plot(
            case, along or next((m for m in specimen.measures if m.name in bent), fitted)
        )
    return (replace(plot, title=f"After the change: {plot.title[0].lower()}{plot.title[1:]}"),)


def _intervals(audited: Case, case: Case) -> tuple[Plot, ...]:
    before, after = (
        {c.name: c for c in side.fit.coefficients[int(side.fit.encoding.formula.intercept) :] if c.se}
        for side in (audited, case)
    )
    names = sorted(
        (name for name in before if name in after), key=lambda name: -_moved(before[name], after[name])
    )[:_SHOWN]
    if not names:
        return ()
    unit = np.array([before[name].se for name in names], float)
    layers = []
    for legend, side in (("Before", before), ("After", after)):
        figures = (
            np.array([(side[n].estimate, side[n].ci_low, side[n].ci_high) for n in names], float).T / unit
        )
        layers.append(
            Intervals(tuple(names), *figures, tone="data" if legend == "Before" else "model", legend=legend)
        )  # type: ignore[misc]
    caption = "The coefficients that change most, with 95% intervals."
    return (
        Plot(
            "Coefficients before and after",
            caption,
            "Estimate, in its original standard errors",
            "",
            (Rule("x", 0), *layers),
        ),
    )
