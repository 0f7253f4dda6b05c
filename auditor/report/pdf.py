"""The report as a PDF."""

from pathlib import Path

from auditor.config.schema import ReportOptions
from auditor.errors import AuditError
from auditor.report.html import render_html
from auditor.results import Audit


class PdfUnavailable(AuditError):
    """This system lacks Pango. The message gives the install line."""


def render_pdf(audit: Audit, options: ReportOptions, folder: Path) -> bytes:
    import weasyprint

    return bytes(weasyprint.HTML(string=render_html(audit, options, folder)).write_pdf())
