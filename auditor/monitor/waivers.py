"""Which findings the config accepts. A waiver changes the gate, never the finding."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from auditor.config import Waiver
from auditor.results import Check
from auditor.wording import listed


def with_waivers(check: Check, waivers: Sequence[Waiver], today: date) -> Check:
    own = [waiver for waiver in waivers if waiver.check == check.name]
    live = [waiver for waiver in own if waiver.until is None or today <= waiver.until]
    expired = [f"The waiver expired on {w.until}: {_reason(w)}" for w in own if w not in live]
    if not check.flagged or not live:
        return replace(check, waived=False, waiver=" ".join(expired) or None)

    if whole := [waiver for waiver in live if not waiver.variables]:
        return replace(check, waived=True, waiver=_terms(whole[0]))
    covered = list(dict.fromkeys(name for waiver in live for name in waiver.variables))
    # Columns are found whatever their case, so a waiver's names are too.
    others = [name for name in check.variables if name.casefold() not in map(str.casefold, covered)]
    if check.variables and not others:
        blamed = {name.casefold() for name in check.variables}
        used = [waiver for waiver in live if blamed & set(map(str.casefold, waiver.variables))]
        return replace(check, waived=True, waiver=" ".join(map(_terms, used)))
    blame = f"blames {listed(others)}" if others else "is not tied to any variable"
    narrow = f"The waiver covers only {listed(covered)}, and this finding {blame}."
    return replace(check, waived=False, waiver=" ".join([narrow, *expired]))


def _terms(waiver: Waiver) -> str:
    scope = f" for {listed(waiver.variables)}" if waiver.variables else ""
    return f"Waived{scope}{f' until {waiver.until}' if waiver.until else ''}: {_reason(waiver)}"


def _reason(waiver: Waiver) -> str:
    return waiver.reason if waiver.reason.endswith((".", "!", "?")) else f"{waiver.reason}."
