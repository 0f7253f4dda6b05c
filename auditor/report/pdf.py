"""The report as a PDF, from the same templates as the page."""

import platform
import sys
from pathlib import Path

from auditor.config.schema import ReportOptions
from auditor.errors import AuditError
from auditor.report import typesetter
from auditor.report.html import render_page
from auditor.report.page import Page
from auditor.report.press import PRESS
from auditor.results import Audit

_APT = "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0"
_INSTALL_LINES = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango (in an MSYS2 shell)",
    "debian": _APT,
    "ubuntu": _APT,
    "fedora": "sudo dnf install pango",
    "rhel": "sudo dnf install pango",
    "alpine": "apk add pango harfbuzz-subset font-liberation",
    "arch": "sudo pacman -S pango",
    "suse": "sudo zypper install libpango-1_0-0",
}


class PdfUnavailable(AuditError):
    """This system lacks Pango. The message gives the install line."""


def render_pdf(audit: Audit, options: ReportOptions, folder: Path) -> bytes:
    html = render_page(Page(audit, options.paper), options, folder)
    if (pdf := PRESS.typeset(html)) is not None:
        return pdf
    try:
        typesetter.load()
    except OSError as error:
        raise PdfUnavailable(
            f"The PDF needs the Pango library, which could not be loaded. Install it with: {_install_line()}"
        ) from error
    try:
        return typesetter.typeset(html)
    except typesetter.Unfetchable as error:
        raise AuditError(
            f"A template in 'report.template' names a file or a URL, and a report reads none ({error}). "
            "Embed it as a data: URL."
        ) from error


def _install_line() -> str:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        release = {}
    systems = [sys.platform, release.get("ID", ""), *release.get("ID_LIKE", "").split()]
    known = (_INSTALL_LINES[system] for system in systems if system in _INSTALL_LINES)
    return next(known, "your package manager, as the package 'pango'")
