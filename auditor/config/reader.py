"""From a file or a mapping to a validated config, or a refusal that names the key and the fix."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from auditor.config.document import MAX_BYTES, Document, KeyPath, parse
from auditor.config.schema import Config
from auditor.errors import AuditError, suggestion

MOST_PROBLEMS = 8

_EXPECTED = {
    "string_type": "text. Put it in quotes",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number, written like 1234.5",
    "date_from_datetime_parsing": "a date that exists",
    "dict_type": "a mapping, written like {name: value}",
}


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            return parse(file.read(MAX_BYTES + 1), str(path))
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*.y*ml")]
        hint = suggestion(path.name, beside) if beside else "'audit init' writes one."
        raise AuditError(f"There is no config at {path}. {hint}") from None
    except OSError as error:
        raise AuditError(f"Cannot read the config {path}: {error.strerror}. Name a YAML file.") from None


def read_config(path: Path) -> Config:
    return build_config(read_document(path), path.absolute().parent)


def build_config(document: Document, folder: Path) -> Config:
    """`folder` is where the config's relative paths start."""
    problems: dict[KeyPath, str] = {}
    values = _known_keys(document.values, Config, (), problems)
    if not problems:
        try:
            return Config.model_validate(values | {"folder": folder})
        except ValidationError as error:
            problems = _problems(error.errors(), values)
    lines = [document.place(path) + problem for path, problem in problems.items()]
    raise AuditError("\n".join(lines[:MOST_PROBLEMS]))


def keys_of(model: type[BaseModel]) -> list[str]:
    """The keys that a user may set."""
    return [name for name, field in model.model_fields.items() if not field.exclude]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)


def _known_keys(value: Any, model: type[BaseModel], path: KeyPath, problems: dict[KeyPath, str]) -> Any:
    """`value` without the keys left blank. Unknown keys go into `problems`."""
    if isinstance(value, list | tuple) and isinstance(path[-1], str):
        return [_known_keys(item, model, (*path, i), problems) for i, item in enumerate(value)]
    if not isinstance(value, Mapping):
        return value
    kept, keys = {}, keys_of(model)
    for key, item in value.items():
        if key not in keys:
            if len(problems) < MOST_PROBLEMS:
                problems[(*path, key)] = _unknown_key(str(key), model, path)
        elif item is None and key in ("decimal", "delimiter"):
            # A bare comma, tab or # is YAML's own, and leaves the key blank.
            problems[(*path, key)] = f"'{key}' has no value. Put the character in quotes."
        elif item is not None:
            inner = next(_models_in(model.model_fields[key].annotation), None)
            kept[key] = _known_keys(item, inner, (*path, key), problems) if inner else item
    return kept


def _unknown_key(key: str, model: type[BaseModel], path: KeyPath) -> str:
    # With no space after its colon a key swallows its value, which may be a password.
    word = re.split(r"[:=]", key[:60])[0]
    homes = [
        name
        for name, field in Config.model_fields.items()
        if any(word in keys_of(inner) for inner in _models_in(field.annotation))
    ]
    if word != key[:60]:
        fix = "Write 'key: value', with a space after the colon."
    elif path and word in keys_of(Config):
        fix = "It belongs at the top level: check the indentation."
    elif homes and not path:
        fix = f"It belongs under '{homes[0]}'."
    else:
        fix = suggestion(word, keys_of(model))
    return f"Unknown key '{word}'{f' under {_spelled(path)}' if path else ''}. {fix}"


def _problems(errors: list[Any], values: Any) -> dict[KeyPath, str]:
    """One sentence a key. Where a key has several forms, the deepest complaint is the telling one."""
    by_path: dict[KeyPath, Any] = {}
    for error in errors[:100]:
        by_path.setdefault(_path_in(values, error["loc"]), error)
    inner = {path[:depth] for path in by_path for depth in range(1, len(path))}
    return {path: _sentence(path, error) for path, error in by_path.items() if path not in inner}


def _path_in(value: Any, location: KeyPath) -> KeyPath:
    """`location` without the steps that pydantic adds for unions and shorthands."""
    path: list[str | int] = []
    for step in location:
        in_list = isinstance(value, list | tuple) and isinstance(step, int) and step < len(value)
        if in_list or (isinstance(value, Mapping) and step in value):
            path.append(step)
            value = value[step]
    return tuple(path)


def _spelled(path: KeyPath) -> str:
    name = ".".join(step for step in path if isinstance(step, str))
    item = next((f" (item {step + 1})" for step in path if isinstance(step, int)), "")
    return f"'{name}'{item}" if path else "The config"


def _sentence(path: KeyPath, error: Any) -> str:
    key, kind, given = _spelled(path), error["type"], error["input"]
    if kind == "missing":
        return f"{key} has no '{error['loc'][-1]}'. Add it."
    if kind == "value_error":
        return f"{key} {error['ctx']['error']}"
    if path == ("engine",):
        return f"{key} must be local or {{dask: ADDRESS}}."
    if path[:1] == ("checks",) and len(path) == 2:
        return f"{key} must be off, or thresholds written like {{warn: 5, fail: 10}}."
    simple = isinstance(given, str | int | float)
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
        shown = str(given)[:60] if simple else ""
        return f"{key} cannot be {f'{shown!r}' if simple else 'that'}. {suggestion(shown, choices)}"
    if kind == "model_type":
        models = _models_in(Config.model_fields[str(path[0])].annotation)
        return f"{key} must be a mapping with the keys {', '.join(keys_of(next(models)))}."
    expected = _EXPECTED.get(kind) or error["msg"].removeprefix("Input should be ")
    return f"{key}{f' is {str(given)[:60]!r} but' if simple else ''} must be {expected}."
