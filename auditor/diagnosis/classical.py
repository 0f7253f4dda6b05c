"""The textbook statistics of the model as specified, on all its rows, finished from the shared sums."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from auditor.arrays import Floats
from auditor.design.sequence import clock_of
from auditor.diagnosis.sample import Sample
from auditor.diagnosis.sums import FULL_WHITE_COLUMNS, Sums
from auditor.fit.solution import Solution
from auditor.stats import serial
from auditor.stats.qr import explained
from auditor.stats.tails import chi2_tail, f_tail, t_two_sided

EXACT_DURBIN_WATSON = 100  # rows; from here the normal form is as good
Statistics = dict[str, Any]


@dataclass(frozen=True)
class Classical:
    """A statistic that cannot be computed is None."""

    solution: Solution
    sums: Sums
    sample: Sample

    def _gram(self, side: str, design: Floats | None = None) -> Floats:
        """The design's columns first, then the side's own."""
        rank, right = self.solution.rank, self.sums.totals[side]
        return np.hstack([np.vstack([np.eye(rank) if design is None else design, right[:rank].T]), right])

    def reset(self) -> Statistics:
        rank, df = self.solution.rank, self.solution.df
        gain, added = explained(self._gram("mean_side"), list(range(rank)), [rank, rank + 1], rank + 3)
        if not 0 < added < df:
            return {"reset_f": None, "reset_p": None}
        f = gain / added / (max(df - gain, 1e-14 * df) / (df - added))
        return {"reset_f": f, "reset_p": f_tail(f, added, df - added)}

    def variance_tests(self) -> Statistics:
        rank, n = self.solution.rank, self.solution.n
        gram = self._gram("variance_side", self.sums.totals.get("unweighted"))
        squares, design, white = len(gram) - 1, list(range(rank)), list(range(rank + 1, len(gram) - 1))
        total = gram[squares, squares] - gram[rank, squares] ** 2 / n
        full = rank <= FULL_WHITE_COLUMNS
        found: Statistics = {}
        for name, regressors in (("breusch_pagan", design), ("white", design * full + white)):
            gain, df = explained(gram, [rank], regressors, squares)
            usable = 0 < df < n - 1 and total > 1e-12 * n
            statistic = n * gain / total if usable else None
            found |= {
                name: statistic,
                f"{name}_df": df,
                f"{name}_p": chi2_tail(statistic, df) if usable else None,
            }
        return found | {"white_form": "squares and products" if full else "fitted value and its square"}

    def serial_tests(self) -> Statistics:
        solution, totals = self.solution, self.sums.totals
        n, df, rank, pairs = solution.n, solution.df, solution.rank, totals["pairs"]
        if not pairs[0] or df < 2:
            return dict.fromkeys(("durbin_watson", "durbin_watson_p", "breusch_godfrey"))
        moves, bends, triples, gaps = totals["durbin_watson"]
        if n < EXACT_DURBIN_WATSON:
            q = solution.project(solution.encoder.block(self.sample.frame))[0]
            p = serial.durbin_watson_exact_p(moves / df, q, clock_of(self.sample.frame))
        else:
            p = serial.durbin_watson_normal_p(moves / df, df, pairs[0], triples, totals["steps"], bends)
        godfrey = n * explained(self._gram("mean_side"), list(range(rank)), [rank + 2], rank + 3)[0] / df
        lags = int(np.clip(n // 5, 1, np.count_nonzero(pairs)))
        correlations = totals["products"][:lags] / df
        box = float(n * (n + 2) * (correlations**2 / np.maximum(pairs[:lags], 1)).sum())
        whole = 1 + gaps / pairs[0]  # makes up for the pairs that gaps break, so that 2 still means none
        return {
            "durbin_watson": moves / df * whole,
            "durbin_watson_p": p,
            "lag_1_correlation": correlations[0] * whole,
            "breusch_godfrey": godfrey,
            "breusch_godfrey_p": chi2_tail(godfrey, 1),
            "ljung_box": box,
            "ljung_box_lags": lags,
            "ljung_box_p": chi2_tail(box, lags),
        }

    def outlier_tests(self) -> Statistics:
        n, df, worst = self.solution.n, self.solution.df - 1, float(self.sums.maxima[0])
        if df < 1:
            return {"max_abs_studentized": None, "bonferroni_p": None}
        return {
            "max_abs_studentized": worst,
            "bonferroni_p": min(1.0, n * float(t_two_sided(worst, df))),
            "beyond_3": int(self.sums.totals["counts"][0]),
            "expected_beyond_3": n * float(t_two_sided(3.0, df)),
        }

    def influence(self) -> Statistics:
        _, leverage, cook, dffits = self.sums.maxima.tolist()
        _, twice, thrice, strong = self.sums.totals["counts"].tolist()
        measurable = not self.solution.perfect
        return {
            "max_leverage": min(leverage, 1.0),
            "average_leverage": self.solution.rank / self.solution.n,
            "above_twice_average": twice,
            "above_three_times_average": thrice,
            "max_cooks_distance": cook if measurable else None,
            "cooks_distance_above_1": strong if measurable else None,
            "max_abs_dffits": dffits if measurable and self.solution.df > 1 else None,
        }

    def shape(self) -> Statistics:
        n = self.solution.n
        mean, second, third, fourth = (self.sums.totals["moments"] / n).tolist()
        variance = max(second - mean**2, 1e-30)
        skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
        excess = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2 - 3
        bera = n / 6 * (skewness**2 + excess**2 / 4)
        return {
            "skewness": skewness,
            "excess_kurtosis": excess,
            "jarque_bera": bera,
            "jarque_bera_p": chi2_tail(bera, 2),
        }
