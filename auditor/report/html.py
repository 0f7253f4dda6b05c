"""The report as one self-contained page."""

from html import escape
from pathlib import Path

from auditor.config.schema import ReportOptions
from auditor.report.terminal import render_summary
from auditor.results import Audit


def render_html(audit: Audit, options: ReportOptions, folder: Path) -> str:
    """`folder` is where the path in `options.template` starts."""
    return f'<!doctype html><meta charset="utf-8">{render_notebook(audit)}'


def render_notebook(audit: Audit) -> str:
    return f"<pre>{escape(render_summary(audit, colour=False))}</pre>"
