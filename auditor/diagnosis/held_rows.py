"""The rows that the working model holds out, found from a start that masked clusters cannot capture."""

from collections.abc import Sequence

import numpy as np

from auditor.arrays import Floats, Mask
from auditor.diagnosis.predictors import FAR, Measure
from auditor.diagnosis.regression import Regression
from auditor.diagnosis.specimen import Specimen
from auditor.diagnosis.variance import Driver
from auditor.diagnosis.whitening import Errors
from auditor.stats.sampling import largest, lottery
from auditor.stats.tails import t_bound

COVERAGE = 0.72  # least trimmed squares fits this share of the rows
MOST_HELD = 0.3
_START_ROWS, _START_COLUMNS = 1_200, 30
_TURNING_ROWS = 10


def outlier_bound(level: float, n: int, df: int) -> float:
    return t_bound(level / n, max(df, 1))


def _is_mostly_one_value(specimen: Specimen) -> bool:
    """A robust fit would then describe that value, and call every other row an outlier."""
    return specimen.binary_response or specimen.pile[1] > 0.5


def _trimmed_fit(specimen: Specimen, rows: Mask) -> Floats:
    """Residuals from least trimmed squares, by concentration steps from several starts."""
    at = np.flatnonzero(rows & specimen.sample.typical)
    at = at[:: -(-len(at) // _START_ROWS)]
    design, response = specimen.basis[:, at], specimen.residuals[at]
    width, count = design.shape
    covered = min(max(int(COVERAGE * count), (count + width + 1) // 2) + 1, count)
    remoteness = specimen.remoteness[at]
    starts = [np.ones(count, bool), remoteness <= np.median(remoteness)]
    if width <= 8:
        tickets = lottery(np.arange(16 * count)).reshape(16, count)
        starts += list(tickets <= np.sort(tickets)[:, [min(width + 1, count - 1)]])
    chosen = np.array(starts)
    gram = design @ design.T
    # A little of every row keeps a level that a subset misses near its least-squares value.
    anchor = 1e-6 * gram + 1e-12 * np.trace(gram) * np.eye(width)
    for step in range(8):
        weighted = design * chosen[:, None]
        shifts = np.linalg.solve(weighted @ design.T + anchor, (weighted @ response)[..., None])[..., 0]
        squares = (response - shifts @ design) ** 2
        chosen = squares <= np.partition(squares, covered - 1)[:, [covered - 1]]
        best = np.argsort((squares * chosen).sum(axis=1))[: 3 if step else None]
        chosen, shift = chosen[best], shifts[best[0]]
    return np.asarray(specimen.residuals - shift @ specimen.basis)


def starting_rows(specimen: Specimen, usable: Mask, level: float) -> Mask:
    """Rows to hold out at first. Those that turn out to fit are let back in."""
    isolated = specimen.isolated
    rows, width = usable & ~isolated, len(specimen.q)
    count = int(np.count_nonzero(rows & specimen.sample.typical))
    if _is_mostly_one_value(specimen) or count < width + 5:
        return np.zeros(len(rows), bool)
    if width <= _START_COLUMNS and count >= 3 * width:
        residuals = _trimmed_fit(specimen, rows)
    else:
        residuals = Regression(Errors(specimen, rows)).residuals if isolated.any() else specimen.residuals
    typical = residuals[rows & specimen.sample.typical]
    centre = np.median(typical)
    # The 70th percentile of a normal's size is 1.036; trimmed residuals run small when rows are few.
    scale = np.quantile(np.abs(typical - centre), 0.7) / 1.036 * (1 + 2 * width / count)
    if scale < 1e-12:
        return isolated
    return np.asarray(
        isolated | (np.abs(residuals - centre) > outlier_bound(level, specimen.n, count - width) * scale)
    )


def surprises(regression: Regression) -> Floats:
    """Each row's residual over its standard error, were the row not in the fit."""
    errors = regression.errors
    scores = errors.innovations(regression.residuals) / max(regression.scale, 1e-9)
    at = np.flatnonzero((np.abs(scores) > 2.5) | (errors.specimen.leverage > 0.1) | ~errors.used)
    leverage, used, df = regression.leverage(at), errors.used[at], max(regression.df, 2)
    inside = scores[at] ** 2 / np.maximum(1 - leverage, 1e-4) * (leverage < 1 - 1e-4)
    deleted = inside * (df - 1) / np.maximum(df - inside, 1e-9)
    scores[at] = np.copysign(np.sqrt(np.where(used, deleted, scores[at] ** 2 / (1 + leverage))), scores[at])
    return scores


def rows_to_hold(regression: Regression, held: Mask, level: float, drivers: Sequence[Driver]) -> Mask:
    specimen, df = regression.errors.specimen, regression.df
    if _is_mostly_one_value(specimen) or df < 4:
        return np.zeros(len(held), bool)
    # An estimated variance function is least sure where the errors are widest.
    df = max(df // (1 + 3 * sum(driver.columns for driver in drivers)), min(df, 12))
    sizes, isolated = np.abs(surprises(regression)), specimen.isolated
    beyond = sizes > outlier_bound(0.7 * level, specimen.n, df - 1)
    if isolated.any():  # few enough to be tested on their own, which a far row's wide error bar needs
        beyond |= isolated & (sizes > outlier_bound(0.3 * level, int(isolated.sum()), df - 1))
    for measure in specimen.measures:  # the few of a stray cluster that happen to fit would mask the rest
        for side in (1, -1) if measure.apart.any() else ():
            cluster = measure.apart & (side * measure.standard > 0)
            if np.count_nonzero(cluster) >= 4 and beyond[cluster].mean() > 0.6:
                miss = np.median(regression.residuals[cluster & beyond])
                beyond |= cluster & (regression.residuals * np.sign(miss) > abs(miss) / 2)
    for term in regression.terms:  # a curve cannot be carried so far, and a straight line there is wrong
        if term.kind == "curve" and isinstance(bent := term.predictors[0], Measure):
            beyond |= bent.apart & specimen.outside & (np.abs(bent.standard) > 1.5 * FAR)
            beyond &= ~_continue_the_curve(regression, bent)
    beyond &= np.abs(regression.residuals) > specimen.rounding * specimen.root_weights
    beyond &= ~_unspanned(regression, beyond)
    mass = specimen.sample.mass
    return beyond if mass @ beyond <= MOST_HELD * mass.sum() else np.zeros(len(held), bool)


def _continue_the_curve(regression: Regression, measure: Measure) -> Mask:
    """Rows at the end of a tail that miss on the side to which the rows before them are already turning."""
    found = np.zeros(len(measure.values), bool)
    for side in (1, -1):
        ends = measure.unsupported & ~measure.apart & (side * measure.standard > 0)
        if ends.any():
            before = largest(np.where(measure.unsupported, -np.inf, side * measure.standard), _TURNING_ROWS)
            found |= ends & (
                regression.residuals * np.median(regression.errors.specimen.residuals[before]) > 0
            )
    return found


def _unspanned(regression: Regression, held: Mask) -> Mask:
    """Held rows that nothing else speaks for, such as every row of a small level."""
    errors = regression.errors
    found = np.zeros(len(held), bool)
    if len(errors.root) < len(errors.design) and held.any():
        design = errors.specimen.basis[:, held]
        spanned = np.linalg.qr(errors.gram @ errors.root.T).Q
        left = design - spanned @ (spanned.T @ design)
        found[held] = np.linalg.norm(left, axis=0) > 1e-3 * np.linalg.norm(design, axis=0)
    return found
