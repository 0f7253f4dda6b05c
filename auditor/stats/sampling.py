"""Repeatable choices of rows, and summaries of rows that each stand for several."""

from typing import Any

import numpy as np

from auditor.arrays import Floats, Ints


def scrambled(keys: Any) -> Any:
    """64 well-mixed bits for each 64-bit key (the SplitMix64 finaliser)."""
    bits = keys.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def lottery(keys: Floats | Ints) -> Floats:
    """A number in [0, 1) that looks random but depends on the key alone."""
    return np.asarray((scrambled(keys.astype(float) + 0.0) >> np.uint64(11)) / 2.0**53)


def largest(values: Floats, count: int) -> Ints:
    """Where the `count` largest values are, largest first."""
    top = np.argpartition(values, -count)[-count:] if len(values) > count else np.arange(len(values))
    top.sort()
    return top[np.argsort(-values[top], kind="stable")]


def weighted_quantiles(values: Floats, mass: Floats, shares: Any) -> Any:
    order = np.argsort(values)
    reached = np.cumsum(mass[order])
    return values[order][
        np.minimum(np.searchsorted(reached, np.multiply(shares, reached[-1])), len(order) - 1)
    ]
