"""Settles whether 1,234 is more than a thousand or less than two."""

from collections.abc import Set

from auditor.data.types.evidence import Evidence
from auditor.data.types.numbers import Mark
from auditor.errors import AuditError

_MARK_NAMES = {".": "point", ",": "comma"}


def decimal_mark(
    name: str, column: Evidence, given: Mark | None, elsewhere: Set[Mark], delimiters: Set[str | None]
) -> Mark:
    """`elsewhere` are the marks that any column of the table gives away."""
    proofs, doubts = column.details("proves"), column.details("doubt")
    if given:
        if against := [seen for mark, seen in proofs.items() if mark != given]:
            raise AuditError(
                f"Column '{name}' has {against[0]}, which is no number when `decimal` is '{given}'. "
                "Correct the data or `decimal`."
            )
        return given
    if len(proofs) > 1:
        raise AuditError(
            f"Column '{name}' mixes decimal points and commas: {proofs['.']} and {proofs[',']}. "
            "Correct the data, so that one `decimal` mark serves the whole column."
        )
    own = column.marks()
    if "." in doubts and "," in delimiters and not proofs:
        # Between commas, 1.234 is never taken for a thousand and more on hearsay.
        marks: Set[Mark] = {".", *(elsewhere - own)}
    else:
        marks = own or elsewhere
    if len(marks) == 1:
        return next(iter(marks))
    if not doubts or (not marks and "," not in doubts and ";" not in delimiters):
        return "."
    mark, seen = next(iter(doubts.items()))
    raise AuditError(
        f"Column '{name}' has {seen}, and nothing in the data settles whether that "
        f"{_MARK_NAMES[mark]} marks decimals or thousands. Say which is the decimal mark under "
        "`data`: `decimal: '.'` or `decimal: ','`."
    )
