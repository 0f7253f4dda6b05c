"""Which predictors matter, and by how much."""

import numpy as np

from auditor.analyses.effect_plots import coefficient_plot, partial_plots, single_plot, values_of
from auditor.analyses.linear import Estimates
from auditor.analyses.phrases import agreeing, known, step_in
from auditor.analyses.profile import Profile
from auditor.analyses.slopes import Slopes
from auditor.analyses.subject import LEVEL, Subject, Variable
from auditor.results import Section, Table
from auditor.wording import listed, number

QUESTION = "Which predictors matter, and by how much?"
_MOST_READ, _MOST_SHIFTS = 3, 2
_MANY = 20  # predictors, at which one is expected to pass the test by chance


def effects(subject: Subject, profile: Profile) -> Section:
    variables = subject.variables
    if not any(variable.test.df for variable in variables):
        return Section("effects", "What are the coefficients?", "There is no predictor to weigh.")
    if subject.fit.solution.perfect:
        answer = "With no error to test against, the coefficients describe these rows and no more."
        return Section("effects", "What are the coefficients?", answer)
    slopes, several = Slopes.of(subject), len(variables) > 1
    paragraphs = [
        _readings(subject, slopes),
        _shifts(subject, slopes) if several and subject.has_constant else [],
        _cautions(subject),
    ]
    return Section(
        "effects",
        QUESTION,
        _answer(subject),
        tuple(" ".join(sentences) for sentences in paragraphs if sentences),
        {
            "predictors": {
                v.name: {"df": v.test.df, "p": v.test.p, "partial_r2": v.test.share} for v in variables
            },
            "slopes_alone": dict(zip(slopes.names, slopes.alone.value.tolist(), strict=True)),
        },
        (_table(subject, slopes),) if several and slopes.names else (),
        plots=coefficient_plot(subject, slopes) if several else single_plot(subject, profile),
        appendix_plots=partial_plots(subject, slopes) if several else (),
    )


def _answer(subject: Subject) -> str:
    response = subject.response.name
    # Variables that enter only as one product share one test.
    alike: dict[tuple[str, ...], list[Variable]] = {}
    for variable in subject.variables:
        if variable.test.p is not None and not variable.aliased:
            alike.setdefault(tuple(term.name for term in variable.terms), []).append(variable)
    tested = {" × ".join(v.name for v in group): group[0].test.clear for group in alike.values()}
    clear, unclear = (
        [name for name, passed in tested.items() if passed is wanted] for wanted in (True, False)
    )
    if not tested:
        return "No predictor can be tested by itself, so the coefficients describe these rows and no more."
    if len(subject.variables) == 1:
        link = f"a link between {subject.variables[0].name} and {response}"
        return f"The data shows {link}." if clear else f"The data does not show {link}."
    if not clear:
        return f"No predictor shows a link of its own with {response}, once the others are held fixed."
    sentences = [
        f"With the others held fixed, {response} is associated with {listed(clear, 6)} "
        + agreeing(len(clear), f"(p < {LEVEL}).", f"(each p < {LEVEL}, ranked by what each adds).")
    ]
    if unclear:
        sentences.append(
            f"Beyond that, {listed(unclear)} {agreeing(len(unclear), 'adds', 'add')} nothing clear."
        )
    if len(tested) >= _MANY:
        by_chance = f"about {LEVEL * len(tested):.0f} would pass by chance"
        sentences.append(f"Of {len(tested):,} unrelated predictors, {by_chance}.")
    return " ".join(sentences)


def _readings(subject: Subject, slopes: Slopes) -> list[str]:
    """The strongest slopes, each for a round step in its predictor."""
    clauses: list[str] = []
    for at, variable in enumerate(slopes.variables):
        if variable.role == "slope" and (variable.test.clear or len(subject.variables) == 1):
            part, spread = variable.parts[0], float(values_of(subject, variable).std())
            step, words = step_in(part, subject.fit.encoding.scope.kind(part), spread)
            stepped = Estimates.of(slopes.adjusted.value * step, slopes.adjusted.se * step, subject.model.df)
            clauses.append(f"{subject.response.change(stepped, at, labelled=not clauses)} for {words}")
        if len(clauses) == _MOST_READ:
            break
    if not clauses:
        return []
    return [
        f"On average, {subject.response.name} is {listed(clauses)}.",
        f"{agreeing(len(clauses), 'This is an association', 'These are associations')}, not proof of cause.",
    ]


