"""The report as one self-contained page."""

from pathlib import Path

from auditor.config.schema import ReportOptions
from auditor.report.page import Page
from auditor.report.templating import render
from auditor.results import Audit


def render_html(audit: Audit, options: ReportOptions, folder: Path) -> str:
    """`folder` is where the path in `options.template` starts."""
    return render_page(Page(audit, paper=None), options, folder)


def render_notebook(audit: Audit) -> str:
    """The report in a frame, so that its style and the notebook's leave each other alone."""
    report = render_page(Page(audit, paper=None), ReportOptions(), Path(), framed=True)
    return render("notebook.html.j2", audit=audit, report=report)


def render_page(page: Page, options: ReportOptions, folder: Path, framed: bool = False) -> str:
    house_style = (folder / Path(options.template).expanduser()).resolve() if options.template else None
    return render(
        "report.html.j2", house_style, page=page, audit=page.audit, outline=page.outline, framed=framed
    )
