"""The working model's variance function: what the size of the errors follows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.data.frame import spelled
from auditor.design.functions import columns_of
from auditor.design.syntax import column, parse
from auditor.diagnosis.candidates import spline_columns
from auditor.diagnosis.predictors import Grouping, Measure, Predictor
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.specimen import Specimen
from auditor.stats.qr import scaled_inverse_root
from auditor.stats.tails import f_tail

MOST_DRIVERS = 3
_LEAST_IN_A_LEVEL = 2.5  # residual degrees of freedom
_CAP = 4.0  # no row counts for more than this many average residuals
LEAST_DF = 14
NARROWEST = 10  # no row's spread is taken to be under this fraction of the average
_WIDEST = float(np.log(200))
# Without a limit, a curve in the spread would stretch to reach any wild row and excuse it.
_SUPPORT, _REAL_SHARE = 5, 0.05  # the rows of widest spread: a count, and a share
_PAST_SUPPORT = 2.0  # times the narrowest of them
_POWER = 0.7  # makes absolute residuals nearly normal, at little cost in power


@dataclass(frozen=True)
class Driver:
    """One variable's share of the log standard deviation."""

    predictor: Predictor
    form: str  # levels, linear, log, bowl or spline
    basis: Floats | None  # centred and orthonormal on the rows that count; None for levels
    effect: Floats | float = 0.0
    signal: float = 1.0  # the share of the effect's variance that is not noise

    @property
    def columns(self) -> int:
        if isinstance(self.predictor, Grouping):
            return len(self.predictor.levels) - 1
        return 0 if self.basis is None else len(self.basis)


def _level_means(values: Floats, codes: Ints, rows: Mask, prior: float) -> Floats:
    """Each row's level mean, drawn towards 1 by `prior` rows."""
    sizes = np.bincount(codes, rows)
    return np.asarray(((np.bincount(codes, values * rows) + prior) / np.maximum(sizes + prior, 1e-9))[codes])


def _relative(sizes: Floats, log_spread: Floats | float, rows: Mask) -> Floats:
    """Residual sizes over their fitted spread, capped, with mean 1."""
    ratios, count = sizes * np.exp(-log_spread), np.count_nonzero(rows)
    for cap in (_CAP, _CAP, np.inf):
        ratios = np.minimum(ratios * (count / max(float(np.sum(ratios, where=rows)), 1e-150)), cap)
    return np.asarray(ratios)


