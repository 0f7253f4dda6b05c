"""The table behind flagged_rows.csv: every row that a check names, with the values the model used."""

from collections.abc import Mapping

import numpy as np

from auditor.checks.drawing import weightiest_first
from auditor.checks.leverage import rows_at
from auditor.data.frame import Labels, spelled
from auditor.design.functions import columns_of
from auditor.diagnosis.case import Case
from auditor.results import Cell, CellKind, Check, Table


def flagged_rows(case: Case, checks: Mapping[str, Check]) -> Table:
    specimen, config = case.specimen, case.config
    named = {name: set(check.rows) for name, check in checks.items() if check.rows}
    listed = (
        rows_at(case, tuple(row for check in checks.values() for row in check.rows))
        if named
        else np.zeros(0, int)
    )
    # A check lists only its worst rows; the file has all that were found.
    strays = weightiest_first(case, np.flatnonzero(case.working.strays))
    more = strays.tolist() if named.keys() & {"outliers", "leverage"} else []
    at = np.array(list(dict.fromkeys([*listed, *more])), int)
    frame, kinds = specimen.sample.frame[at], case.fit.encoding.scope.kinds
    remote = case.held.remote[at] & ("leverage" in named)
    reasons = [
        " ".join(name for name, rows in named.items() if row in rows) or ("leverage" if far else "outliers")
        for row, far in zip(frame.rows.tolist(), remote, strict=True)
    ]
    columns: list[tuple[str, CellKind, list[Cell]]] = [
        ("row", "row", frame.rows.tolist()),
        ("checks", "text", [*reasons]),
    ]
    keys = [name for name in (config.id, config.group, config.order) if name]
    for name in dict.fromkeys([*keys, *columns_of(*case.fit.design.spec.expressions)]):
        values = frame.columns[name]
        if isinstance(values, Labels) or kinds[name] != "number" or name in keys:
            columns.append((name, "text", [*spelled(values, kinds[name])]))
        else:
            columns.append((name, "number", [None if np.isnan(v) else v for v in values.tolist()]))
    studentized, cook = specimen.deletion
    figures = {
        "fitted": specimen.fitted,
        "residual": specimen.response - specimen.fitted,
        "studentized_residual": studentized,
        "leverage": specimen.leverage,
        "cooks_distance": cook,
    }
    columns += [(name, "number", values[at].tolist()) for name, values in figures.items()]
    header = tuple((name, kind) for name, kind, _ in columns)
    return Table("Flagged rows", header, tuple(zip(*(cells for _, _, cells in columns), strict=True)))