def _shifts(subject: Subject, slopes: Slopes) -> list[str]:
    """Predictors whose link by themselves vanishes or reverses beside the others."""
    overlap, alone, adjusted = subject.overlap, slopes.alone, slopes.adjusted
    with np.errstate(all="ignore"):
        # Without a valid error for the simple regression, that of the adjusted slope stands in.
        clear_alone = np.where(np.isnan(alone.p), np.abs(alone.value) > 3 * adjusted.se, alone.p < LEVEL / 5)
        vanishes = (adjusted.p >= LEVEL) & (np.abs(adjusted.value) < np.abs(alone.value) / 2)
        reverses = (adjusted.p < LEVEL) & (adjusted.value * alone.value < 0)
        standardised = np.nan_to_num(subject.fit.estimates / overlap.to_units, posinf=0, neginf=0)
    standardised[: int(subject.fit.encoding.formula.intercept)] = 0
    sentences = []
    for at in np.flatnonzero(clear_alone & (vanishes | reverses))[:_MOST_SHIFTS].tolist():
        correlations = overlap.standardised[:, slopes.places[at]] @ overlap.standardised[:, :-1]
        borrowed = correlations * standardised * np.sign(alone.value[at])
        borrowed[subject.fit.places(slopes.variables[at].terms[0])] = 0
        partner = int(np.argmax(borrowed))
        what = "changes sign" if reverses[at] else "fades"
        sentence = (
            f"The coefficient of {slopes.names[at]} {what} from {number(alone.value[at], 2)} alone to "
            f"{number(adjusted.value[at], 2)} beside the others"
        )
        if borrowed[partner] > 0:
            sentence += (
                f": alone, it stands in for {subject.fit.names[partner]}, with which it correlates at "
                f"{number(correlations[partner], 3 if abs(correlations[partner]) > 0.99 else 2)}"
            )
        sentences.append(f"{sentence}.")
    return sentences


def _cautions(subject: Subject) -> list[str]:
    sentences = []
    if names := [v.name for v in subject.having("interacting")]:
        sentences.append(
            f"{listed(names)} enter interactions, so none has one effect: a coefficient of its own holds "
            "only where its partners are zero or at their baseline. Each is tested across all its terms."
        )
    if names := [v.name for v in subject.having("curve")]:
        sentences.append(
            f"{listed(names)} {agreeing(len(names), 'enters as a curve', 'enter as curves')}, whose "
            "coefficients are read together, from the plot."
        )
    if names := [v.name for v in subject.variables if v.aliased]:
        own = agreeing(len(names), "an effect of its own", "effects of their own")
        sentences.append(f"Because of aliased columns, the data cannot give {listed(names)} {own}.")
    if names := [v.name for v in subject.variables if v.test.p is None and not v.aliased]:
        sentences.append(f"This covariance has too little data to test {listed(names)}.")
    return sentences


def _table(subject: Subject, slopes: Slopes) -> Table:
    rows = tuple(
        (
            name,
            known(slopes.alone.value[at]),
            known(slopes.adjusted.value[at]),
            slopes.variables[at].test.share,
        )
        for at, name in enumerate(slopes.names)
    )
    how = {"huber": " by least squares", "ar1": " under the same AR(1) filter"}.get(subject.fit.estimator, "")
    return Table(
        "Alone and adjusted",
        (("Coefficient", "code"), ("Alone", "number"), ("Adjusted", "number"), ("Partial R²", "percent")),
        rows,
        f"Alone: from a regression on that predictor only{how}. Partial R²: the share that the whole "
        "predictor explains of what the others leave.",
    )
