"""The commented config that `audit init` writes."""

import os
from pathlib import Path

from auditor.config.document import parse
from auditor.config.reader import build_config
from auditor.data.urls import may_hold_secret, shown_path
from auditor.errors import AuditError
from auditor.output.remedy_files import as_yaml
from auditor.pipeline import validate

_HEAD = """\
# Audit this model with `audit run` and the name of this file. Paths start at this file's folder.
# Remove the # from any line below to use it.

"""

_OPTIONS = """
# For the report's cover
#title: Store sales model
#purpose: Weekly budget planning
#owner: Planning team

# What the rows are. These make the checks sharper, so set each one that applies.
#order: week                  # the column that gives time order; without it, the order of the file
#group: store                 # the column that gives clusters; with `order`, a panel
#id: store_name               # the column that labels rows in the report

# Which rows to use
#where: sales > 0 and region != 'test'
#exclude: [{rows: [18], reason: recorded twice}]

# How to fit
#weights: 1 / size^2          # inverse variances
#covariance: HC3              # classical, HC0 to HC3, cluster or HAC
#estimator: ols               # ols, huber or ar1

# What else to ask
#predict: next_quarter.csv    # rows to predict, with intervals
#holdout: {last: 0.2}         # rows to test on; or {fraction: 0.2}, or {data: test.csv}
#expect: {price: negative}    # the signs that you expect

# When to exit with 1. `audit explain CHECK` gives each check's thresholds.
#fail_on: fail                # fail, warn or never
#checks: {collinearity: {warn: 5, fail: 10}, normality: off}
#waive: [{check: collinearity, reason: prediction only, until: 2030-06-30}]

#report: {formats: [html, pdf, json], paper: A4}
"""


def write_starter(data: str, formula: str, out: Path | None) -> Path:
    """Written only if the data can be read and has the formula's columns."""
    if may_hold_secret(data, shown_path(data)):
        raise AuditError(
            "'audit init' takes a file, and writes no secret into a config. For a database or a signed URL, "
            "write 'data' by hand, with ${VAR} for the secret."
        )
    stem = Path(data).name.partition(".")[0]
    path = out or Path(f"{stem if stem and not set(stem) & set('*?[') else 'model'}.yaml")
    if "://" not in data and not Path(data).is_absolute():
        data = Path(os.path.relpath(Path(data).resolve(), path.parent.resolve())).as_posix()
    text = (_HEAD + as_yaml({"data": data, "formula": formula}) + _OPTIONS).encode(errors="replace")
    config = build_config(parse(text, str(path)), path.parent.resolve())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        validate(config)
        with path.open("xb") as file:
            file.write(text)
    except FileExistsError:
        raise AuditError(f"{path} exists already. Name another file with --out.") from None
    except OSError as error:
        raise AuditError(f"Cannot write {path}: {error.strerror}. Name another file with --out.") from None
    return path
