"""Each level of a factor against its reference, and one test for the factor as a whole."""

from dataclasses import dataclass

import numpy as np

from auditor.analyses.linear import Estimates
from auditor.analyses.phrases import ESTIMATE_COLUMNS, agreeing, estimate_cells
from auditor.analyses.subject import MOST_NAMES, Subject, Test
from auditor.arrays import Ints
from auditor.design.encoding import Factor, TermColumns
from auditor.plots import Intervals, Plot, Rule
from auditor.results import Cell, Section, Table
from auditor.wording import counted, listed, number, p_clause

_MOST_DESCRIBED, _MOST_PLOTS = 3, 2
_FEWEST_PLOTTED = 5  # levels; fewer are read as easily from the table


@dataclass(frozen=True)
class _Levels:
    term: TermColumns
    factor: Factor
    test: Test
    differences: Estimates  # for every level
    ranked: Ints  # the levels to show: the clearest first where they are too many to read through

    @property
    def against(self) -> str:
        return "the mean of the levels" if self.factor.sum_coded else self.factor.names[0]


def factors(subject: Subject) -> Section | None:
    found = [
        _levels(subject, term, variable.test if len(variable.terms) == 1 else subject.test((term,)))
        for variable in subject.having("factor")
        for term in variable.terms
        if len(subject.fit.encoding.factors[term.parts[0]].levels) > 1
    ]
    if not found:
        return None
    sentences = [_described(subject, levels) for levels in found[:_MOST_DESCRIBED]]
    if rest := found[_MOST_DESCRIBED:]:
        clear = [levels.term.name for levels in rest if levels.test.clear]
        which = f"the levels differ for {listed(clear)}" if clear else "none shows a clear difference"
        sentences.append(f"Of {counted(len(rest), 'other factor')}, {which}.")
    plotted = [levels for levels in found if len(levels.factor.levels) >= _FEWEST_PLOTTED]
    return Section(
        "factors",
        "Do the groups differ?",
        sentences[0],
        tuple(filter(None, [" ".join(sentences[1:])])),
        {f.term.name: {"df": f.test.df, "f": f.test.f, "p": f.test.p} for f in found},
        (_table(subject, found),),
        plots=tuple(
            _plot(subject, f)
            for f in plotted[:_MOST_PLOTS]
            if np.isfinite(f.differences.value[f.ranked]).any()
        ),
    )


def _levels(subject: Subject, term: TermColumns, test: Test) -> _Levels:
    encoding = subject.fit.encoding
    factor = encoding.factors[term.parts[0]]
    count = len(factor.levels)
    against = np.full(count, 1 / count) if factor.sum_coded else np.eye(1, count)[0]
    weights = np.eye(count) - against[:, None]  # on each level's mean, one column a level
    contrasts = np.zeros((len(encoding.names), count))
    contrasts[term.start : term.columns.stop] = (
        weights if term.indicators[0] else weights[:-1] - weights[-1] if factor.sum_coded else weights[1:]
    )
    differences = subject.model.at(contrasts)
    if test.p is None:  # as with a level for each cluster, whose errors are then far too small
        differences = Estimates.of(differences.value, differences.se * np.nan, subject.model.df)
    ranked = np.arange(0 if factor.sum_coded else 1, count)
    if len(ranked) > MOST_NAMES:
        with np.errstate(all="ignore"):
            sizes = np.abs(differences.value / (1 if test.p is None else differences.se))
        ranked = ranked[np.argsort(-sizes[ranked], kind="stable")]
    return _Levels(term, factor, test, differences, ranked)


def _described(subject: Subject, levels: _Levels) -> str:
    name, test, response = levels.term.name, levels.test, subject.response
    values = levels.differences.value[levels.ranked]
    if np.isnan(values).all():
        return f"The levels of {name} cannot be told apart from other terms, so they cannot be compared."
    fixed = ", the other predictors held fixed" if len(subject.variables) > 1 else ""
    sentences = []
    if test.f is not None and test.p is not None:
        figures = f"(F = {number(test.f)} on {test.df:,} df, {p_clause(test.p)})"
        if not test.clear:
            return f"The levels of {name} show no clear difference in {response.name}{fixed} {figures}."
        sentences.append(f"The levels of {name} differ in {response.name}{fixed} {figures}.")
    else:
        sentences.append(f"This covariance has too little data to test the levels of {name}.")
    widest = int(levels.ranked[np.nanargmax(np.abs(values))])
    where = f"At {name} = {levels.factor.names[widest]}{agreeing(len(values), '', ', the furthest')}"
    change = response.change(levels.differences, widest)
    what = "it" if test.clear else f"fitted {response.name}"
    sentences.append(f"{where}, {what} is {change} than at {levels.against}.")
    return " ".join(sentences)


def _table(subject: Subject, found: list[_Levels]) -> Table:
    rows: list[tuple[Cell, ...]] = []
    # The levels of a long factor must not push the other factors off the page.
    for levels in sorted(found, key=lambda levels: len(levels.ranked) > MOST_NAMES):
        factor, counts = levels.factor, subject.case.rows.levels[levels.term.parts[0]]
        against = "mean of levels" if factor.sum_coded else levels.against
        rows += [
            (
                levels.term.name,
                factor.names[at],
                against,
                counts[factor.levels[at]],
                *estimate_cells(levels.differences, at),
            )
            for at in levels.ranked.tolist()
        ]
    columns = (
        ("Factor", "text"),
        ("Level", "text"),
        ("Against", "text"),
        ("Rows", "count"),
        ("Difference", "number"),
    )
    note = f"In units of {subject.response.label}."
    if any(len(levels.ranked) > 1 for levels in found):
        note += " These p-values do not allow for the number of levels; the factor's F test does."
    return Table("Levels", (*columns, *ESTIMATE_COLUMNS), tuple(rows), note)  # type: ignore[arg-type]


def _plot(subject: Subject, levels: _Levels) -> Plot:
    differences, shown = levels.differences, levels.ranked[:MOST_NAMES]
    shown = shown[np.argsort(-differences.value[shown], kind="stable")]
    names = tuple(levels.factor.names[at] for at in shown)
    caption = (
        f"Each level against {levels.against}{'' if levels.test.p is None else ', with its 95% interval'}."
    )
    if len(shown) < len(levels.ranked):
        caption += (
            f" These are the {len(shown)} clearest of {len(levels.ranked):,}, so chance exaggerates them."
        )
    layers = (
        Intervals(names, differences.value[shown], differences.low[shown], differences.high[shown]),
        Rule("x", 0),
    )
    return Plot(
        f"Levels of {levels.term.name}", caption, f"Difference in {subject.response.label}", "", layers
    )
