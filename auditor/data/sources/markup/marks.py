"""What is marked in one sheet. Rows and columns count from 0, at A1."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Marks:
    hidden: Sequence[range] = ()  # runs of rows
    uncalculated: Sequence[tuple[range, range]] = ()  # the rows and columns of each formula with no value
