"""The ARMA order of a series, by Hannan and Rissanen's two regressions and BIC."""

from itertools import product

import numpy as np

from auditor.arrays import Floats, Ints
from auditor.stats.serial import lagged


def arma_order(values: Floats, runs: Ints) -> tuple[int, int] | None:
    """None where the series is too short to tell."""
    reach = int(min(12, len(values) // 10))
    rows = np.arange(len(runs)) - np.searchsorted(runs, runs) >= reach + 2
    if reach < 3 or rows.sum() < 30:
        return None
    past = np.array([lagged(values, runs, lag) for lag in range(1, reach + 1)])
    shocks = values - np.linalg.lstsq(past[:, rows].T, values[rows])[0] @ past
    columns = np.vstack([past[:3], lagged(shocks, runs, 1), lagged(shocks, runs, 2), values])[:, rows]
    gram, count = columns @ columns.T, int(rows.sum())

    def bic(order: tuple[int, int]) -> float:
        used = [*range(order[0]), *range(3, 3 + order[1])]
        left = gram[-1, -1] - gram[-1, used] @ np.linalg.pinv(gram[np.ix_(used, used)]) @ gram[used, -1]
        return float(count * np.log(max(left, 1e-300)) + len(used) * np.log(count))

    return min(product(range(4), range(3)), key=bic)
