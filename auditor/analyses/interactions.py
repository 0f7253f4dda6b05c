"""Does one predictor change what another does? Each interaction's test, and what it means."""

from dataclasses import dataclass

import numpy as np

from auditor.analyses.conditional import Conditional, as_focus, conditionals, lines_plot
from auditor.analyses.phrases import ESTIMATE_COLUMNS, estimate_cells
from auditor.analyses.profile import Profile
from auditor.analyses.subject import Subject, Test, Variable
from auditor.design.encoding import TermColumns
from auditor.results import Cell, CellKind, Section, Table
from auditor.wording import listed, number, p_clause, percent

_MOST_PAIRS, _MOST_ON_THE_PAGE = 4, 2
_COLUMNS: tuple[tuple[str, CellKind], ...] = (
    ("What", "text"),
    ("Where", "text"),
    ("Estimate", "number"),
    *ESTIMATE_COLUMNS,
)


@dataclass(frozen=True)
class _Interaction:
    """All the terms that join the same variables, tested together with any that join more."""

    variables: tuple[Variable, ...]
    test: Test
    pure: bool  # every lower-order term is in the model, so the test is of the interaction alone

    @property
    def name(self) -> str:
        return " × ".join(variable.name for variable in self.variables)


def interactions(subject: Subject, profile: Profile) -> Section | None:
    found = [interaction for interaction in _found(subject) if interaction.test.df]
    if not found:
        return None
    pairs: dict[tuple[Variable, ...], _Interaction] = {}
    for interaction in sorted(found, key=lambda interaction: len(interaction.variables)):
        pairs.setdefault(interaction.variables[:2], interaction)
    sentences, plots, rows = [], [], list[tuple[Cell, ...]]()
    for pair, interaction in list(pairs.items())[:_MOST_PAIRS]:
        focus, given = sorted(map(profile.axis, pair), key=as_focus)
        figures = conditionals(subject, profile, focus, given)
        sentences.append(_described(subject, profile, interaction, figures))
        if not given.levels:
            figures += conditionals(subject, profile, given, focus)
        plots.append(lines_plot(subject, profile, focus, given))
        rows += [
            (c.what, f"{c.given.name} = {c.given.spell(point)}", *estimate_cells(c.estimates, at))
            for c in figures
            for at, point in enumerate(c.points.tolist())
        ]
    note = f"In units of {subject.response.label}. Each p is for a difference from zero."
    tables = [Table("Conditional slopes and differences", _COLUMNS, tuple(rows), note)]
    return Section(
        "interactions",
        "Does one predictor change what another does?",
        sentences[0],
        tuple(sentences[1:]),
        {i.name: {"df": i.test.df, "f": i.test.f, "p": i.test.p, "share": i.test.share} for i in found},
        (*tables, *[_tests(found)] * (len(found) > len(sentences))),
        plots=tuple(plots[:_MOST_ON_THE_PAGE]),
        appendix_plots=tuple(plots[_MOST_ON_THE_PAGE:]),
    )


def _found(subject: Subject) -> list[_Interaction]:
    """Those that explain most come first."""
    terms: dict[frozenset[Variable], list[TermColumns]] = {}
    for term in subject.fit.encoding.terms:
        terms.setdefault(frozenset(subject.variables_in(term)), []).append(term)
    found = []
    for members, own in terms.items():
        if len(members) > 1:
            tested = tuple(term for other, more in terms.items() if members <= other for term in more)
            ordered = subject.variables_in(own[0])
            pure = all(members - {variable} in terms for variable in members)
            found.append(_Interaction(ordered, subject.test(tested), pure))
    return sorted(found, key=lambda interaction: -interaction.test.share)


def _described(
    subject: Subject, profile: Profile, interaction: _Interaction, figures: list[Conditional]
) -> str:
    test, label = interaction.test, subject.response.label
    first, *others = [variable.name for variable in interaction.variables]
    if figures and len(others) == 1:
        first, others = figures[0].focus.variable.name, [figures[0].given.variable.name]
    share = f"{percent(test.share)} of the variance that is left without it"
    if not interaction.pure or test.p is None:
        sentences = [f"The model lets the link between {first} and {label} depend on {listed(others)}."]
        if not interaction.pure:
            sentences.append(
                "The formula leaves out a lower-order term, so the product carries that too, and its test "
                "does not show that the link differs."
            )
    elif test.clear:
        sentences = [
            f"The link between {first} and {label} depends on {listed(others)} ({p_clause(test.p)}): the "
            f"interaction explains {share}."
        ]
    else:
        sentences = [
            f"The data does not show that the link between {first} and {label} depends on {listed(others)} "
            f"({p_clause(test.p)}): the interaction explains {share}."
        ]
    if figures:
        sentences += _extremes(figures[0])
    if held := [profile.axis(v) for v in profile.partners(*interaction.variables[:2])]:
        settings = listed((f"{axis.name} = {axis.spell(axis.typical)}" for axis in held), 4)
        sentences.append(f"These figures are for {settings}, and differ at other values.")
    return " ".join(sentences)


def _extremes(figure: Conditional) -> list[str]:
    values, given = figure.estimates.value, figure.given
    known = np.flatnonzero(np.isfinite(values))
    if len(known) < 2:
        return []
    order = known[np.argsort(values[known], kind="stable")]
    ends = [
        f"{number(values[at])} at {given.name} = {given.spell(figure.points[at])}"
        for at in sorted(order[[0, -1]])
    ]
    what = f"The s{figure.what[1:]}" if figure.is_slope else f"The difference for {figure.what}"
    if len(given.levels) > len(figure.points):
        what = f"Among the {len(figure.points)} commonest levels, t{what[1:]}"
    return [f"{what} goes from {ends[0]} to {ends[1]}."]


def _tests(found: list[_Interaction]) -> Table:
    return Table(
        "Tests of the interactions",
        (
            ("Interaction", "text"),
            ("df", "count"),
            ("F", "number"),
            ("p", "p"),
            ("Share explained", "percent"),
        ),
        tuple((i.name, i.test.df, i.test.f, i.test.p, i.test.share) for i in found),
        "Each is tested with any higher one that contains it. The share is of the variance left without it.",
    )
