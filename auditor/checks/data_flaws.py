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
from auditor.results import ALL_USES, Check
from auditor.wording import counted, listed, number


def codes(case: Case, limit: Limits) -> Iterator[Check]:
    for code in case.codes:
        sample = case.specimen.sample
        count = (
            f"{'' if sample.complete else 'about '}{counted(round(float(sample.mass @ code.rows)), 'row')}"
        )
        values = listed(map(spell, code.values))
        found = flaw(
            "code",
            "fail",
            f"{code.column} is {values.replace(' and ', ' or ')} in {count}, which looks like a code for "
            f"missing: its other values run from {number(code.low)} to {number(code.high)}.",
            "Read as a measurement, a code bends every coefficient towards its rows.",
            ALL_USES,
            (code.column,),
            f"Look up {values} in the data's codebook. If it is real, waive this finding for {code.column}.",
        )
        yield replace(found, rows=row_numbers(case, np.flatnonzero(code.rows)))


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
