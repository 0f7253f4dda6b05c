"""Audit records with made-up figures, which use every kind of plot layer and every part of the report."""

from dataclasses import replace

import numpy as np

from auditor.plots import Band, Bars, Correlations, Density, Intervals, Line, Plot, Points, Rule, Stems
from auditor.results import (
    Audit,
    Check,
    Coefficient,
    DataSummary,
    Gate,
    ModelSummary,
    Prediction,
    Provenance,
    Remedy,
    RowsLeftOut,
    Section,
    Table,
    TermTest,
    Trust,
)

HOSTILE = '<script>alert(1)</script><img src="x.png">{{ 7 * 7 }} $_a^$ & \x00\x1b[2J\u202e\n'
LONG = "年間売上高_quarterly_marketing_spend_in_the_northern_sales_region_after_rebates_and_returns_" * 2
METHOD = "Looks for a pattern.\n\nThresholds:\n\n- `warn` = 0.02: share\n- `fail` = 0.15: the same"


def plots_of(name, others=("price", "season")):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 400))
    grid, lags = np.linspace(-3, 3, 50), np.arange(1.0, 21)
    names = (name, *others)
    steps = np.arange(len(names), dtype=float)
    counts, x_edges, y_edges = np.histogram2d(*rng.normal(size=(2, 50_000)), bins=50)
    flagged = Points(x[:5] / 9 + 2, y[:5] / 9 + 3, "flag", tuple(f"{name} {i}" for i in range(5)), "Flagged")
    curve = (Band(grid, grid**2 / 5 - 1, grid**2 / 5), Line(grid, grid**2 / 5 - 0.5, legend=name))
    contour = Line(grid[26:], 1 / grid[26:], "guide", tag="Cook 0.5", sets_limits=False)
    slopes = Intervals(names, steps, steps - 0.5, steps + 0.5, legend="Adjusted")
    alone = Intervals(names, steps + 1, steps, steps + 2, "data", "Alone")
    bars = Bars(names, 160 / (1 + steps) ** 4 + 1, ("flag", *["data"] * len(others)))
    matrix = np.corrcoef(rng.normal(size=(len(names), 6)))
    days = 18_000 + 7 * np.arange(400.0)
    caption = "A sound model leaves a level band around zero. A bend means that the model misses a curve."

    def plot(title, x_label, y_label, *layers, **options):
        return Plot(title, caption, x_label, y_label, layers, **options)

    return {
        "scatter": plot(
            f"Residuals by {name}", name, "Residual", Points(x, y), *curve, flagged, Rule("y", 0)
        ),
        "density": plot(
            "Dense", name, "Residual", Density(x_edges, y_edges, counts), flagged, contour, sampled=True
        ),
        "stems": plot(
            "Autocorrelation", "Lag", "Correlation", Stems(lags, 0.8**lags), Rule("y", 0.1, "Chance")
        ),
        "bars": plot(
            "Inflation", "VIF", "", bars, Rule("x", 5, "warn"), Rule("x", 10, "fail"), x_scale="log"
        ),
        "intervals": plot("Slopes", "Slope", "", slopes, alone, Rule("x", 0)),
        "matrix": plot("Correlations", "", "", Correlations(names, matrix)),
        "dates": plot("In order", "Week", name, Line(days, y.cumsum() * 1e6, "data"), x_scale="date"),
        "levels": plot(
            "By level",
            name,
            "Sales",
            *(Line(steps, steps * i, legend=names[i], series=i) for i in range(3)),
            x_names=names,
        ),
    }


