"""Each remedy as a config that runs from where it is written."""

import glob
import io
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from auditor.config import Config
from auditor.data.urls import may_hold_secret, shown_path, shown_url
from auditor.design.formula import sides
from auditor.design.functions import columns_of
from auditor.results import Remedy, plain
from auditor.wording import listed

_DATABASE_FILE = re.compile(r"((?:sqlite|duckdb)(?:\+\w+)?:///(?:file:)?+)([^/$:?][^?]*)(.*)")


def remedy_files(
    remedies: Sequence[Remedy], config: Config, out: Path, is_taken: Callable[[str], bool]
) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for remedy in sorted(remedies, key=lambda remedy: not remedy.recommended):
        if not remedy.changes:
            continue
        stem = "recommended" if remedy.recommended else _slug(remedy.title)
        name, copies = f"remedies/{stem}.yaml", 1
        while name in files or is_taken(name):
            copies += 1
            name = f"remedies/{stem}-{copies}.yaml"
        files[name] = _remedy_file(remedy, config, out / "remedies").encode(errors="replace")
    return files


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:60].strip("-") or "remedy"


def _remedy_file(remedy: Remedy, config: Config, home: Path) -> str:
    values = config.changed(plain(remedy.changes)).model_dump(mode="json", exclude_defaults=True)
    notes = [remedy.title, remedy.outcome, remedy.caveat]
    if config.predict and (new := _new_columns(remedy, config)):
        del values["predict"]
        notes.append(f"`predict` is left out, since its rows would now need {listed(new)}.")
    if config.holds_out_groups and config.group in _new_columns(remedy, config):
        del values["holdout"]
        notes.append(
            f"`holdout` is left out, since a held-out {config.group} would have no level of its own."
        )
    # Without `report.dir` it writes to a folder of its own, and so leaves this audit's report alone.
    values.get("report", {}).pop("dir", None)
    for holder, key in ((values, "frozen"), (values, "baseline"), (values.get("report", {}), "template")):
        if key in holder:
            holder[key] = _moved(holder[key], config.folder, home)
    for holder, key in ((values, "data"), (values, "predict"), (values.get("holdout", {}), "data")):
        if key in holder:
            holder[key] = _moved_source(holder[key], key, config.folder, home, notes)
            if not holder[key]:
                del holder[key]
    if isinstance(engine := values.get("engine"), dict):
        engine["dask"] = _without_secret(engine["dask"], shown_url, "AUDIT_DASK_URL", notes)
    if set(values.get("covariance", ())) == {"type"}:
        values["covariance"] = values["covariance"]["type"]
    comments = "".join(f"# {_one_line(note)}\n" for note in notes if note)
    return comments + as_yaml({key: value for key, value in values.items() if value != {}})


def _new_columns(remedy: Remedy, config: Config) -> list[str]:
    """Those of `order` and `group` that the remedy brings into the formula."""
    was, becomes = (
        columns_of(*sides(str(text)))
        for text in (config.formula, remedy.changes.get("formula", config.formula))
    )
    return [name for name in (config.order, config.group) if name and name in becomes and name not in was]


def _moved_source(spec: dict[str, Any], key: str, folder: Path, home: Path, notes: list[str]) -> Any:
    where = "path" if "path" in spec else "url"
    if where not in spec:
        notes.append(f"'{key}' was a table in memory. Save it to a file and name that under '{key}'.")
        return None
    show = shown_path if where == "path" else shown_url
    spec[where] = _without_secret(spec[where], show, f"AUDIT_{key.upper()}_URL", notes)
    if where == "path":
        spec["path"] = _moved(spec["path"], folder, home)
    elif database := _DATABASE_FILE.fullmatch(spec["url"]):
        spec["url"] = database[1] + _moved(database[2], folder, home) + database[3]
    return spec["path"] if set(spec) == {"path"} else spec


def _without_secret(location: str, show: Callable[[str], str], variable: str, notes: list[str]) -> str:
    if not may_hold_secret(location, shown := show(location)):
        return location
    notes.append(f"What may be secret is not copied. Set {variable} to the whole of {shown}")
    return f"${{{variable}}}"


def _moved(path: str, folder: Path, home: Path) -> str:
    """`path`, which starts at `folder`, as seen from `home`: relative if they would move together."""
    if "://" in path or path.startswith(("~", "${")) or Path(path).is_absolute():
        return path
    folder, home = folder.resolve(), home.resolve()
    start = Path(os.path.relpath(folder, home)) if home.is_relative_to(folder) else folder
    is_glob = not (folder / path).exists()
    return Path(glob.escape(str(start)) if is_glob else start, path).as_posix()


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def as_yaml(values: dict[str, Any]) -> str:
    writer = YAML(typ="safe", pure=True)
    writer.width = 1_000_000
    writer.default_flow_style = False
    writer.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    writer.dump(values, text)
    return text.getvalue()
