"""Does the model predict new rows as well as it fitted the old ones?

The new rows are those of a `frozen` model or a `holdout`. Their error is set against the reference: the error
that the training rows lead one to expect. Typed `coefficients` bring no reference, so a refit to the new rows
stands in. Bias, the calibration slope, the gain from a refit and the coverage of the 95% prediction intervals
are each tested, and each is sized by the rise in error that it amounts to. Each period of `order` and each
level of a factor is also tested for a bias of its own.

Chance allows for the reference's own sampling error, the uncertainty of the coefficients, heavy tails, and
errors that are correlated along `order`, within `group` or at one time.

No remedy is tried. The gain from a refit says whether new coefficients would be enough.
"""

from auditor.checks.grading import Threshold

NAME, TITLE = "performance", "Performance on new data"
THRESHOLDS = {
    "warn": Threshold(1.1, "error over the reference"),
    "fail": Threshold(1.3, "the same ratio"),
    "warn_bias": Threshold(0.5, "average miss in one period or segment, in reference errors"),
    "fail_bias": Threshold(1.5, "the same miss, over a twentieth of the rows or more"),
}
