"""A table as an ordered run of parts, wherever an engine keeps them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from auditor.data.frame import Frame

T = TypeVar("T")


class Parts(Protocol):
    """There is always at least one part; any part may be empty.

    `each` holds extra arguments, one value a part, as for the built-in `map`. Functions and their
    results must pickle, since they may run on another machine.
    """

    def __len__(self) -> int: ...

    def map(self, function: Callable[..., T], *each: Sequence[Any]) -> Iterator[T]:
        """`function(frame, *arguments)` for every part, in order, a few parts at a time."""

    def derive(self, function: Callable[..., Frame], *each: Sequence[Any]) -> "Parts":
        """These parts as `function` changes them. It may be run again at each scan."""

    def sorted(self, keys: Sequence[str]) -> "Parts":
        """The rows in order of the numeric columns `keys`, then of row number; missing keys go last."""


@dataclass(frozen=True)
class Held:
    """Parts that are simply in memory, such as a sample."""

    frames: Sequence[Frame]

    def __len__(self) -> int:
        return len(self.frames)

    def map(self, function: Callable[..., T], *each: Sequence[Any]) -> Iterator[T]:
        return map(function, self.frames, *each)

    def derive(self, function: Callable[..., Frame], *each: Sequence[Any]) -> "Held":
        return Held(list(self.map(function, *each)))

    def sorted(self, keys: Sequence[str]) -> "Held":
        whole = Frame.concat(self.frames)
        columns: list[Any] = [whole.columns[key] for key in reversed(keys)]
        return Held([whole[np.lexsort([whole.rows, *columns])]])
