"""The order in which every format tells an audit, and the words they share."""

import io
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from auditor.report.text import shortened
from auditor.results import SEVERITY, Audit, Check, Remedy, Use, plain
from auditor.wording import counted, listed

USES: dict[Use, str] = {
    "coefficients": "Reading coefficients",
    "inference": "Intervals and p-values",
    "prediction": "Prediction",
}
OPTIMISM = (
    "This change was chosen by looking at the data, so p-values and intervals after it are optimistic. "
    "Confirm it on new data."
)
_LONGEST_SETTING, _LONGEST_BRIEF_SETTING = 2_000, 240  # characters


@dataclass(frozen=True)
class Outline:
    audit: Audit

    @cached_property
    def ranked(self) -> list[Check]:
        """By status, then by the size of the harm. A waived finding follows those that still count."""
        return sorted(
            self.audit.checks.values(),
            key=lambda c: (not c.flagged, c.waived, -SEVERITY[c.status], -c.size if c.flagged else 0),
        )

    @property
    def findings(self) -> list[Check]:
        return [check for check in self.ranked if check.flagged]

    @property
    def others(self) -> list[Check]:
        return [check for check in self.ranked if not check.flagged]

    @property
    def recommended(self) -> Remedy | None:
        return next((remedy for remedy in self.audit.remedies if remedy.recommended), None)

    @property
    def alternatives(self) -> list[Remedy]:
        return sorted((r for r in self.audit.remedies if not r.recommended), key=lambda r: not r.worked)

    def tried_for(self, check: Check) -> list[Remedy]:
        tried = [remedy for remedy in self.audit.remedies if check.name in remedy.targets]
        return sorted(tried, key=lambda remedy: (not remedy.recommended, check.name not in remedy.clears))

    def symptoms_of(self, check: Check) -> list[str]:
        return [other.name for other in self.ranked if other.explained_by == check.name]

    def title(self, name: str) -> str:
        check = self.audit.checks.get(name)
        return check.title if check and check.title else name.replace("_", " ").capitalize()

    def titles(self, names: tuple[str, ...] | list[str]) -> str:
        return listed(map(self.title, names), 12)

    def account(self, check: Check) -> str:
        """What a check saw, with the cause that explains it and its waiver."""
        return " ".join(filter(None, [check.summary, self.cause(check), check.waiver]))

    def cause(self, check: Check) -> str:
        """For a symptom, a sentence naming its cause, unless the summary has one."""
        if check.explained_by is None or "symptom" in check.summary:
            return ""
        return f"A symptom of {self.title(check.explained_by).lower()}."

    def formula(self, room: int) -> str:
        """As it was written, or else as many whole terms as there is room for."""
        model = self.audit.model
        names = [term.name for term in model.terms]
        if len(model.formula) <= room or len(names) < 2:
            return shortened(model.formula, room)
        ends = accumulate(len(name) + len(" + ") for name in names[:-1])
        count = max(sum(end + len(model.response) + len(" and 99 more terms") <= room for end in ends), 1)
        first = shortened(f"{model.response} ~ {' + '.join(names[:count])}", room)
        return f"{first} and {counted(len(names) - count, 'more term')}"

    @property
    def tally(self) -> str:
        """Such as '1 fail, 2 notes, 5 passes'."""
        counts = Counter(check.status for check in self.ranked)
        nouns = {"warn": ("warning", ""), "pass": ("pass", "passes"), "skipped": ("skipped", "skipped")}
        return ", ".join(
            counted(counts[status], *nouns.get(status, (status, "")))
            for status in reversed(SEVERITY)
            if counts[status]
        )

    @property
    def gate(self) -> str:
        gate = self.audit.gate
        if gate.unmet:
            return (
                f"The gate passed (fail_on: {gate.fail_on}), but a requirement is not met: "
                f"{listed(gate.unmet, 12)} {'were' if gate.unmet[1:] else 'was'} required and skipped."
            )
        if gate.passed:
            return f"The gate passed (fail_on: {gate.fail_on})."
        return f"The gate failed on {listed(gate.failing, 12) or 'this run'} (fail_on: {gate.fail_on})."


def config_lines(values: Mapping[str, Any], longest: int = _LONGEST_SETTING) -> str:
    """YAML to paste into a config. A setting is shown whole or not at all, since half of one misleads."""
    settings = {key: _yaml({key: value}) for key, value in plain(values).items()}
    return "\n".join(
        text if len(text) <= longest else f"# {key}: too long to show here; audit.json has it whole"
        for key, text in settings.items()
    )


def brief_config_lines(values: Mapping[str, Any]) -> str:
    """For where space is short. A remedy's title says in words what it adds or changes."""
    return config_lines(values, _LONGEST_BRIEF_SETTING)


def _yaml(values: dict[str, Any]) -> str:
    from ruamel.yaml import YAML

    writer = YAML(typ="safe", pure=True)
    writer.width = 1_000_000
    # The innermost lists and mappings stay on one line, unless that is the top level.
    writer.default_flow_style = None if any(isinstance(v, dict | list) for v in values.values()) else False
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    text = io.StringIO()
    writer.dump(values, text)
    return text.getvalue().rstrip("\n")