def total_effect(drivers: Sequence[Driver]) -> Floats | float:
    """Rows that fit exactly, such as a pile of zeros, would otherwise get all the weight."""
    if not drivers:
        return 0.0
    total = np.atleast_1d(np.minimum(sum(driver.effect for driver in drivers), _WIDEST))
    return np.asarray(np.maximum(total, np.log(np.exp(total[:: -(-len(total) // 2000)]).mean() / NARROWEST)))


def supported_spread(drivers: Sequence[Driver], rows: Mask, far: Mask) -> Floats | float:
    """Each row's standard deviation, carried only a little way past what `rows` bear out.

    For a `far` row, that is what a real share of them bear out.
    """
    if not drivers:
        return 1.0
    spread = np.exp(np.atleast_1d(total_effect(drivers)))
    widest = np.sort(spread[rows])[::-1][: max(_SUPPORT, round(_REAL_SHARE * np.count_nonzero(rows)))]
    supported = np.where(far, widest[-1], widest[:_SUPPORT][-1])
    return np.asarray(np.minimum(spread, _PAST_SUPPORT * supported))


def fit_drivers(drivers: Sequence[Driver], sizes: Floats, rows: Mask) -> list[Driver]:
    """A gamma regression with a log link, one driver at a time."""
    drivers = list(drivers)
    for _ in range(15):
        moved = 0.0
        for index, driver in enumerate(drivers):
            ratios = _relative(sizes, total_effect(drivers), rows)
            if isinstance(driver.predictor, Grouping):
                own = ratios * np.exp(driver.effect)
                effect = np.log(
                    _level_means(own / (own @ rows / rows.sum()), driver.predictor.codes, rows, 1.0)
                )
            else:
                assert driver.basis is not None
                effect = driver.effect + np.clip(
                    driver.basis @ ((ratios - 1) * rows) @ driver.basis, -1.5, 1.5
                )
            moved = max(moved, float(np.abs(effect - driver.effect) @ rows / rows.sum()))
            drivers[index] = replace(driver, effect=effect)
        if moved < 0.01:
            break
    return drivers


def shaped(measure: Measure, form: str, rows: Mask) -> Driver:
    # A little way past the ordinary rows, but not as far as a mis-keyed one.
    inner, middle = measure.inner, measure.quantile(0.5)
    reach = np.clip(measure.values, *(middle + 1.4 * (end - middle) for end in (inner.min(), inner.max())))
    if form == "linear":
        columns = ((reach - middle) / measure.spread)[None]
    elif form == "log":
        columns = np.log(inner)[None]
    elif form == "bowl":
        columns = np.array([measure.tamed, measure.tamed**2])
    else:
        columns = spline_columns(measure, (0.15, 0.5, 0.85))[1:]
    columns = columns - (columns @ rows / rows.sum())[:, None]
    return Driver(measure, form, scaled_inverse_root((columns * rows) @ columns.T) @ columns)


def forms_for(measure: Measure, rows: Mask) -> Iterator[Driver]:
    yield shaped(measure, "linear", rows)
    if measure.distinct > 2:
        if measure.inner.min() > 0 and measure.quantile(0.98) > 2 * measure.quantile(0.02):
            yield shaped(measure, "log", rows)
        yield shaped(measure, "bowl", rows)
    if measure.distinct > 12 and rows.sum() >= 500:
        yield shaped(measure, "spline", rows)


def _f_test(predictor: Predictor, centred: Floats, rows: Mask, free: Floats) -> tuple[float, float]:
    """The p-value and F of the strongest plain pattern in `centred` sizes along the predictor."""
    count, total = int(np.count_nonzero(rows)), max(float(centred @ centred), 1e-150)

    # Residuals that share a coefficient are tied in size: in a pair with its own level they are equal.
    independent = float(np.mean(free, where=rows))

    def test(gain: float, df: int, tried: float = 1) -> tuple[float, float]:
        left = count * independent - df - 1
        if df < 1 or left < 5:
            return 1.0, 0.0
        f = gain / df / max((total - gain) / left, 1e-150)
        return tried * f_tail(f, df, left), f

    if isinstance(predictor, Grouping):
        sizes = np.bincount(predictor.codes, rows)
        large = np.bincount(predictor.codes, free * rows) >= _LEAST_IN_A_LEVEL
        gain = np.bincount(predictor.codes, centred) ** 2 @ (large / np.maximum(sizes, 1))
        return test(float(gain), int(large.sum()) - bool((large == (sizes > 0)).all()))
    results = []
    for values, tried in ((predictor.tamed, 1 / 0.75), (np.abs(predictor.tamed), 1 / 0.25)):
        spread = values**2 @ rows - (values @ rows) ** 2 / count
        results.append(test(float((values @ centred) ** 2 / spread) if spread > 1e-9 else 0.0, 1, tried))
    return min(results, key=lambda result: (result[0], -result[1]))


def suspects(regression: Regression) -> list[Predictor]:
    specimen = regression.errors.specimen
    found = list(specimen.predictors)
    if len(found) > 1:
        fitted = specimen.response - regression.residuals * specimen.unit / specimen.root_weights
        found.append(Measure.of("the fitted value", None, fitted, specimen.sample.typical))
    return found + _outside_the_formula(specimen)


def _outside_the_formula(specimen: Specimen) -> list[Predictor]:
    found: list[Predictor] = []
    taken = {predictor.columns for predictor in specimen.predictors}
    config, frame = specimen.config, specimen.sample.frame
    if specimen.time and specimen.time.columns not in taken:
        found.append(specimen.time)
    groups = specimen.groups
    if (
        config.group
        and groups is not None
        and (config.group,) not in taken
        and len(groups) >= 10 * (groups[-1] + 1)
    ):
        firsts = np.flatnonzero(np.diff(groups, prepend=-1))
        names = spelled(frame.columns[config.group][firsts], specimen.fit.encoding.scope.kinds[config.group])
        found.append(Grouping(config.group, column(config.group), groups, tuple(names)))
    if weights := specimen.fit.design.spec.weights:
        values = 2 * np.log(specimen.root_weights)
        if columns_of(weights) not in taken and np.ptp(values) > 1e-9:
            found.append(
                Measure.of(
                    "the log of the weight", parse(f"log({weights.text})"), values, specimen.sample.typical
                )
            )
    return found


def fresh_residuals(regression: Regression, held: Mask) -> tuple[Floats, Mask]:
    """Residuals with any correlation taken out, and the rows that speak to their spread."""
    errors, specimen = regression.errors, regression.errors.specimen
    fresh = errors.innovations(regression.residuals) * errors.spread
    # The end of a tail may not bend the spread, but it does speak to its trend.
    rows = errors.used | (specimen.outside & ~specimen.apart & ~held & specimen.sample.searchable)
    # Rows held on both sides may be a noisy segment. A cluster on one side is not a matter of variance.
    near = held & specimen.sample.searchable & ~specimen.isolated
    if near.any() and 0.2 <= np.mean(regression.residuals[near] > 0) <= 0.8:
        rows = rows | near
    if errors.correlation.lags and specimen.groups is not None:
        # A series' first row has no past to take out, so it still holds all that its group shares.
        rows = rows & specimen.clock.has_earlier(1)
    leverage = specimen.leverage
    return fresh / np.sqrt(1 - np.minimum(leverage, 0.9)), rows & (leverage < 0.9)


def _loss(drivers: Sequence[Driver], sizes: Floats, rows: Mask) -> float:
    """A deviance that grows slowly past the cap, plus BIC's price for the columns."""
    effect = total_effect(drivers)
    raw = sizes * np.exp(-effect)
    ratios = _relative(sizes, effect, rows)
    uncapped = rows & (ratios < ratios.max())
    scale = raw @ uncapped / max(ratios @ uncapped, 1e-150) or 1.0
    excess = np.log(np.maximum(raw / scale / _CAP, 1))
    columns = sum(driver.columns for driver in drivers)
    return float(
        3.5 * (effect + np.log(scale) + ratios + _CAP * excess) @ rows + columns * np.log(rows.sum())
    )


def _size_scores(residuals: Floats, rows: Mask) -> Floats:
    """With skewed errors, an error in the fitted mean changes the sizes too. This is Im's correction."""
    some = residuals[rows][:: -(-len(rows) // 2000)]
    slope = np.mean(np.abs(some + 0.25) ** _POWER - np.abs(some - 0.25) ** _POWER) / 0.5
    return np.asarray(np.abs(residuals) ** _POWER - slope * residuals)


def find_drivers(regression: Regression, held: Mask, level: float) -> list[Driver]:
    signs, rows = fresh_residuals(regression, held)
    sizes = np.abs(signs)
    candidates = suspects(regression)
    free = 1 - regression.errors.specimen.leverage
    drivers: list[Driver] = []
    if rows.sum() - len(regression.errors.root) < LEAST_DF or regression.scale < 1e-7:
        return drivers
    while candidates and len(drivers) < MOST_DRIVERS:
        scores = _size_scores(np.copysign(_relative(sizes, total_effect(drivers), rows), signs), rows)
        centred = (scores - scores @ rows / rows.sum()) * rows
        tests = {predictor: _f_test(predictor, centred, rows, free) for predictor in candidates}
        real = [predictor for predictor, (p, _) in tests.items() if p < level / len(candidates)]
        options = []
        for predictor in sorted(real, key=lambda p: (tests[p][0], -tests[p][1]))[:2]:
            forms = (
                [Driver(predictor, "levels", None)]
                if isinstance(predictor, Grouping)
                else forms_for(predictor, rows)
            )
            signal = 1 - 1 / max(tests[predictor][1], 1)
            options += [fit_drivers([*drivers, replace(form, signal=signal)], sizes, rows) for form in forms]
        if not options:
            break
        drivers = min(options, key=lambda option: _loss(option, sizes, rows))
        candidates.remove(drivers[-1].predictor)
    return drivers
