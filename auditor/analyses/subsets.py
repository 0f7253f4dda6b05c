"""Would a smaller model do? Whole terms are dropped, keeping the hierarchy, from the fit's triangle alone."""

from dataclasses import dataclass, replace

import numpy as np

from auditor.analyses.selection import Criterion, Front, Problem, best_subsets, can_try_all, stepwise
from auditor.analyses.subject import Subject
from auditor.arrays import Floats, Ints, Mask
from auditor.design.encoding import TermColumns
from auditor.design.syntax import Node
from auditor.diagnosis.hierarchy import lower_forms
from auditor.plots import Line, Plot, Points
from auditor.results import Cell, CellKind, Section, Table
from auditor.stats import qr
from auditor.wording import counted, listed, number

QUESTION = "Would a smaller model do?"
_MOST_WORK = 3e8  # terms × columns²
_MOST_ROUNDING = 0.01  # in a criterion, on which one coefficient counts 2


@dataclass(frozen=True)
class _Scores:
    """The criteria, from an RSS in units of the full model's error variance and the columns chosen."""

    n: int
    fixed: int  # columns in every model
    total: float
    centred: bool

    def cp(self, rss: Floats, sizes: Ints) -> Floats:
        return np.asarray(rss - self.n + 2 * (sizes + self.fixed), float)

    def bic(self, rss: Floats, sizes: Ints) -> Floats:
        return np.asarray(self.n * np.log(rss) + sizes * np.log(self.n))

    def unexplained(self, rss: Floats, sizes: Ints) -> Floats:
        """One less adjusted R²."""
        return np.asarray(rss / (self.n - sizes - self.fixed) * (self.n - self.centred) / self.total)

    @property
    def criteria(self) -> dict[str, Criterion]:
        return {"BIC": self.bic, "Cp": self.cp, "adjusted R²": self.unexplained}


def subsets(subject: Subject) -> Section | None:
    fit, solution = subject.fit, subject.fit.solution
    # A factor that stands in for the intercept stays, as the intercept would.
    terms = [term for term in fit.encoding.terms if len(fit.places(term)) and term.indicators != (True,)]
    if len(terms) < 2:
        return None
    if len(terms) * solution.rank**2 > _MOST_WORK:
        return Section("subsets", QUESTION, f"With {len(terms):,} terms, there are too many to search among.")
    problem = _problem(subject, terms)
    if problem is None:
        reason = "Not compared: with columns so nearly dependent, or a fit so close, rounding would decide."
        return Section("subsets", QUESTION, reason)
    fixed = solution.rank - int(problem.widths.sum())
    scores = _Scores(solution.n, fixed, fit.total / solution.rse**2, fit.encoding.formula.intercept)
    exhaustive = can_try_all(problem.widths)
    front = best_subsets(problem) if exhaustive else stepwise(problem, list(scores.criteria.values()))
    sizes = {name: front.choice(criterion) for name, criterion in scores.criteria.items()}
    dropped = {
        name: [term for term, kept in zip(terms, front.best[size][1], strict=True) if not kept]
        for name, size in sizes.items()
    }
    table = _table(front, scores, sizes, dropped)
    smaller = any(dropped.values())
    plots, telling = (_plot(front, scores, sizes["BIC"]),), len(dropped["BIC"]) > 2
    return Section(
        "subsets",
        QUESTION,
        _answer(subject, front, sizes["BIC"], dropped, fixed) if smaller else _no(len(terms), exhaustive),
        (_method(subject, exhaustive),) if smaller or not subject.classical else (),
        {
            "search": "best subset" if exhaustive else "forward, backward and mixed",
            "formulas": {name: _formula(subject, gone) for name, gone in dropped.items()},
        },
        (table,) if smaller else (),
        plots=plots if telling else (),
        appendix_plots=() if telling else plots,
    )


def _problem(subject: Subject, terms: list[TermColumns]) -> Problem | None:
    """None where a search on inner products would lose the digits that it needs."""
    solution = subject.fit.solution
    blocks = [subject.fit.places(term) for term in terms]
    searched = np.concatenate(blocks)
    fixed = np.setdiff1d(np.arange(solution.rank), searched, assume_unique=True)
    columns = np.column_stack([solution.r[:, searched], solution.effects / solution.rse])
    if len(fixed):
        span = np.linalg.qr(solution.r[:, fixed]).Q
        columns -= span @ (span.T @ columns)
    sizes = qr.lengths(columns[:, :-1])
    columns[:, :-1] /= sizes
    # Rounding in the inner products reaches an RSS through the squares of the coefficients.
    inverse = solution.r_inverse[searched] * sizes[:, None]
    coefficients, inflation = inverse @ solution.effects / solution.rse, (inverse**2).sum(axis=1)
    if np.finfo(float).eps * max(coefficients @ coefficients, 100 * inflation.max()) > _MOST_ROUNDING:
        return None
    gram = columns.T @ columns
    gram[-1, -1] += solution.df
    return Problem(gram, np.array([len(block) for block in blocks]), _needs(subject, terms))


