"""Runs the checks of a fit, and tells causes from symptoms."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from auditor.checks import catalog
from auditor.checks.grading import Alarm, all_but, harms_of
from auditor.diagnosis.case import Case
from auditor.diagnosis.classical import Classical
from auditor.results import Check

_NEED_NO_RESIDUALS = ("leverage", "collinearity", "specification")
_LEAST_DF = 4

CAUSES = {
    "collinearity": "the overlap between predictors",
    "normality": "the non-normal errors",
    "nonlinearity": "the nonlinearity",
    "heteroscedasticity": "the unequal variance",
    "autocorrelation": "the correlated errors",
    "outliers": "the outliers",
    "leverage": "the harmful leverage",
    "specification": "the flaw in the specification",
    "stability": "the change over time",
    "stationarity": "the trending series",
}


def judge(case: Case) -> dict[str, Check]:
    """Verdicts alone, which is all that the trial of a remedy needs."""
    names = catalog.of_the_fit(case.config)
    checks = {name: _verdict(name, case) for name in names}
    if checks["specification"].flagged:
        checks = explain(checks, "specification", _symptoms_of_flaws(case, checks))
    return checks


def _symptoms_of_flaws(case: Case, checks: Mapping[str, Check]) -> Iterator[str]:
    """What follows from the kind of response by definition, so that it needs no trial."""
    flaws = set(checks["specification"].statistics["flaws"])
    if flaws & {"binary", "count", "piled"}:
        yield from ("outliers", "normality")
        if not case.config.order and not case.config.group:
            yield "autocorrelation"  # files often list the zeros together
    if "binary" in flaws:
        yield "heteroscedasticity"
    if flaws & {"binary", "count"} and case.working.terms("bend"):
        yield "nonlinearity"
    if "restated" in flaws and set(checks["specification"].variables) & set(checks["collinearity"].variables):
        yield "collinearity"


def _verdict(name: str, case: Case) -> Check:
    if case.config.checks.get(name) == "off":
        return Check(name, "skipped", catalog.TURNED_OFF)
    if name not in _NEED_NO_RESIDUALS:
        if case.fit.solution.perfect:
            return Check(name, "skipped", "The fit is exact: its residuals are only rounding.")
        if case.specimen.n - case.fit.solution.rank < _LEAST_DF:
            return Check(
                name, "skipped", "Too few rows are left over, after the coefficients, to judge the errors."
            )
    verdict: Check = catalog.module(name).judge(case, catalog.limits_of(name, case.config))
    return verdict


def explain(checks: Mapping[str, Check], cause: str, symptoms: Iterable[str]) -> dict[str, Check]:
    """Makes notes of the flagged `symptoms`. The harm that they do is then their cause's."""
    demoted = {
        name: replace(
            checks[name],
            status="note",
            explained_by=cause,
            summary=f"{checks[name].summary[:-1]}, as a symptom of {CAUSES[cause]}.",
            advice=(),
        )
        for name in symptoms
        if name in checks and checks[name].flagged and name != cause
    }
    blamed, involved = checks[cause], [checks[name] for name in (cause, *demoted)]
    if demoted:
        ruled_out = {use for check in involved for use in check.ruled_out}
        status = "fail" if ruled_out else blamed.status
        blamed = replace(blamed, status=status, harms=harms_of(involved), tolerable=all_but(ruled_out))
    return {**checks, **demoted, cause: blamed}


def alarms(case: Case, classical: Classical, names: Iterable[str]) -> dict[str, Alarm]:
    """The classical tests of these checks that reject."""
    tests = {name: getattr(catalog.module(name), "alarm", None) for name in names}
    found = {name: test(case, classical) for name, test in tests.items() if test}
    return {name: alarm for name, alarm in found.items() if alarm}


def _noted(check: Check, alarm: Alarm, cause: str | None = None) -> Check:
    """A check that passes, although its classical test rejects."""
    why = f"as a symptom of {CAUSES[cause]}" if cause else f"but {alarm.however}"
    return replace(check, status="note", summary=f"{alarm.seen}, {why}.", explained_by=cause, rows=alarm.rows)


def with_evidence(
    case: Case,
    classical: Classical,
    checks: Mapping[str, Check],
    cause_of: Callable[[str], str | None] = lambda name: None,
) -> dict[str, Check]:
    """Adds the classical statistics, plots and pages. `cause_of` names the finding behind a test's alarm."""
    raised = alarms(case, classical, [name for name, check in checks.items() if check.status == "pass"])
    found = {}
    for name, check in checks.items():
        module = catalog.module(name)
        if name in raised:
            check = _noted(check, raised[name], cause_of(name))
        measurable = name in _NEED_NO_RESIDUALS or not case.fit.solution.perfect
        if measurable and case.config.checks.get(name) != "off":
            check = module.evidence(case, classical, check)
        found[name] = replace(
            check,
            title=module.TITLE,
            sampled=not case.specimen.sample.complete and name not in ("collinearity", "specification"),
            method=catalog.page(name, case.config),
        )
    return found
