"""A YAML file as plain values, with the line of each key.

The values are built from the parser's events. That lets the limits apply before anything expands, and keeps
text as typed: `007`, `1.10` and `NO` stay text until the schema asks for a number.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from charset_normalizer import from_bytes
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from auditor.errors import AuditError

MAX_BYTES = 500_000
MAX_VALUES = 20_000  # counted after aliases are expanded
MAX_DEPTH = 20

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_LAYOUT = re.compile(r"^[- \xa0]*(?:\w+:[ \xa0]*)?", re.MULTILINE)

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Document:
    values: dict[str, Any]
    name: str = ""
    lines: dict[KeyPath, int] = field(default_factory=dict)

    def place(self, path: KeyPath) -> str:
        """The start of a message about the key at `path`."""
        while path and path not in self.lines:
            path = path[:-1]
        return f"{self.name}, line {self.lines[path]}: " if path else f"{self.name}: " if self.name else ""


def parse(raw: bytes, name: str) -> Document:
    if len(raw) > MAX_BYTES:
        raise AuditError(f"{name} is over {MAX_BYTES:,} bytes, the limit for a config. Is it the data file?")
    # The first that fits wins: a config is too short to guess from, and its `encoding` key is the data's.
    readings = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    decoded = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if decoded is None:
        raise AuditError(f"{name} is not text. Save the config as UTF-8.")
    # A config copied from a web page has no-break spaces, which YAML takes for part of a name.
    text = _LAYOUT.sub(lambda layout: layout[0].replace("\xa0", " "), str(decoded))
    try:
        with warnings.catch_warnings(action="ignore"):
            builder = _Builder(YAML(typ="safe", pure=True).parse(text), name)
            values = builder.root()
    except MarkedYAMLError as error:
        raise AuditError(_explained(error, text, name)) from None
    except (YAMLError, ValueError, OverflowError, AssertionError):
        raise AuditError(f"{name} holds characters that YAML does not allow. Save it as UTF-8.") from None
    if not isinstance(values, dict):
        raise AuditError(
            f"{name} is not a config: it needs lines such as 'data: sales.csv' and 'formula: y ~ x', "
            "with a space after each colon. 'audit init' writes one for a data file."
        )
    return Document(values, name, builder.lines)


def _explained(error: MarkedYAMLError, text: str, name: str) -> str:
    # The line is never quoted: it may hold a password.
    marks = [mark.line for mark in (error.context_mark, error.problem_mark) if mark is not None]
    problem = str(error.problem)
    number = marks[0 if "scanning" in str(error.context) else -1] if marks else 0
    line = "".join(text.split("\n")[number : number + 1])
    if "\t" in line:
        fix = "YAML does not allow tabs here. Use spaces."
    elif "escape" in problem:
        fix = "A backslash is special inside double quotes. Use single quotes."
    elif "${" in line:
        fix = "Put quotes around a value that holds ${...}."
    elif "expected ':'" in problem:
        fix = "Write 'key: value', with a space after the colon."
    else:
        fix = (
            "Check the indentation and brackets, and put quotes around a value that holds ': ' "
            "or starts with a symbol such as ` * % or a comma."
        )
    return f"{name}, line {number + 1}: this is not valid YAML ({problem}). {fix}"


class _Builder:
    def __init__(self, stream: Iterator[Any], name: str) -> None:
        self.stream = stream
        self.name = name
        self.lines: dict[KeyPath, int] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # with the values and characters each holds
        self.values = self.characters = 0

    def root(self) -> Any:
        found = None
        for event in self.stream:
            if isinstance(event, events.NodeEvent) and not _is_null(event):
                if found is not None:
                    raise self.refusal(event, "a second document starts here. Keep one config in a file.")
                found = self.node(event, ())
        return found

    def refusal(self, event: Any, message: str) -> AuditError:
        return AuditError(f"{self.name}, line {event.start_mark.line + 1}: {message}")

    def count(self, event: Any, values: int, characters: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES or self.characters > MAX_BYTES:
            raise self.refusal(
                event,
                f"the config passes the limit of {MAX_VALUES:,} values or {MAX_BYTES:,} characters, "
                "with its aliases expanded. To leave out many rows, use 'where'.",
            )

    def node(self, event: Any, path: KeyPath) -> Any:
        if len(path) > MAX_DEPTH:
            raise self.refusal(event, f"the config is nested past the limit of {MAX_DEPTH} levels.")
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refusal(event, "a value that starts with * is an alias in YAML. Put it in quotes.")
            value, values, characters = self.anchors[event.anchor]
            self.count(event, values, characters)
            return value
        if event.tag is not None and event.tag != "tag:yaml.org,2002:str":
            raise self.refusal(event, "a value that starts with ! is a tag in YAML. Put it in quotes.")
        values, characters = self.values, self.characters
        self.count(event, 1, len(getattr(event, "value", "")))
        if isinstance(event, events.MappingStartEvent):
            value = self.mapping(path)
        elif isinstance(event, events.SequenceStartEvent):
            value = self.sequence(path)
        else:
            value = _scalar(event)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - values, self.characters - characters)
        return value

    def sequence(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.stream), events.SequenceEndEvent):
            self.lines[(*path, len(items))] = event.start_mark.line + 1
            items.append(self.node(event, (*path, len(items))))
        return items

    def mapping(self, path: KeyPath) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        while not isinstance(event := next(self.stream), events.MappingEndEvent):
            if not isinstance(event, events.ScalarEvent):
                raise self.refusal(event, "a key must be text. Quote a value such as ${VAR} or {{ name }}.")
            key = str(self.node(event, path))
            if key in entries:
                first = self.lines[(*path, key)]
                raise self.refusal(event, f"the key '{key}' is repeated from line {first}. Keep one.")
            self.lines[(*path, key)] = event.start_mark.line + 1
            value = next(self.stream)
            entries[key] = None if _is_null(value) else self.node(value, (*path, key))
        merged = entries.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self.refusal(event, "'<<' merges mappings only.")
            entries = other | entries
        return entries


def _is_null(event: Any) -> bool:
    bare = isinstance(event, events.ScalarEvent) and not event.style and event.tag is None
    return bare and event.value in ("", "~", "null", "Null", "NULL")


def _scalar(event: Any) -> str | int:
    if not event.style and event.tag is None and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", event.value):
        return int(event.value)
    # JSON writes a character beyond U+FFFF as two escapes.
    return str(event.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
