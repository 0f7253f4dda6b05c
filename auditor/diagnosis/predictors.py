"""The variables behind a model's terms, as a search sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.arrays import Floats, Ints, Mask
from auditor.data.frame import Frame
from auditor.design.encoding import Encoding
from auditor.design.functions import LEARNED, columns_of, quantities_of
from auditor.design.syntax import Node, parse
from auditor.stats.sampling import largest

FAR = 5.0  # robust standard deviations from the median
_CLUSTER_FROM = 3.2  # several rows beyond a gap need not be as far
_FEW = 4  # rows: too few to show the shape of a curve
_DESCRIBED_BY = 4_000  # rows enough for a median and a spread
_EIGHTIETH = 0.8416  # the normal's 80th percentile


@dataclass(frozen=True, eq=False)
class Grouping:
    """A factor, or anything else that sorts rows into levels."""

    name: str
    node: Node | None
    codes: Ints
    levels: tuple[str, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return columns_of(self.node) if self.node else ()

    def indicators(self) -> Floats:
        return np.asarray(self.codes == np.arange(len(self.levels))[:, None], float)


@dataclass(frozen=True, eq=False)
class Measure:
    """A numeric variable."""

    name: str
    node: Node | None
    values: Floats
    typical: Floats  # an even sample of them, sorted

    @classmethod
    def of(cls, name: str, node: Node | None, values: Floats, typical: Mask) -> "Measure":
        even = values if typical.all() else values[typical]
        return cls(name, node, values, np.sort(even[:: max(len(even) // _DESCRIBED_BY, 1)]))

    @property
    def columns(self) -> tuple[str, ...]:
        return columns_of(self.node) if self.node else ()

    def quantile(self, share: float) -> float:
        return float(self.typical[round(share * (len(self.typical) - 1))])

    @cached_property
    def distinct(self) -> int:
        count = 1 + int(np.count_nonzero(np.diff(self.typical)))
        return count if count > 12 else len(np.unique(self.values))

    @cached_property
    def spread(self) -> float:
        """A robust standard deviation. Where one value fills the middle, that of the other values."""
        low, middle, high = map(self.quantile, (0.2, 0.5, 0.8))
        if low < middle < high or (low < high and self.distinct <= 12):
            return (high - low) / (2 * _EIGHTIETH)
        others = np.abs(self.values - middle)
        return float(np.median(others[others > 0])) if others.any() else 1.0

    @cached_property
    def standard(self) -> Floats:
        return (self.values - self.quantile(0.5)) / self.spread

    @cached_property
    def symmetric(self) -> Floats:
        """Standard scores with a long tail drawn in, as if the variable were a shifted lognormal."""
        low, middle, high = map(self.quantile, (0.2, 0.5, 0.8))
        skew = np.log((high - middle) / (middle - low)) / _EIGHTIETH if low < middle < high else 0.0
        if abs(skew) < 0.15:
            return self.standard
        stretched = skew * self.standard
        return np.asarray(np.copysign(np.log1p(np.abs(stretched)), stretched) / skew)

    @cached_property
    def apart(self) -> Mask:
        """Cut off from the other rows by a gap, or far beyond any tail. No curve is fitted to these."""
        sizes = np.abs(self.standard)
        if self.distinct < 3 or sizes.max() < _CLUSTER_FROM:
            return np.zeros(len(sizes), bool)
        found = np.abs(self.symmetric) > 2 * FAR
        for side in (1, -1):
            at = np.flatnonzero(side * self.standard > 1)
            at = at[np.argsort(sizes[at])]
            reach, beyond = sizes[at], np.arange(len(at), 0, -1)
            jumps, unusual = reach / np.append(1, reach[:-1]), np.abs(self.symmetric[at]) > 3.8
            lone = (reach > FAR) & (jumps > np.where(unusual, 1.7, 2.6))
            cluster = (reach > _CLUSTER_FROM) & (jumps > 1.35) & (beyond >= 4) & (self.distinct > 12)
            cluster &= np.abs(self.symmetric[at]) > 2.6
            if (lone | cluster).any():
                found[at[np.argmax(lone | cluster) :]] = True
        return found if found.mean() < 0.3 else np.zeros(len(sizes), bool)

    @cached_property
    def isolated(self) -> Mask:
        """Apart, or further out than even a skewed variable's long tail explains."""
        far = (np.abs(self.standard) > FAR) & (self.distinct > 2)
        if far.any():
            far &= np.abs(self.symmetric) > 4
        return self.apart | far if far.mean() < 0.3 else self.apart

    @cached_property
    def unsupported(self) -> Mask:
        """Apart, or among the last few of a far tail. No curve in the mean or the spread may bend to them."""
        found = self.apart.copy()
        for side in (1, -1) if self.distinct > 12 else ():
            far = np.flatnonzero(side * self.standard > FAR)
            found[far[largest(side * self.standard[far], _FEW)]] = True
        return found

    @cached_property
    def tamed(self) -> Floats:
        """Scores within ±4, of mean 0 and variance 1: fit for a quick screen."""
        scores = np.clip(self.symmetric, -4, 4)
        scores = scores - scores.mean()
        return np.asarray(scores / (np.sqrt(scores @ scores / len(scores)) or 1))

    @cached_property
    def bins(self) -> Ints:
        return np.asarray(np.clip(self.tamed * 2 + 8.5, 0, 16).astype(np.int8))

    @cached_property
    def inner(self) -> Floats:
        """The values, with the unsupported ones brought to the edge of the rest."""
        if not self.unsupported.any():
            return self.values
        rest = self.values[~self.unsupported]
        return np.clip(self.values, rest.min(), rest.max())


Predictor = Measure | Grouping


def underlying(part: Node) -> Node:
    """What a polynomial, spline, power or rescaling is a function of."""
    if part.kind == "brackets" or part.calls("I", *LEARNED):
        return underlying(part.args[0])
    if part.applies("^") and part.args[1].text.isdigit():
        return underlying(part.args[0])
    if part.applies("*") and underlying(part.args[0]) == underlying(part.args[1]):
        return underlying(part.args[0])
    return part


def family(part: Node) -> frozenset[Node]:
    """Parts made from the same inputs are one predictor, however it is shaped."""
    return frozenset(quantities_of(part))


def predictors_of(
    encoding: Encoding, frame: Frame, typical: Mask, known: Sequence[Measure] = ()
) -> tuple[Predictor, ...]:
    """`known` measures are of the same rows, and spare working theirs out again."""
    found: dict[frozenset[Node], Predictor] = {}
    measures = {measure.node: measure for measure in known}
    # Where a variable is both a slope and a step, it is searched as a number.
    for part in sorted(encoding.formula.parts, key=lambda part: part in encoding.factors):
        if (key := family(part)) in found:
            continue
        if factor := encoding.factors.get(part):
            found[key] = Grouping(encoding.label(part), part, encoding.codes(part, frame), factor.names)
            continue
        inner = underlying(part)
        node = parse(f"I({inner.text})") if inner.kind == "operator" else inner  # so that it can be a term
        found[key] = measures.get(node) or Measure.of(
            node.label, node, encoding.scope.numbers(node, frame), typical
        )
    return tuple(found.values())
