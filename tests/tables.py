"""Small tables and shortcuts that the tests of the statistics share."""

from pathlib import Path

import numpy as np
import pandas as pd

import auditor

EXAMPLES = Path(__file__).parent.parent / "examples"
FORMULA = "y ~ x + z + g"


def sound(n=200, seed=0):
    """A table for which FORMULA is right, with spare columns for time, groups, weights and ids."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"x": rng.normal(10, 2, n), "z": rng.uniform(1, 9, n), "g": rng.choice(list("abc"), n)}
    )
    table["y"] = 30 + 2 * table.x - table.z + 1.5 * (table.g == "b") + rng.normal(size=n)
    return table.assign(
        t=np.arange(n), site=np.arange(n) // 8, w=rng.uniform(0.5, 2, n), who=[f"r{i}" for i in range(n)]
    )


def audit(data, formula=FORMULA, **config):
    return auditor.audit(data=data, formula=formula, challengers=[], **config)


def flagged(result):
    return {name for name, check in result.checks.items() if check.flagged}


def estimates(result):
    return {c.name: c.estimate for c in result.model.coefficients}


def column(result, field):
    return np.array([getattr(c, field) for c in result.model.coefficients if c.estimate is not None])


def recommended(result):
    (remedy,) = (remedy for remedy in result.remedies if remedy.recommended)
    return remedy


def trust(result):
    return {answer.use: answer.answer for answer in result.trust}