def audit_of(name="advertising", others=("price", "season")):
    """An audit with findings, where `name` stands wherever text from the user can."""
    plots = plots_of(name, others)
    names = (name, *others)
    table = Table(
        f"Rows of {name}",
        (("Row", "row"), (name, "text"), ("Residual", "number"), ("Share", "percent"), ("p", "p")),
        tuple((1000 + i, name, 1234.5678 / (i + 1), 0.25, 1e-9) for i in range(100)),
    )
    checks = [
        Check("outliers", "pass", "No row stands out.", "Outliers", plots=(plots["density"],), method=METHOD),
        Check("stability", "skipped", "There is no order column.", "Stability", method=METHOD),
        Check(
            "heteroscedasticity", "note", "The spread varies.", "Unequal spread", explained_by="nonlinearity"
        ),
        Check(
            "autocorrelation",
            "warn",
            "Neighbouring errors are alike.",
            "Correlated errors",
            size=1.2,
            plots=(plots["stems"], plots["dates"]),
            sampled=True,
        ),
        Check(
            "leverage",
            "warn",
            "Five rows steer the fit.",
            "Influential rows",
            size=3,
            rows=(3, 14),
            tables=(table,),
            advice=(f"Look up {name}.",),
            plots=(plots["density"],),
        ),
        Check(
            "collinearity",
            "fail",
            f"Two columns move with {name}.",
            "Collinearity",
            size=30,
            waived=True,
            waiver=f"Waived: {name} is kept for prediction.",
            plots=(plots["bars"], plots["matrix"]),
            statistics={"vif": dict.fromkeys(names, 160.67), "condition_number": 1.2e4},
        ),
        Check(
            "nonlinearity",
            "fail",
            f"The model misses a curve in {name}.",
            "Nonlinearity",
            size=9,
            variables=(name,),
            statistics={"reset_f": 52.123, "reset_p": 1e-20},
            method=METHOD,
            consequences=("A fifth of the squared error is avoidable.",),
            plots=(plots["scatter"],),
        ),
    ]
    square = Remedy(
        f"Add the square of {name}",
        {"formula": f"sales ~ poly({name}, 2)", "covariance": {"type": "HAC"}},
        ("nonlinearity",),
        True,
        ("nonlinearity",),
        ("leverage",),
        (),
        True,
        "It clears the curve.",
        cv_error_before=4.92,
        cv_error_after=4.38,
        coefficients=replace(table, rows=table.rows[:3]),
        plots=(plots["scatter"], plots["scatter"]),
    )
    logarithm = replace(
        square,
        title="Take the logarithm",
        recommended=False,
        worked=False,
        clears=(),
        outcome="The curve remains.",
        new_problems=("outliers",),
    )
    coefficients = tuple(
        Coefficient(term, 0.5 + i, 0.1, 5.0 + 10 * i, 0.001, 0.3 + i, 0.7 + i) for i, term in enumerate(names)
    )
    terms = tuple(TermTest(term, 2, 25.0, 0.001) for term in names)
    formula = f"sales ~ {' + '.join(names)}"
    return Audit(
        status="fail",
        headline="This model cannot be trusted for prediction, because of a missed curve.",
        trust=(
            Trust("coefficients", "with care", "Affected by influential rows."),
            Trust("inference", "yes", "No check found a fault that matters for this."),
            Trust("prediction", "no", f"Affected by a missed curve in {name}."),
        ),
        gate=Gate(False, "fail", ("nonlinearity is at 'fail'.",), ("nonlinearity",)),
        provenance=Provenance(
            f"Model of {name}",
            f"Planning {name}",
            name,
            {"data": name, "formula": formula},
            {"python": "3.11"},
        ),
        data=DataSummary(name, "ab12" * 16, 405, 400, (RowsLeftOut("missing value", 5, name),), (name,), 300),
        model=ModelSummary(
            formula,
            "sales",
            "ols",
            "classical",
            400,
            396,
            4.9,
            0.21,
            0.606,
            0.605,
            599.7,
            1e-80,
            2361.3,
            2369.3,
            (),
            coefficients,
            terms,
        ),
        checks={check.name: check for check in checks},
        remedies=(logarithm, square),
        sections=(
            Section(
                "effects",
                "Which predictors matter?",
                f"Mostly {name}.",
                (name,),
                plots=(plots["intervals"],),
                appendix_plots=(plots["levels"],),
            ),
        ),
        predictions=(Prediction(1, 24.47, 23.97, 24.96, 14.81, 34.12, name, {name: 98.0}, None, True, name),),
        flagged_rows=table,
        stored_model={},
        changes=Section("changes", "What changed since the previous run?", "New: nonlinearity."),
    )