def _needs(subject: Subject, terms: list[TermColumns]) -> Mask:
    """A term needs its margins, its lower powers, and whatever its aliased columns are made of."""
    needs = np.zeros((len(terms), len(terms)), bool)
    holding: dict[Node, set[int]] = {}
    owner = np.full(len(subject.fit.encoding.names), -1)
    for index, term in enumerate(terms):
        owner[term.start : term.columns.stop] = index
        for part in term.parts:
            holding.setdefault(part, set()).add(index)
    for index, term in enumerate(terms):
        forms = [{part, *lower_forms(part)} for part in term.parts]
        for other in set().union(*(holding.get(node, ()) for choices in forms for node in choices)):
            sources = [
                next((i for i, f in enumerate(forms) if part in f), None) for part in terms[other].parts
            ]
            needs[index, other] = None not in sources and len(set(sources)) == len(sources)
    for column, involved in subject.dependencies.items():
        if owner[column] >= 0:
            needs[owner[column], owner[involved][owner[involved] >= 0]] = True
    np.fill_diagonal(needs, False)
    return needs


def _formula(subject: Subject, dropped: list[TermColumns]) -> str:
    fit, gone = subject.fit, {term.name for term in dropped}
    kept = [term.parts for term in fit.encoding.terms if term.name not in gone and len(fit.places(term))]
    return replace(fit.encoding.formula, terms=tuple(kept)).text


def _no(count: int, exhaustive: bool) -> str:
    searched = "Of all subsets" if exhaustive else "In forward, backward and mixed selection"
    every = "both" if count == 2 else f"all {count:,}"
    return f"No. {searched}, Cp, BIC and adjusted R² each prefer the model with {every} terms."


def _answer(
    subject: Subject, front: Front, size: int, dropped: dict[str, list[TermColumns]], fixed: int
) -> str:
    solution = subject.fit.solution
    gone = [term.name for term in dropped["BIC"]]
    if not gone:
        return "Probably not. BIC keeps every term; the table shows what the other criteria drop."
    rse = solution.rse * np.sqrt(front.best[size][0] / (solution.n - size - fixed))
    alike = [name for name, terms in dropped.items() if [term.name for term in terms] == gone]
    keeping = [name for name, terms in dropped.items() if not terms]
    what = listed(gone) if size else "every term"
    digits = 3 if abs(rse / solution.rse - 1) > 0.01 else 4
    kind = "least-squares RSE" if subject.fit.estimator == "huber" else "RSE"
    sentences = [
        "Yes." if subject.classical and "Cp" not in keeping else "Perhaps.",
        f"{listed(alike)} would drop {what}, which takes the {kind} from {number(solution.rse, digits)} to "
        f"{number(rse, digits)}.",
    ]
    if keeping:
        sentences.append(f"By {listed(keeping)}, every term stays.")
    return " ".join(sentences)


def _method(subject: Subject, exhaustive: bool) -> str:
    search = (
        "Every subset of whole terms was tried"
        if exhaustive
        else "Terms were chosen by forward, backward and mixed steps"
    )
    sentences = [
        f"{search}. A model chosen this way has p-values that are too small, and a term that is there to "
        "hold something fixed should stay whatever the criteria say."
    ]
    if not subject.classical:
        sentences.append(
            "The criteria assume least squares with independent errors of one spread, which this model's "
            "settings put in doubt: take them as a rough guide."
        )
    return " ".join(sentences)


def _table(
    front: Front, scores: _Scores, sizes: dict[str, int], dropped: dict[str, list[TermColumns]]
) -> Table:
    rss, counts = front.arrays()
    cp, bic, unexplained = (f(rss, counts) for f in (scores.cp, scores.bic, scores.unexplained))
    rows: list[tuple[Cell, ...]] = []
    for size in sorted({*sizes.values(), int(counts[-1])}):
        at = int(np.searchsorted(counts, size))
        by = [name for name in sizes if sizes[name] == size]
        drops = listed(term.name for term in dropped[by[0]]) if by else ""
        figures = float(cp[at]), float(bic[at] - bic[-1]), number(1 - unexplained[at], 4)
        rows.append((drops or "Nothing", listed(by), size + scores.fixed, *figures))
    columns: tuple[tuple[str, CellKind], ...] = (
        ("Drops", "text"), ("Chosen by", "text"), ("Coefficients", "count"), ("Cp", "number"),
        ("Change in BIC", "number"), ("Adjusted R²", "number"),
    )  # fmt: skip
    return Table("Smaller models", columns, tuple(rows), "Lower Cp and BIC are better.")


def _plot(front: Front, scores: _Scores, chosen: int) -> Plot:
    rss, sizes = front.arrays()
    bic, x = scores.bic(rss, sizes), (sizes + scores.fixed).astype(float)
    bic, best = bic - bic.min(), sizes == chosen
    return Plot(
        "BIC by size of model",
        f"The best model found of each size. The lowest has {counted(chosen + scores.fixed, 'coefficient')}.",
        "Coefficients",
        "BIC above the lowest",
        (Line(x, bic), Points(x[best], bic[best], "good", legend="Lowest")),
    )
