from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from auditor.analyses.selection import Problem, best_subsets, stepwise


def terms_of(said, criterion):
    return set(said["subsets"].statistics["formulas"][criterion].split(" ~ ")[1].split(" + "))


def random_problem(seed, widths):
    rng, widths = np.random.default_rng(seed), np.array(widths)
    x = rng.normal(size=(60, widths.sum())) + rng.normal(size=(60, 1))
    y = x @ (rng.normal(size=widths.sum()) * (rng.random(widths.sum()) < 0.5)) + rng.normal(size=60)
    needs = np.zeros((len(widths),) * 2, bool)
    needs[-1, :2] = True
    both = np.column_stack([x, y])
    problem = Problem(both.T @ both, widths, needs)

    def rss(blocks):
        columns = x[:, problem.columns(blocks)]
        return float(((y - columns @ np.linalg.lstsq(columns, y)[0]) ** 2).sum())

    return problem, rss


def test_the_textbook_choices_for_credit(says, example):
    said = says(example("Credit").drop(columns="ID"), "Balance ~ .")
    assert terms_of(said, "BIC") == {"Income", "Limit", "Cards", "Student"}
    assert terms_of(said, "Cp") == terms_of(said, "BIC") | {"Rating", "Age"}
    assert terms_of(said, "adjusted R²") == terms_of(said, "Cp") | {"Gender"}


def test_the_criteria_match_a_refit(says, table):
    said = says(table, "y ~ x + z + g + h + noise", weights="w")
    full, small = (
        smf.wls(f"y ~ x + z + g{more}", table, weights=table.w).fit() for more in (" + h + noise", "")
    )
    _, _, size, cp, bic, adjusted = said["subsets"].tables[0].rows[0]
    assert terms_of(said, "BIC") == {"x", "z", "g"} and size == 5
    assert cp == approx(small.ssr / full.scale - len(table) + 10)
    assert bic == approx(small.bic - full.bic) and float(adjusted) == approx(small.rsquared_adj, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_best_subset_is_the_best_of_every_allowed_subset(seed):
    problem, rss = random_problem(seed, [1, 3, 1, 2, 1, 1, 2])
    wanted = {}
    for blocks in (blocks for count in range(8) for blocks in combinations(range(7), count)):
        if 6 not in blocks or {0, 1} <= set(blocks):
            size = len(problem.columns(blocks))
            wanted[size] = min(wanted.get(size, np.inf), rss(blocks))
    found = best_subsets(problem).best
    assert {size: rss(np.flatnonzero(chosen)) for size, (_, chosen) in found.items()} == approx(wanted)
    assert {size: value for size, (value, _) in found.items()} == approx(wanted)


@pytest.mark.parametrize("seed", range(5))
def test_steps_keep_the_hierarchy_and_end_where_no_step_helps(seed):
    problem, rss = random_problem(seed, [1, 3, 1, 2, 1, 1, 1, 1, 2, 1, 1, 2])

    def bic(values, sizes):
        return 60 * np.log(values) + sizes * np.log(60)

    front = stepwise(problem, [bic])
    for value, chosen in front.best.values():
        assert value == approx(rss(np.flatnonzero(chosen))) and (chosen[:2].all() or not chosen[-1])
    value, chosen = front.best[size := front.choice(bic)]
    for other in (chosen ^ step for step in np.eye(12, dtype=bool)):
        if other[:2].all() or not other[-1]:
            assert bic(rss(np.flatnonzero(other)), problem.widths @ other) >= bic(value, size)


@pytest.mark.parametrize(
    ("formula", "kept"),
    [("y ~ a * b + x", {"a", "b", "a:b"}), ("y2 ~ a + I(a^2) + x", {"a", "I(a^2)"})],
)
def test_a_term_keeps_its_lower_orders(says, table, formula, kept):
    table = table.assign(a=table.z - 5, b=table.w - 1.75)
    table = table.assign(y=table.a * table.b + table.noise, y2=table.a**2 + table.noise)
    assert terms_of(says(table, formula), "BIC") == kept


def test_a_wide_model_finds_the_true_terms_by_steps(says):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 40))).add_prefix("x")
    said = says(table.assign(y=table.x3 - table.x17 + rng.normal(size=3000)), "y ~ .", challengers=[])
    assert said["subsets"].statistics["search"] == "forward, backward and mixed"
    assert terms_of(said, "BIC") == {"x3", "x17"}


def test_a_nested_factor_is_not_kept_without_the_one_it_is_coded_against(says, table):
    table = table.assign(side=np.where(table.h < "x", "left", "right"))
    table["y"] = table.x + table.noise + table.h.map(dict(zip("uvwxyz", [0, 3, 6, 9, 3, 0], strict=True)))
    assert terms_of(says(table, "y ~ side + h + x + z"), "BIC") == {"side", "h", "x"}


def test_other_covariances_get_a_guarded_answer(says, table):
    said = says(table, "y ~ x + z + g + h", group="store", covariance="cluster")
    assert said["subsets"].answer.startswith("Perhaps") and "rough guide" in said.text("subsets")
