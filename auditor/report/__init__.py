"""Renders the record of an audit. Nothing here computes a statistic or decides a verdict."""

from collections.abc import Collection


def warm_up(formats: Collection[str]) -> None:
    """Start loading what `formats` need, while the audit runs."""
    if "pdf" in formats:
        from auditor.report.press import PRESS

        PRESS.start()
