"""Waivers, the gate, trust and the headline, on checks made by hand."""

from datetime import date

import pytest

from auditor.config import Config
from auditor.monitor.gate import rule
from auditor.monitor.provenance import describe
from auditor.results import Check

IN_SAMPLE = ("nonlinearity", "heteroscedasticity", "autocorrelation", "outliers", "leverage", "collinearity")
TODAY = date(2030, 6, 30)
TWINS = Check("collinearity", "fail", "Twins.", variables=("a", "b"), harms=("coefficients",))
FUNNEL = Check("heteroscedasticity", "warn", "A funnel.", harms=("inference",))


def config(**keys):
    return Config.model_validate({"data": "d.csv", "formula": "y ~ a + b", **keys})


def ruled(*found, **keys):
    checks = {name: Check(name, "pass", "Fine.") for name in (*IN_SAMPLE, "specification")}
    checks |= {name: skipped(name) for name in ("stability", "stationarity", "performance", "drift")}
    return rule(checks | {check.name: check for check in found}, config(**keys), TODAY)


def skipped(name, **fields):
    return Check(name, "skipped", "Could not.", **fields)


def answers(ruling):
    return [trust.answer for trust in ruling.trust]


def waiver(**fields):
    return {"check": "collinearity", "reason": "prediction only", **fields}


def test_a_sound_model():
    ruling = ruled()
    assert (ruling.status, ruling.gate.passed, answers(ruling)) == ("pass", True, ["yes"] * 3)
    assert ruling.headline == "The audit found no fault that matters in this model."


@pytest.mark.parametrize(
    ("fail_on", "failing"),
    [("fail", ("collinearity",)), ("warn", ("heteroscedasticity", "collinearity")), ("never", ())],
)
def test_fail_on(fail_on, failing):
    ruling = ruled(TWINS, FUNNEL, fail_on=fail_on)
    assert (ruling.gate.failing, ruling.gate.passed, ruling.status) == (failing, not failing, "fail")


def test_a_required_check_must_run():
    assert ruled(require=["outliers"]).gate.passed
    gate = ruled(skipped("outliers"), require=["outliers"]).gate
    assert gate.failing == ("outliers",) and "Could not." in gate.reasons[0]
    accepted = [{"check": "outliers", "reason": "r"}]
    assert not ruled(skipped("outliers"), require=["outliers"], waive=accepted).gate.passed


def test_a_waiver_opens_the_gate_and_leaves_the_fault_true():
    ruling = ruled(TWINS, FUNNEL, waive=[waiver(until=TODAY)])
    check = ruling.checks["collinearity"]
    assert (check.status, check.waived) == ("fail", True)
    assert check.waiver == "Waived until 2030-06-30: prediction only."
    assert (ruling.gate.passed, ruling.status, answers(ruling)) == (True, "warn", ["no", "with care", "yes"])
    assert "trusted for reading coefficients, because of overlapping predictors (waived)" in ruling.headline


def test_an_expired_waiver_says_so():
    ruling = ruled(TWINS, waive=[waiver(until="2030-06-29")])
    assert not ruling.checks["collinearity"].waived and not ruling.gate.passed
    assert "expired on 2030-06-29" in ruling.gate.reasons[0]


@pytest.mark.parametrize(
    ("waivers", "waived"),
    [
        ([waiver(variables=["a", "b", "c"])], True),
        ([waiver(variables=["a"])], False),
        ([waiver(variables=["a"]), waiver(variables=["b"])], True),
        ([waiver(variables=["a"]), waiver(variables=["b"], until="2020-01-01")], False),
        ([waiver(until="2020-01-01"), waiver()], True),
    ],
)
def test_a_narrow_waiver_must_cover_every_variable_blamed(waivers, waived):
    check = ruled(TWINS, waive=waivers).checks["collinearity"]
    assert check.waived == waived and (waived or "blames b" in check.waiver)


def test_a_narrow_waiver_does_not_cover_a_finding_that_blames_nothing():
    narrow = [waiver(check="heteroscedasticity", variables=["a"])]
    assert not ruled(FUNNEL, waive=narrow).checks["heteroscedasticity"].waived


def test_a_skipped_check_gives_no_confident_yes():
    ruling = ruled(skipped("autocorrelation"))
    assert answers(ruling) == ["yes", "with care", "yes"]
    assert "could not assess autocorrelation" in ruling.headline


def test_a_check_that_cannot_apply_costs_no_trust():
    assert answers(ruled(skipped("collinearity", applicable=False))) == ["yes"] * 3


def test_a_perfect_fit_is_not_vouched_for():
    ruling = ruled(*map(skipped, IN_SAMPLE[:5]))
    assert answers(ruling) == ["unknown"] * 3 and ruling.headline.startswith("Too few checks")


def test_a_frozen_model_without_outcomes_is_not_vouched_for():
    ruling = ruled(Check("drift", "pass", "Steady."), frozen="model.json")
    assert ruling.trust[2].answer == "unknown" and "performance" in ruling.trust[2].reason


def test_typed_coefficients_are_vouched_for_only_where_checks_ran():
    untold = map(skipped, ("leverage", "collinearity", "specification"))
    ran = (Check(name, "pass", "Fine.") for name in ("performance", "drift"))
    assert ruled(*untold, *ran, coefficients={"a": 1}).headline == (
        "The audit found no fault that matters for prediction, but cannot vouch for reading coefficients."
    )


def test_provenance_holds_no_password_and_no_output_folder():
    source = {"url": "postgresql://me:hunter2@db/sales", "query": "select 1"}
    shown = describe(config(data=source, predict=source, holdout={"data": source}, report={"dir": "out"}))
    assert "hunter2" not in repr(shown) and "report" not in shown.config
    assert shown.config["data"]["query"] == "select 1" and shown.title == "Model of y"


def test_a_waiver_names_variables_in_any_case():
    waiver = {"check": "collinearity", "reason": "known", "variables": ["A", "B"]}
    assert ruled(TWINS, waive=[waiver]).gate.passed
