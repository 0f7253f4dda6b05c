"""Before and after a remedy: the checks, the cross-validated error, the coefficients and a plot."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.checks import heteroscedasticity, nonlinearity
from auditor.checks.autocorrelation_plots import correlogram
from auditor.checks.verdicts import CAUSES
from auditor.design.response import undo
from auditor.diagnosis.case import Case
from auditor.diagnosis.folds import cross_validated_residuals, folds_of
from auditor.diagnosis.predictors import Measure
from auditor.diagnosis.within import has_group_levels
from auditor.plots import Intervals, Plot, Rule
from auditor.remedies.trial import Trial
from auditor.results import CellKind, Coefficient, Table
from auditor.stats.clock import Autoregression
from auditor.wording import listed, percent, times

_SHOWN = 8


def _errors(case: Case, audited: Case, folds: Ints) -> Floats:
    """Cross-validated errors on the audited response's scale."""
    specimen, fit = case.specimen, case.fit
    errors = cross_validated_residuals(specimen, folds)
    if fit.estimator != "ols":  # the folds refit by least squares, so add back what the estimator changes
        design = fit.encoding.matrix(specimen.sample.frame)[fit.solution.kept]
        errors = errors - (fit.estimates - specimen.estimates) @ design
    # AR(1) errors are judged one step ahead, as a lagged response and differences are.
    errors = Autoregression(specimen.clock, fit.solution.rho).unforeseen(errors)
    response, audited_response = fit.encoding.formula.response, audited.fit.encoding.formula.response
    observed = specimen.response
    if response != audited_response and response.calls("diff"):  # an error in the change is one in the level
        response = response.args[0]
        observed = fit.encoding.scope.numbers(response, specimen.sample.frame)
    inverse = undo(response, audited_response)
    if response == audited_response or inverse is None:
        return errors
    # Duan's smearing: the mean on the original scale is not the inverse of the mean on this one.
    spread = np.quantile(errors[specimen.sample.typical], np.arange(0.025, 1, 0.05))
    spread -= spread.mean()
    seen = np.clip(observed - errors + spread[:, None], observed.min(), observed.max())
    return np.asarray(inverse(observed) - inverse(seen).mean(axis=0))


def cross_validated_errors(audited: Case, case: Case, rows: Mask | None = None) -> tuple[float, float]:
    """RMSE before and after, with the same folds, on the rows that both models use or those of `rows`."""
    before, after = audited.specimen, case.specimen
    _, mine, theirs = np.intersect1d(before.sample.frame.rows, after.sample.frame.rows, True, True)
    folds, carried = folds_of(before)[0].copy(), folds_of(after)[0].copy()
    if has_group_levels(after):  # it cannot predict a group that it has not seen
        folds[mine] = carried[theirs]
    carried[theirs] = folds[mine]
    # Two samples of large data share only their even part.
    mass = before.sample.mass if len(theirs) == len(after) else before.sample.typical
    weights = (mass * before.root_weights**2 * (True if rows is None else rows))[mine]
    errors = _errors(audited, audited, folds)[mine], _errors(case, audited, carried)[theirs]
    was, becomes = (float(np.sqrt(np.average(found**2, weights=weights))) for found in errors)
    return was, becomes


def outcome(
    cleared: Sequence[str],
    eased: Sequence[str],
    left: Sequence[str],
    new: Sequence[str],
    errors: tuple[float, float],
) -> str:
    def clauses(groups: Mapping[str, Sequence[str]]) -> str:
        return " and ".join(
            f"{verb} {listed((CAUSES[name] for name in names), 8)}" for verb, names in groups.items() if names
        )

    good, bad = clauses({"clears": cleared, "lessens": eased}), clauses({"leaves": left, "brings out": new})
    text = f"It {', but '.join(filter(None, [good, bad])) or 'changes no verdict'}."
    ratio = errors[1] / errors[0] if errors[0] else 1
    if ratio >= 2:
        text += f" Cross-validated error is {times(ratio)} as large."
    elif abs(ratio - 1) >= 0.01:
        text += f" Cross-validated error {'rises' if ratio > 1 else 'falls'} by {percent(abs(ratio - 1))}."
    return text


def _moved(before: Coefficient, after: Coefficient) -> float:
    if not before.se or not after.se:
        return 0.0
    shift = abs((after.estimate or 0) - (before.estimate or 0)) / before.se
    return shift + 3 * abs(float(np.log(after.se / before.se)))


def coefficient_table(audited: Case, case: Case) -> Table:
    before, after = ({c.name: c for c in side.fit.coefficients} for side in (audited, case))
    # One column of a spline means nothing by itself.
    splines = {
        name for term in case.fit.encoding.terms if term.parts[0].calls("ns", "bs") for name in term.names
    }
    group = (case.config.group,)
    levels = {name for term in case.fit.encoding.terms if term.variables == group for name in term.names}
    names = [name for name in before | after if name not in splines and name not in levels]
    if len(names) > _SHOWN:
        names.sort(
            key=lambda name: -_moved(before[name], after[name]) if name in before and name in after else -3
        )
    sides = [[side.get(name) or Coefficient(name) for side in (before, after)] for name in names[:40]]
    columns: list[tuple[str, CellKind]] = [("Coefficient", "text")]
    for side in ("Before", "After"):
        columns += [(side, "number"), (f"{side} SE", "number"), (f"{side} p", "p")]
    response = case.fit.encoding.formula.response
    notes = [f"After the change the response is {response.label}."] * (
        response != audited.fit.encoding.formula.response
    )
    notes += ["The columns of splines are not listed."] * bool(splines)
    notes += ["The groups' own levels are not listed."] * bool(levels)
    rows = tuple((old.name, old.estimate, old.se, old.p, new.estimate, new.se, new.p) for old, new in sides)
    return Table("Coefficients before and after", tuple(columns), rows, " ".join(notes))


def plots(audited: Case, trial: Trial, target: str) -> tuple[Plot, ...]:
    case, specimen = trial.case, trial.case.specimen
    if not trial.changes.keys() & {"formula", "weights"} or target == "collinearity":
        return _intervals(audited, case)
    fitted = Measure.of("fitted values", None, specimen.fitted, specimen.sample.typical)
    if target == "autocorrelation":
        plot = correlogram(case)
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
    layers: list[Intervals] = []
    for legend, side in (("Before", before), ("After", after)):
        figures = np.array([(side[n].estimate, side[n].ci_low, side[n].ci_high) for n in names], float).T
        estimates, low, high = figures / unit
        layers.append(Intervals(tuple(names), estimates, low, high, "model" if layers else "data", legend))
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
