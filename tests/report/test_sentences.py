"""Sentences that are put together from parts."""

import re
from pathlib import Path

import numpy as np

from auditor.config.schema import ReportOptions
from auditor.design.rows import describe_left_out
from auditor.remedies.comparison import outcome
from auditor.report.html import render_html
from auditor.report.model_tables import estimation
from auditor.wording import percent
from tests.tables import FORMULA, audit, recommended, sound

TABLE = sound(400)
NOISE = np.random.default_rng(5).normal(size=400)


def html_of(result):
    return render_html(result, ReportOptions(), Path())


def test_a_reason_that_left_out_nothing_more_is_not_told():
    gaps = TABLE.assign(x=TABLE.x.mask(TABLE.t == 3), z=TABLE.z.mask(TABLE.t == 3))
    assert describe_left_out(audit(gaps).data.left_out) == "Left out: 1 row (missing value in x)."


def test_the_covariance_reads_as_a_phrase():
    model = audit(TABLE, group="site", covariance="cluster").model
    assert estimation(model) == "Fitted by least squares, with cluster standard errors (50 groups)."


def test_a_vast_ratio_is_not_spelled_out():
    assert outcome([], [], [], [], (1.0, 2.6e15)).endswith("error is over 100 times as large.")
    assert percent(2.6e15) == "over 10,000%"


def test_several_additions_are_one_list():
    table = TABLE.assign(y=TABLE.y + 0.4 * (TABLE.x - 10) * (TABLE.z - 5) + TABLE.z * (TABLE.g == "c"))
    assert re.fullmatch(r"Add the interactions . × . and . × .", recommended(audit(table)).title)


def test_a_caveat_does_not_say_which_way_the_error_goes():
    remedy = recommended(audit(TABLE.assign(net=TABLE.y + NOISE / 100), f"{FORMULA} + net"))
    assert "times as large" in remedy.outcome and not re.search("grows|falls|rises", remedy.caveat)


def test_page_one_cuts_no_formula_short_and_stands_by_its_recommendation():
    many = {f"a_rather_long_name_{i}": np.roll(NOISE, i + 1) for i in range(14)}
    table = TABLE.assign(**many, y=TABLE.y + 0.4 * (TABLE.x - 10) ** 2)
    page_one = html_of(audit(table, " + ".join([FORMULA, *many]))).split('id="findings"')[0]
    advice = page_one[page_one.index('<div class="advice">') :]
    assert "Add I(x^2)" in advice and "# formula: too long to show here" in advice and "…" not in advice
    assert re.search(r"a_rather_long_name_\d+ and \d+ more terms</p>", page_one)


def test_a_recommended_change_is_never_said_not_to_work():
    site = np.arange(400) // 8
    level = np.random.default_rng(1).normal(size=50)[site]
    table = TABLE.assign(x=TABLE.x + level, y=TABLE.y - 6 * level, fixed=np.sin(site))
    result = audit(table, "y ~ fixed + x + z + g", group="site")
    badges = re.findall(r'>([a-z ]+)</span>\s*</td><td><a href="#change-1"', html_of(result))
    assert recommended(result).remains == ("autocorrelation",) and set(badges) == {"recommended"}
