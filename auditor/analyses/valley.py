"""For the most collinear pair, the contours of the RSS that show why their coefficients are uncertain."""

import numpy as np

from auditor.analyses.subject import LEVEL, Subject
from auditor.arrays import Floats, Ints
from auditor.checks import collinearity
from auditor.checks.grading import limits
from auditor.diagnosis.rivalry import Rivalry
from auditor.plots import Layer, Line, Plot, Points, Rule, Tone
from auditor.results import Section
from auditor.stats import qr
from auditor.wording import number, p_clause, percent

_LEAST_TRADE_OFF = 0.5  # the correlation of two estimates, below which their contours show no valley
_RINGS: dict[float, Tone] = {0.5: "data", 0.05: "model", 0.001: "guide"}  # by the chance of lying outside


def valley(subject: Subject) -> Section | None:
    fit, pair = subject.fit, _pair(subject)
    if pair is None:
        return None
    first, second = (fit.names[place] for place in pair)
    correlation = float(subject.overlap.correlations(pair)[0, 1])
    rows = fit.solution.r_inverse[pair]
    trade_off = float(rows[0] @ rows[1] / np.linalg.norm(rows, axis=1).prod())
    widening = float(1 / np.sqrt(max(1 - trade_off**2, 1e-300)))
    together, separately = fit.wald(pair)[1], [fit.wald(pair[[at]])[1] for at in (0, 1)]
    shown = (
        "over 0.9999"
        if abs(correlation) > 0.9999
        else number(correlation, 4 if abs(correlation) > 0.999 else 3)
    )
    sentences = [
        f"{first} and {second} correlate at {shown}, so raising one coefficient and "
        f"{'lowering' if trade_off < 0 else 'raising'} the other fits almost as well.",
        f"That alone makes each least-squares standard error {number(widening, 2)} times larger.",
    ]
    unclear = [
        name for name, p in zip((first, second), separately, strict=True) if p is not None and p >= LEVEL
    ]
    if together is not None and together < LEVEL and len(unclear) == 2:
        sentences.append(f"Together they matter ({p_clause(together)}), though neither passes its own test.")
    elif together is not None and together < LEVEL:
        sentences.append(
            f"Together they matter ({p_clause(together)}); how they share the effect is less sure."
        )
    return Section(
        "collinear",
        f"Can {first} and {second} be told apart?",
        " ".join(sentences),
        statistics={
            "pair": [first, second],
            "correlation": correlation,
            "se_ratio": widening,
            "joint_p": together,
        },
        plots=(_contours(subject, pair, rows),),
    )


def _pair(subject: Subject) -> Ints | None:
    """Of the slopes whose VIF is past the threshold, the two whose estimates trade off most."""
    fit = subject.fit
    slopes = [fit.places(v.terms[0])[0] for v in subject.having("slope") if not v.aliased]
    if len(slopes) < 2:
        return None
    places = np.sort(slopes)
    rows = fit.solution.r_inverse[places]
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    trade_offs = np.abs(np.triu(rows @ rows.T, 1))
    if trade_offs.max() < _LEAST_TRADE_OFF:
        return None
    limit = limits(collinearity.NAME, collinearity.THRESHOLDS, subject.case.config)["warn"]
    involved = Rivalry(subject.specimen, limit).involved()
    inflated = np.isin(places, [place for family in involved for place in family.places])
    trade_offs *= np.outer(inflated, inflated)
    best = np.unravel_index(np.argmax(trade_offs), trade_offs.shape)
    return places[np.array(best)] if trade_offs[best] >= _LEAST_TRADE_OFF else None


def _contours(subject: Subject, pair: Ints, rows: Floats) -> Plot:
    """RSS(b) = RSS + (b − b̂)ᵀ V⁻¹ (b − b̂), with V = rows rowsᵀ and the other coefficients refitted."""
    solution, names = subject.fit.solution, [subject.fit.names[place] for place in pair]
    centre, angles = rows @ solution.effects, np.linspace(0, 2 * np.pi, 121)
    outline = qr.triangle(rows).T @ np.array([np.cos(angles), np.sin(angles)])
    layers: list[Layer] = []
    for tail, tone in _RINGS.items():
        # The F distribution with 2 degrees of freedom on top has its quantiles in closed form.
        x, y = centre[:, None] + outline * np.sqrt(solution.rss * np.expm1(-2 * np.log(tail) / solution.df))
        layers.append(Line(x, y, tone, percent(1 - tail) if subject.classical else ""))
    layers += [Rule("x", 0)] * bool(x.min() < 0 < x.max()) + [Rule("y", 0)] * bool(y.min() < 0 < y.max())
    layers.append(Points(centre[:1], centre[1:], "flag", legend="Least squares"))
    caption = (
        "Each ring joins pairs of coefficients with the same RSS. Along the valley the fit barely changes."
    )
    if subject.classical:
        caption += " The rings bound joint confidence regions."
    return Plot(
        "The valley in the RSS",
        caption,
        f"Coefficient of {names[0]}",
        f"Coefficient of {names[1]}",
        tuple(layers),
    )
