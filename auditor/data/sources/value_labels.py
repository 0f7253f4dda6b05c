"""Whether a column of codes with value labels is a factor or a measurement. The file alone settles it."""

from collections.abc import Collection, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from auditor.data.frame import spell
from auditor.data.table import Declared
from auditor.data.types.drafts import tidied
from auditor.data.types.strays import MOST_NUMBER_LEVELS


@dataclass(frozen=True)
class Labelled:
    labels: Mapping[Any, str]  # by code
    missing: frozenset[Any]  # the codes that `missing` names, by number or by label
    is_factor: bool

    @classmethod
    def of(
        cls, labels: Mapping[Any, str], seen: Set[Any], measure: str, missing: Collection[str]
    ) -> "Labelled":
        """`seen` are the column's distinct codes; `measure` is SPSS's: nominal, ordinal, scale or unknown."""
        labels = {code: tidied(label) or _spelled(code) for code, label in labels.items()}
        listed: set[Any] = set(missing)
        for cell in missing:
            with suppress(ValueError):
                listed.add(float(cell))
        absent = frozenset(listed | {code for code, label in labels.items() if label in missing})
        codes = seen - absent
        if any(isinstance(code, str) for code in codes):
            return cls(labels, absent, True)
        # Labels on a few values, such as "85 or more" or the ends of a rating, leave a column a measurement.
        mostly_labelled = 2 * len(codes & labels.keys()) > len(codes)
        is_nominal = measure == "nominal" and len(codes) <= MOST_NUMBER_LEVELS
        return cls(labels, absent, measure != "scale" and (mostly_labelled or is_nominal))

    def declared(self, seen: Set[Any], as_factor: bool) -> Declared:
        # Stata also labels its missing values, by letter.
        is_text = any(isinstance(code, str) for code in seen)
        codes = sorted(code for code in {*self.labels, *seen} if isinstance(code, str) == is_text)
        levels = tuple(dict.fromkeys(map(self.level, codes))) if as_factor else ()
        return Declared(levels, {self.labels[c]: float(c) for c in codes if c in self.labels and not is_text})

    def level(self, code: Any) -> str:
        return self.labels.get(code) or _spelled(code)


def _spelled(code: Any) -> str:
    return code if isinstance(code, str) else spell(float(code))
