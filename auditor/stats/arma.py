"""The ARMA order of a series, by Hannan and Rissanen's two regressions and BIC."""

from itertools import product

import numpy as np

from auditor.arrays import Floats
from auditor.stats.clock import Clock


def arma_order(values: Floats, clock: Clock) -> tuple[int, int] | None:
    """None where the series is too short to tell."""
    reach = int(min(12, len(values) // 10))
    rows = clock.unbroken_for >= reach + 2
    if reach < 3 or rows.sum() < 30:
        return None
    past = np.array([clock.lagged(values, lag) for lag in range(1, reach + 1)])
    shocks = values - np.linalg.lstsq(past[:, rows].T, values[rows])[0] @ past
    columns = np.vstack([past[:3], clock.lagged(shocks, 1), clock.lagged(shocks, 2), values])[:, rows]
    gram, count = columns @ columns.T, int(rows.sum())

    def bic(order: tuple[int, int]) -> float:
        used = [*range(order[0]), *range(3, 3 + order[1])]
        left = gram[-1, -1] - gram[-1, used] @ np.linalg.pinv(gram[np.ix_(used, used)]) @ gram[used, -1]
        return float(count * np.log(max(left, 1e-300)) + len(used) * np.log(count))

    return min(product(range(4), range(3)), key=bic)
