"""What the audit is timed against: the six textbook diagnostics and their plots, by hand with statsmodels.

Usage: python benchmarks/statsmodels_script.py DATA FORMULA FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from matplotlib.figure import Figure
from scipy.special import ndtri


def main(source: str, formula: str, folder: Path) -> None:
    table = pd.read_parquet(source) if source.endswith(".parquet") else pd.read_csv(source, engine="pyarrow")
    model = sm.OLS.from_formula(formula, table).fit()
    design, errors, mean = model.model.exog, np.asarray(model.resid), np.asarray(model.fittedvalues)
    measures = model.get_influence()
    hat, scaled = measures.hat_matrix_diag, measures.resid_studentized_internal
    cook = measures.cooks_distance[0]
    lines = [
        model.summary().as_text(),
        f"RESET {sm.stats.linear_reset(model, use_f=True).pvalue}",
        f"Breusch-Pagan {sm.stats.het_breuschpagan(errors, design)[1]}",
        f"Durbin-Watson {sm.stats.durbin_watson(errors)}",
        f"Beyond 3: {np.sum(np.abs(scaled) > 3)}; Cook {cook.max()}",
        f"VIF {np.linalg.inv(np.corrcoef(design[:, 1:].T)).diagonal().max()}",
    ]
    folder.mkdir(exist_ok=True)
    (folder / "numbers.txt").write_text("\n".join(lines))
    index = np.arange(1, len(errors) + 1)
    clouds = [(mean, errors), (mean, np.abs(scaled) ** 0.5), (index, errors), (hat, scaled), (index, cook)]
    clouds.append((ndtri((index - 0.5) / len(index)), np.sort(scaled)))
    for number, (x, y) in enumerate(clouds):
        axes = Figure().add_subplot()
        axes.plot(x, y, ".", markersize=2)
        if x is mean:
            axes.plot(*sm.nonparametric.lowess(y, x, it=0, delta=np.ptp(x) / 100).T)
        axes.figure.savefig(folder / f"{number}.png")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
