"""Runs WeasyPrint. As a script it serves `press`, so it imports nothing from this package."""

import contextlib
import gc
import io
import pickle
import sys
import threading
from functools import cache
from typing import Any

_ONE_AT_A_TIME = threading.Lock()  # the fonts are shared, and Pango is not safe across threads


class Unfetchable(Exception):
    """The page names a file or a URL, and none is ever read."""


@cache
def load() -> tuple[Any, Any]:
    """WeasyPrint and its fonts. Raises OSError without Pango."""
    # Without Pango, the import prints advice to standard output.
    with contextlib.redirect_stdout(io.StringIO()):
        import weasyprint
        from weasyprint.text.fonts import FontConfiguration
    return weasyprint, FontConfiguration()


def typeset(html: str) -> bytes:
    weasyprint, fonts = load()
    fetcher = weasyprint.urls.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    try:
        with _ONE_AT_A_TIME:
            # Tags carry the reading order and the figures' alt text.
            document = weasyprint.HTML(string=html, url_fetcher=fetcher)
            return bytes(document.write_pdf(font_config=fonts, pdf_tags=True))
    except weasyprint.urls.FatalURLFetchingError as error:
        raise Unfetchable(str(error)) from error


def _serve() -> None:
    """Answer each page on standard input with its PDF. The end of input, or any error, ends the process."""
    # Layout makes many objects and frees few, so collecting during it only costs time.
    gc.disable()
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    load()
    gc.freeze()
    while True:
        pickle.dump(typeset(pickle.load(requests)), answers)
        answers.flush()
        gc.collect()


if __name__ == "__main__":
    _serve()
