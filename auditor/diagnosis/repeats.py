"""Fingerprints of whole rows, to count the rows that are repeated."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from auditor.arrays import Floats
from auditor.design.design import Block
from auditor.design.sequence import numbers
from auditor.stats.sampling import lottery, scrambled

MOST = 100_000  # past this many rows a share is kept; equal rows are kept or passed over together
_MOST_CELLS = 2_000_000


def fingerprint(columns: Iterable[Floats] | Floats) -> Floats:
    bits = (np.asarray(columns) + 0.0).view(np.uint64)
    # Odd multipliers make the order of columns count. Folding first spreads a round number's few bits.
    factors = scrambled(np.arange(len(bits))) | np.uint64(1)
    mixed: Any = ((bits ^ (bits >> np.uint64(32))) * factors[:, None]).sum(axis=0)
    return np.asarray((scrambled(mixed) >> np.uint64(11)).astype(float))


def fingerprints(block: Block, keys: tuple[str, ...], n: int) -> Floats:
    data = block.data[:, block.lead :]
    extra = [numbers(block.frame, key)[block.lead :] for key in keys]
    most = min(MOST, _MOST_CELLS // len(data))
    if n <= most:
        return fingerprint(np.vstack([data, *extra]))
    chosen = lottery(data[-1] + np.pi * data[-2]) < most / n
    return fingerprint(np.vstack([data[:, chosen], *(values[chosen] for values in extra)]))


def merge_fingerprints(a: Floats, b: Floats) -> Floats:
    return np.append(a, b)[: 4 * MOST]


def equal_pairs(values: Floats) -> float:
    counts = np.unique(values, return_counts=True)[1].astype(float)
    return float(counts @ (counts - 1) / 2)
