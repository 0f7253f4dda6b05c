import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from auditor import AuditError
from auditor.design.formula import read_formula
from tests.tables import audit, estimates, sound

TABLE = sound(60)


@pytest.mark.parametrize(
    ("written", "expanded"),
    [
        ("y ~ a * b", "y ~ a + b + a:b"),
        ("y ~ a:b + c", "y ~ c + a:b"),
        ("y ~ (a + b + c)^2", "y ~ a + b + c + a:b + a:c + b:c"),
        ("y ~ a * b * c - a:b:c - c:a", "y ~ a + b + c + a:b + b:c"),
        ("y ~ a - 1", "y ~ 0 + a"),
        ("y ~ -1 + a", "y ~ 0 + a"),
        ("y ~ 1", "y ~ 1"),
        ("y ~ . - b", "y ~ a + c"),
        ("log(y) ~ .", "log(y) ~ a + b + c"),
        ("y ~ b:a + a:b", "y ~ b:a"),
        ("y~I(a**2)+np.log( b )+offset(c)", "y ~ I(a^2) + log(b) + offset(c)"),
        ("y ~ `a` + Q('b c')", "y ~ a + `b c`"),
    ],
)
def test_expands_as_r_does(written, expanded):
    assert read_formula(written, ["y", "a", "b", "c"]).text == expanded


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ x^2", "I(x^2)"),
        ("y ~ x*x", "I(x^2)"),
        ("y ~ 2*x", "I(2 * x)"),
        ("y ~ x / z", "I(x / z)"),
        ("y ~ x - z", "not one of its terms"),
        ("y ~ y + x", "also on the right"),
        ("y ~ x +", "at its end"),
        ("y = x", "=="),
        ("x + z", "needs one ~"),
        ("y ~ unit price", "backticks"),
        ("y ~ lgo(x)", "Did you mean 'log'"),
        ("y ~ __import__('os')", "not a function"),
        ("y ~ x.__class__", "x.__class__"),
        ("y ~ I(x[0])", "Cannot read"),
        ("y ~ poly(x, 500)", "limit of 20"),
        ("y ~ poly(x, z, degree=2)", "takes one variable"),
        ("y ~ x + (1|site)", "group: site"),
        ("y ~ np.power(x, 2)", "I(x^2)"),
        ("y ~ poly(x, z)", "plain number"),
        ("y ~ I(poly(x, 2) + 1)", "term of its own"),
        ("y ~ C(g, ref='B')", "Did you mean 'b'"),
        ("y ~ log(z - 5)", "not a finite number in row"),
        ("y ~ 0", "nothing to fit"),
        ("y ~ " + "(" * 100 + "x" + ")" * 100, "nested too deeply"),
        ("y ~ I(" + "*".join(["x"] * 500) + ")", "nested too deeply"),
        ("y ~ " + " + ".join(["x"] * 20_000), "limit is 50,000"),
        ("y ~ " + " * ".join(f"v{i}" for i in range(30)), "too many terms"),
        ("y ~ ns(x, 100):ns(z, 100)", "limit of 2,000"),
    ],
    ids=lambda value: value[:24],
)
def test_refused_with_the_cause(formula, words):
    with pytest.raises(AuditError) as error:
        audit(TABLE, formula)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("y ~ x * g", "Intercept x g[b] g[c] x:g[b] x:g[c]"),
        ("y ~ g + g:x", "Intercept g[b] g[c] g[a]:x g[b]:x g[c]:x"),
        ("y ~ 0 + x + g", "x g[a] g[b] g[c]"),
        ("y ~ C(g, ref='b')", "Intercept g[a] g[c]"),
        ("y ~ C(g, Treatment('c'))", "Intercept g[a] g[b]"),
        ("y ~ poly(x,2) + x:g + g", "Intercept poly(x,~2)[1] poly(x,~2)[2] g[b] g[c] x:g[b] x:g[c]"),
        ("y ~ I(x>10)", "Intercept I(x~>~10)[True]"),
    ],
)
def test_column_names(formula, names):
    assert list(estimates(audit(TABLE, formula))) == [name.replace("~", " ") for name in names.split()]


def test_sum_coding_measures_from_the_mean_of_the_levels():
    means = TABLE.groupby("g").y.mean()
    found = estimates(audit(TABLE, "y ~ C(g, coding='sum')"))
    assert list(found.values()) == approx([means.mean(), means.a - means.mean(), means.b - means.mean()])


def test_dot_leaves_out_the_columns_with_other_jobs():
    result = audit(TABLE, "y ~ .", order="t", group="site", weights="1 / w", id="who")
    assert [term.name for term in result.model.terms] == ["x", "z", "g"]


def test_columns_may_be_named_like_functions():
    table = TABLE.rename(columns={"x": "log", "z": "Intercept", "g": "C", "y": "राशि"})
    found = estimates(audit(table, "राशि ~ log(log) + Intercept + C(C)"))
    assert list(found.values()) == approx(list(estimates(audit(TABLE, "y ~ log(x) + z + g")).values()))
    assert len(found) == 5


def test_integer_powers_do_not_overflow():
    table = pd.DataFrame({"x": np.arange(1, 31) * 100_000})
    assert estimates(audit(table.assign(y=2e-30 * table.x**5.0), "y ~ 0 + I(x^5)")) == {
        "I(x^5)": approx(2e-30, rel=1e-9, abs=0)
    }


ATOMS = st.sampled_from(
    [
        "x",
        "z",
        "g",
        "t",
        "y",
        "d",
        "f",
        ".",
        "0",
        "1",
        "2",
        "0.5",
        "1e400",
        "'a'",
        "'2020-01-09'",
        "TRUE",
        "c(1, 5)",
    ]
)
CALLS = "I log sqrt exp abs poly ns bs scale center offset pmin ifelse lag diff C factor c".split()  # noqa: SIM905
OPERATORS = ["+", "-", "*", "/", ":", "^", "==", "<", " and ", " in ", "%%", ", df=", "~"]
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from(OPERATORS), inner)
        | st.builds(
            "{}({})".format,
            st.sampled_from([*CALLS, "", "-", "not "]),
            st.lists(inner, min_size=1, max_size=3).map(", ".join),
        )
    ),
    max_leaves=5,
)
FUZZED = TABLE.head(30).assign(d=pd.date_range("2020-01-01", periods=30), f=TABLE.x.head(30) > 10)


@settings(max_examples=400, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(["left", "right", "right", "where", "weights"]),
    EXPRESSIONS | st.text("xyz~+-*^()`'\\, .1\0é", max_size=12),
)
def test_any_text_ends_in_a_result_or_a_refusal(place, text):
    config = {"left": {"formula": f"{text} ~ x"}, "right": {"formula": f"y ~ z + {text}"}}.get(
        place, {place: text}
    )
    try:
        assert audit(FUZZED, **config).model.n > 0
    except AuditError as error:
        assert str(error)
