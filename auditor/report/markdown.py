"""A summary for a pull request."""

import re

from auditor.report.outline import OPTIMISM, USES, Outline, config_lines
from auditor.report.text import one_line, printable, shortened
from auditor.results import Audit, Check

_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|#(?=\s|$)|^[-+#]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# A forge turns these into mentions, references, links and emoji even when escaped, but not inside code.
_LIVE_WORD = re.compile(r"(?<!\S)(\S*?(?:@\w|[#!]\d|://|www\.|:[a-z_+-]+:)\S*)", re.IGNORECASE)


def render_markdown(audit: Audit) -> str:
    outline = Outline(audit)
    lines = [
        f"## {_text(audit.provenance.title)}: {audit.status}",
        "",
        f"**{_text(audit.headline)}** {_text(outline.gate)}",
        "",
        f"{_code(outline.formula(300))} on {audit.data.rows_used:,} rows",
        "",
        *(f"Assumed in reading: {_text(notice)}\n" for notice in audit.data.notices),
        "| Use | Trusted? | Why |",
        "|---|---|---|",
        *(f"| {USES[trust.use]} | {trust.answer} | {_text(trust.reason)} |" for trust in audit.trust),
        "",
        "| Status | Check | What we saw |",
        "|---|---|---|",
        *(_row(outline, check) for check in outline.ranked),
    ]
    if remedy := outline.recommended:
        lines += [
            "",
            "### Recommended change",
            "",
            _text(f"{remedy.title}. {remedy.outcome} {remedy.caveat}"),
        ]
        lines += ["", _block(config_lines(remedy.changes), "yaml"), "", OPTIMISM]
    if audit.changes:
        lines += ["", f"### {_text(audit.changes.question)}", "", _text(audit.changes.answer)]
    return "\n".join(lines) + "\n"


def render_markdown_error(title: str, message: str) -> str:
    return f"## {_text(title)}: error\n\n**The audit could not run.**\n\n{_block(message, 'text')}\n"


def _row(outline: Outline, check: Check) -> str:
    status = f"**{check.status}**" if check.flagged else check.status
    return f"| {status}{' (waived)' * check.waived} | {_text(check.name)} | {_text(outline.account(check))} |"


def _text(text: str) -> str:
    pieces = _LIVE_WORD.split(shortened(one_line(text), 2000))
    return "".join(
        _code(piece).replace("|", r"\|") if index % 2 else _MARKUP.sub(r"\\\g<0>", piece).translate(_ENTITIES)
        for index, piece in enumerate(pieces)
    )


def _fence(text: str, shortest: int) -> str:
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def _code(text: str) -> str:
    fence, space = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{space}{one_line(text)}{space}{fence}"


def _block(text: str, language: str) -> str:
    fence = _fence(text, 3)
    return f"{fence}{language}\n{printable(text)}\n{fence}"
