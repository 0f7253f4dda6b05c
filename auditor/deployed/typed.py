"""A model from `coefficients`: the names given settle each factor's levels and its reference."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from auditor.data.frame import Kind, spell
from auditor.deployed.model import FrozenModel
from auditor.design.bases import MAX_DEGREE, is_raw_polynomial
from auditor.design.encoding import Encoding, Factor
from auditor.design.expressions import Scope
from auditor.design.formula import Formula
from auditor.design.functions import FACTORS, LEARNED, settings, walk, whole_setting
from auditor.design.spec import Spec
from auditor.design.syntax import Node
from auditor.errors import AuditError, suggestion
from auditor.wording import listed

_SUM_CODED = " vs mean"


def fixed_bases(formula: Formula) -> dict[str, Any]:
    """What the formula's bases need, if none of it is learned from data."""
    nodes = [n for outer in (formula.response, *formula.parts, *formula.offsets) for n in walk(outer)]
    for node in nodes:
        if node.calls(*LEARNED) and not is_raw_polynomial(node):
            raise AuditError(
                f"`coefficients` cannot go with {node.text}: its basis is learned from the training data, "
                "which is not known here. Write the term out, as in I(x^2) or I((x - 50) / 12), or use "
                "`frozen`."
            )
    return {n.text: {"degree": whole_setting(n, "degree", 1, MAX_DEGREE)} for n in nodes if n.calls("poly")}


def typed_model(
    spec: Spec, kinds: Mapping[str, Kind], seen: Mapping[Node, Collection[Any]], given: Mapping[str, float]
) -> tuple[FrozenModel, list[str]]:
    """The model, and what was assumed. `seen` has the levels in the data."""
    formula, scope = spec.formula, Scope(kinds, fixed_bases(spec.formula))
    factors = [part for part in formula.parts if scope.is_factor(part)]
    outline = Encoding(formula, scope, dict.fromkeys(factors, Factor((0, 1), ("0", "1"))))
    reduced = {p for t in outline.terms for p, full in zip(t.parts, t.indicators, strict=True) if not full}
    levels = {p.text: _levels(p, outline, seen.get(p, ()), given, p in reduced) for p in factors}
    encoding = Encoding.from_dict(
        {"formula": formula.text, "kinds": kinds, "learned": scope.learned, "levels": levels, "declared": {}}
    )
    _check_names(encoding.names, given)
    notes = [
        f"'{factor.names[0]}' has no coefficient, so it was taken as the reference of {encoding.label(part)}."
        for part, factor in encoding.factors.items()
        if part in reduced and not factor.sum_coded and factor.levels[0] in seen.get(part, ())
    ]
    return FrozenModel(
        encoding, spec.weights, np.array([given[name] for name in encoding.names], float)
    ), notes


def _levels(
    part: Node, outline: Encoding, seen: Collection[Any], given: Collection[str], reduced: bool
) -> list[Any]:
    kind, label = outline.scope.kind(part), outline.label(part)
    pattern = re.compile(rf"(?:^|:){re.escape(label)}\[(.*?)({_SUM_CODED})?\](?=:|$)")
    found = [match for name in given for match in pattern.finditer(name)]
    mentions = Counter(_level(match[1], kind) for match in found)
    mentions.pop(None, None)
    chosen = _chosen_reference(part, kind)
    levels = sorted({*seen, *mentions, *chosen, *([0.0, 1.0] if kind == "boolean" else [])})
    if not reduced or chosen:
        return levels
    reference = min(levels, key=mentions.__getitem__)
    if mentions[reference] == max(mentions.values(), default=-1):
        reference = "(the reference)" if kind == "text" else levels[0] - 0.5  # a stand-in: no row is at it
    elif kind == "text" and reference != levels[0] and not mentions[reference]:
        # A misspelt level would leave the real one without a name, and so pass it off as the reference.
        absent = [level for level in mentions if level not in seen]
        if near := get_close_matches(str(reference), absent, n=1, cutoff=0.7):
            raise AuditError(
                f"`coefficients` names {label}[{near[0]}], which is not in the data. Did you mean "
                f"{label}[{reference}]? If '{reference}' is the reference level, "
                f"write C({label}, ref='{reference}')."
            )
    others = [level for level in levels if level != reference]
    return [*others, reference] if any(match[2] for match in found) else [reference, *others]


def _chosen_reference(part: Node, kind: Kind) -> list[Any]:
    reference = settings(part).get("ref") if part.calls(*FACTORS) else None
    if reference and reference.kind == "call":
        reference = next(iter([*reference.args, *dict(reference.options).values()]), None)
    if not reference or reference.kind == "column":
        return []
    name = spell(float(reference.name), kind) if reference.kind in ("number", "boolean") else reference.name
    return [level for level in [_level(name, kind)] if level is not None]


def _level(name: str, kind: Kind) -> Any:
    """The level that is spelled so, or None if there can be none."""
    if kind == "text":
        return name
    if kind == "boolean":
        return {"False": 0.0, "True": 1.0}.get(name)
    try:
        return float(np.datetime64(name, "s").astype(np.int64) / 86_400 if kind == "date" else name)
    except ValueError:
        return None


def _check_names(names: tuple[str, ...], given: Collection[str]) -> None:
    missing, known = [name for name in names if name not in given], set(names)
    if unknown := [name for name in given if name not in known]:
        raise AuditError(
            f"`coefficients` names '{unknown[0]}', which is not a coefficient of the formula. "
            f"{suggestion(unknown[0], missing or names)}"
        )
    if missing:
        them = "it" if len(missing) == 1 else "them"
        near = get_close_matches(missing[0], given, n=1, cutoff=0.8)
        hint = f" If '{near[0]}' is meant for '{missing[0]}', correct it." if near else ""
        hint += " For a model without one, add - 1 to the formula." * ("Intercept" in missing)
        hint += " Only one level of a factor, its reference, goes without." * ("[" in "".join(missing))
        raise AuditError(f"`coefficients` has no value for {listed(missing)}. Add {them}.{hint}")
