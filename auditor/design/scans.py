"""Lets two statistics share one pass over the rows, since reading them costs as much as the arithmetic."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from auditor.design.design import Block, Design

T = TypeVar("T")
R = TypeVar("R")


class Scan(Protocol):
    def __call__(self, partial_of: Callable[[Block], T], merge: Callable[[T, T], T], lead: int = 0) -> T: ...


def _both(block: Block, first: Callable[[Block], Any], second: Callable[[Block], Any]) -> tuple[Any, Any]:
    return first(block), second(block)


def _merge_both(a: Any, b: Any, first: Callable[..., Any], second: Callable[..., Any]) -> tuple[Any, Any]:
    return first(a[0], b[0]), second(a[1], b[1])


@dataclass(frozen=True)
class Passenger(Generic[R]):
    """A statistic that rides along with the next scan, or has its own if none comes."""

    design: Design
    partial_of: Callable[[Block], R]
    merge: Callable[[R, R], R]
    lead: int
    _done: list[R] = field(default_factory=list)

    def scan(self, partial_of: Callable[[Block], T], merge: Callable[[T, T], T], lead: int = 0) -> T:
        if self._done:
            return self.design.scan(partial_of, merge, lead)
        wanted: T
        wanted, own = self.design.scan(
            partial(_both, first=partial_of, second=self.partial_of),
            partial(_merge_both, first=merge, second=self.merge),
            max(lead, self.lead),
        )
        self._done.append(own)
        return wanted

    def result(self) -> R:
        return self._done[0] if self._done else self.design.scan(self.partial_of, self.merge, self.lead)
