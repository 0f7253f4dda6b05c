"""Are the new rows like those that the model was fitted to?

Each predictor is compared with the profile in model.json, by the population stability index (PSI) over the
training deciles or levels; 0.25 is about a shift of half a standard deviation. Rows outside the training
range, or with a combination of values that training never had, are extrapolations. Rows at a level that the
model has not seen cannot be scored, nor can rows with a missing predictor; both are counted.

Chance allows for predictors that move slowly along `order` or are shared within `group`. A date, the `order`
or a counter that simply moves on is no finding. No outcome is needed, so this runs before outcomes arrive.

A shift alone only warns: a model that is right stays right when its inputs move. No remedy is tried.
"""

from auditor.checks.grading import Threshold

NAME, TITLE = "drift", "Drift in the predictors"
THRESHOLDS = {
    "warn": Threshold(0.25, "a predictor's PSI, less what chance gives"),
    "warn_outside": Threshold(0.05, "share of rows that are extrapolations"),
    "fail_outside": Threshold(0.5, "the same share, unless `performance` shows that the model holds there"),
    "warn_unseen": Threshold(0.01, "share of rows at a level that the model has not seen"),
    "warn_missing": Threshold(0.1, "rise in the share of rows with a missing predictor"),
    "fail_unscored": Threshold(0.25, "either of those two shares"),
}
