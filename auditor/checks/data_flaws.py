"""The flaws under `specification` that lie in how the data is written: codes, and levels typed two ways."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditor.checks.flaw import flaw
from auditor.checks.grading import Limits, row_numbers
from auditor.data.frame import spell
from auditor.design.functions import columns_of
from auditor.design.spelling import twins
from auditor.diagnosis.case import Case
from auditor.diagnosis.codes import Code
from auditor.diagnosis.sample import Sample
from auditor.results import ALL_USES, Check
from auditor.wording import counted, listed, number

_MOST_SHOWN = 4


def codes(case: Case, limit: Limits) -> Iterator[Check]:
    if not case.codes:
        return
    sample = case.specimen.sample
    seen = [_described(code, sample) for code in case.codes[:_MOST_SHOWN]]
    if others := [code.column for code in case.codes[_MOST_SHOWN:]]:
        seen.append(f"there are more in {listed(others)}")
    opening = "A value looks like a code" if len(case.codes) == 1 else "Some values look like codes"
    names = tuple(dict.fromkeys(code.column for code in case.codes))
    found = flaw(
        "code",
        "fail",
        f"{opening} for missing: {'; '.join(seen)}.",
        "Read as a measurement, a code bends every coefficient towards its rows.",
        ALL_USES,
        names,
        "Look the values up in the data's codebook. If one is real, waive this finding for its column.",
    )
    rows = np.any([code.rows for code in case.codes], axis=0)
    yield replace(found, rows=row_numbers(case, np.flatnonzero(rows)))


def _described(code: Code, sample: Sample) -> str:
    rows = f"{'' if sample.complete else 'about '}{counted(round(float(sample.mass @ code.rows)), 'row')}"
    values = " or ".join(map(spell, code.values))
    return f"{code.column} is {values} in {rows}, and otherwise {_end(code.low)} to {_end(code.high)}"


def _end(value: float) -> str:
    """A whole number is written without decimals."""
    return number(value, len(f"{abs(value):.0f}")) if float(value).is_integer() else number(value)


def twin_levels(case: Case, limit: Limits) -> Iterator[Check]:
    encoding, group = case.fit.encoding, case.config.group
    found = {
        columns_of(part): twins(factor.names)
        for part, factor in encoding.factors.items()
        if encoding.scope.kind(part) == "text"
    }
    found |= {(name,): alike for name, alike in case.rows.twins.items() if alike}
    for names, alike in found.items():
        if alike:
            shown = listed((" / ".join(map(repr, same)) for same in alike), 3)
            yield flaw(
                "twin levels",
                "warn",
                f"{listed(names)} has values that differ only in case or typing: {shown}.",
                "Each spelling counts as a level or a group of its own, with only some of the rows.",
                ("coefficients", "prediction") if names != (group,) else ("coefficients", "inference"),
                names,
                "If they mean the same, spell them alike in the data.",
            )
