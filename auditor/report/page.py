"""What the templates ask for while they lay out one report."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from auditor.plots import Plot
from auditor.report import model_tables
from auditor.report.cells import statistic_lines
from auditor.report.figures import NARROW, WIDE, Figure, draw
from auditor.report.grids import Grid, grids
from auditor.report.outline import OPTIMISM, USES, Outline, brief_config_lines, config_lines
from auditor.report.prose import blocks
from auditor.results import Audit, Remedy, Section, Table

# Past this many bytes of paths, further figures are left out, so that a report stays under 3 MB.
_FIGURE_BUDGET = 1_800_000
_MOST_PLOTS = 12


class Gallery(NamedTuple):
    rows: list[list[Figure]]
    left_out: int


class Page:
    uses = USES
    optimism = OPTIMISM
    config_lines = staticmethod(config_lines)
    brief_config_lines = staticmethod(brief_config_lines)
    blocks = staticmethod(blocks)
    statistic_lines = staticmethod(statistic_lines)

    def __init__(self, audit: Audit, paper: str | None) -> None:
        """`paper` is None for the screen."""
        self.audit = audit
        self.outline = Outline(audit)
        self.paper = paper
        self.estimation = model_tables.estimation(audit.model)
        self.fit_figures = model_tables.fit_figures(audit.model)
        self._most_rows = 10 if paper else 15
        self._figure_numbers = count(1)
        self._figure_bytes = 0

    def gallery(self, plots: Sequence[Plot], column: bool = False) -> Gallery:
        """Figures in pairs or in one narrow column, numbered in the order of the calls.

        Among pairs, an odd one out comes first, and wider.
        """
        plots, wanted = plots[:_MOST_PLOTS], len(plots)
        alone = len(plots) if column else len(plots) % 2
        groups = [plots[start : start + 1] for start in range(alone)]
        groups += [plots[start : start + 2] for start in range(alone, len(plots), 2)]
        rows = []
        for group in groups:
            if self._figure_bytes > _FIGURE_BUDGET:
                break
            width = NARROW if column or len(group) == 2 else WIDE
            rows.append([Figure(next(self._figure_numbers), plot, draw(plot, width)) for plot in group])
            self._figure_bytes += sum(len(path) for figure in rows[-1] for path, _ in figure.drawing.shapes)
        return Gallery(rows, wanted - sum(map(len, rows)))

    def grids(self, table: Table, rest: str = "audit.json") -> list[Grid]:
        return grids(table, self._most_rows, rest)

    def trial_grids(self, remedy: Remedy) -> list[Grid]:
        most = self._most_rows if remedy.recommended else self._most_rows // 2
        return grids(remedy.coefficients, most) if remedy.coefficients else []

    def before_and_after(self, remedy: Remedy) -> Sequence[Plot]:
        """The remedy's plots. A lone one follows the finding's plot of the same axes, if there is one."""
        if len(remedy.plots) != 1:
            return remedy.plots
        [after] = remedy.plots
        for check in self.outline.findings:
            for plot in check.plots:
                if (plot.x_label, plot.y_label) == (after.x_label, after.y_label):
                    title = f"Before the change: {plot.title[:1].lower()}{plot.title[1:]}"
                    return replace(plot, title=title, caption="The two plots have their own scales."), after
        return remedy.plots

    def coefficient_grids(self) -> list[Grid]:
        model, most = self.audit.model, 3 * self._most_rows
        terms = model_tables.term_table(model, self._most_rows)
        return grids(model_tables.coefficient_table(model, most), most) + self.grids(terms)

    def prediction_grids(self) -> list[Grid]:
        table = model_tables.prediction_table(
            self.audit.predictions, self.audit.model.response, self._most_rows
        )
        return self.grids(table, "predictions.csv")

    def flagged_grids(self) -> list[Grid]:
        return self.grids(model_tables.flagged_table(self.audit.flagged_rows), "flagged_rows.csv")

    @property
    def sections(self) -> list[Section]:
        """The audit's sections, with a home for the coefficients and predictions if it gives them none."""
        sections = list(self.audit.sections)
        keys = {section.key for section in sections}
        if "effects" not in keys:
            sections.insert(0, Section("effects", "What are the coefficients?", ""))
        if "prediction" not in keys and self.audit.predictions:
            sections.append(Section("prediction", "What does it predict?", ""))
        return sections

    @property
    def from_sample(self) -> list[str]:
        """The parts of the report that rest on the sample."""
        audit = self.audit
        parts = [f"the verdict on {c.name}" for c in audit.checks.values() if c.sampled]
        parts += ["the trials of changes"] * any(remedy.sampled for remedy in audit.remedies)
        return parts + [f"“{section.question}”" for section in audit.sections if section.sampled]

    def anchor(self, remedy: Remedy) -> str:
        return f"change-{[id(other) for other in self.audit.remedies].index(id(remedy)) + 1}"

    @staticmethod
    def svg_url(svg: str) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
