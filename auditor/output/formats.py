"""The files of one run, as bytes. Renderers load late, so that a run pays only for the formats it wants."""

import json
from collections.abc import Collection
from typing import Any

from auditor.config import Config
from auditor.report.csv import render_csv
from auditor.results import Audit, Cell, CellKind, Table, plain

FILE_NAMES = {
    "html": "report.html",
    "pdf": "report.pdf",
    "junit": "junit.xml",
    "markdown": "summary.md",
    "json": "audit.json",
}
MODEL = "model.json"
FLAGGED_ROWS = "flagged_rows.csv"
PREDICTIONS = "predictions.csv"
HISTORY = "history.jsonl"
INDEX = "index.html"

_FIGURES = ("fit", "ci_low", "ci_high", "pi_low", "pi_high")


def rendered(
    audit: Audit, config: Config, formats: Collection[str], name: str | None
) -> tuple[dict[str, bytes], str | None]:
    """The files by name, and why there is no PDF among them if one was wanted."""
    texts = {
        MODEL: _json(plain(audit.stored_model), indent=None if len(audit.model.coefficients) > 50 else 1),
        FLAGGED_ROWS: render_csv(audit.flagged_rows),
    }
    if audit.predictions:
        texts[PREDICTIONS] = render_csv(_prediction_table(audit))
    if "html" in formats:
        from auditor.report.html import render_html

        texts[FILE_NAMES["html"]] = render_html(audit, config.report, config.folder)
    if "junit" in formats:
        from auditor.report.junit import render_junit

        texts[FILE_NAMES["junit"]] = render_junit(audit, name)
    if "markdown" in formats:
        from auditor.report.markdown import render_markdown

        texts[FILE_NAMES["markdown"]] = render_markdown(audit)
    if "json" in formats:
        texts[FILE_NAMES["json"]] = _json(audit.to_dict())
    files = _encoded(texts)
    if "pdf" in formats:
        from auditor.report.pdf import PdfUnavailable, render_pdf

        try:
            files = {FILE_NAMES["pdf"]: render_pdf(audit, config.report, config.folder)} | files
        except PdfUnavailable as error:
            return files, str(error)
    return files, None


def rendered_error(name: str, message: str, formats: Collection[str]) -> dict[str, bytes]:
    texts = {}
    if "junit" in formats:
        from auditor.report.junit import render_junit_error

        texts[FILE_NAMES["junit"]] = render_junit_error(name, message)
    if "markdown" in formats:
        from auditor.report.markdown import render_markdown_error

        texts[FILE_NAMES["markdown"]] = render_markdown_error(name, message)
    return _encoded(texts)


def _encoded(texts: dict[str, str]) -> dict[str, bytes]:
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def _json(values: Any, indent: int | None = 1) -> str:
    """Indenting is slow for something as large as a wide model's covariance."""
    return json.dumps(values, indent=indent, ensure_ascii=False, allow_nan=False) + "\n"


def _prediction_table(audit: Audit) -> Table:
    predictions = audit.predictions
    inputs = list(predictions[0].inputs)
    with_id = any(p.id is not None for p in predictions)
    undone = _FIGURES if any(p.back_transformed for p in predictions) else ()
    columns: list[tuple[str, CellKind]] = [("row", "row")]
    columns += [("id", "text")] * with_id
    own = {"row", "id", *_FIGURES, "extrapolation", "note"}
    columns += [(f"input_{name}" if name in own else name, "number") for name in inputs]
    columns += [(name, "number") for name in (*_FIGURES, *(f"{name}_original_scale" for name in undone))]
    columns += [("extrapolation", "text"), ("note", "text")]
    rows: list[tuple[Cell, ...]] = [
        (
            p.row,
            *[p.id] * with_id,
            *map(p.inputs.get, inputs),
            *(getattr(p, name) for name in _FIGURES),
            *map((p.back_transformed or {}).get, undone),
            "yes" if p.extrapolation else "no",
            p.note,
        )
        for p in predictions
    ]
    return Table("Predictions", tuple(columns), tuple(rows))
