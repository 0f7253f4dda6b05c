"""Makes an exclusion safe to keep: refreshed data must never lose other rows under the same numbers."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from auditor.config import Config, Exclusion
from auditor.data.frame import Frame, Kind, spelled
from auditor.data.table import Loaded
from auditor.design.rows import excluded_rows
from auditor.design.source import Source


def _ids(frame: Frame, rows: list[int], name: str, kind: Kind) -> list[str]:
    return spelled(frame.columns[name][np.isin(frame.rows, rows)], kind)


def _count(frame: Frame, exclusion: Exclusion, name: str, kind: Kind) -> int:
    return int(excluded_rows(exclusion, frame, name, kind).sum())


def _by_id(item: Mapping[str, Any], name: str, source: Source) -> dict[str, Any] | None:
    """None unless the ids name these rows and no others."""
    kind = source.scope.kinds[name]
    ids = [
        label
        for part in source.parts.map(partial(_ids, rows=item["rows"], name=name, kind=kind))
        for label in part
    ]
    if "" in ids:
        return None
    changed = {
        "ids": sorted({int(i) if kind == "number" and i.isdigit() else i for i in ids}, key=str),
        "reason": item["reason"],
    }
    matched = sum(source.parts.map(partial(_count, exclusion=Exclusion(**changed), name=name, kind=kind)))
    return changed if matched == len(item["rows"]) else None


def pinned(changes: Mapping[str, Any], config: Config, source: Source, loaded: Loaded) -> dict[str, Any]:
    if "exclude" not in changes:
        return dict(changes)
    own, new = changes["exclude"][: len(config.exclude)], changes["exclude"][len(config.exclude) :]
    safe = [
        (config.id and _by_id(item, config.id, source)) or {**item, "data_sha256": loaded.sha256()}
        for item in new
    ]
    return {**changes, "exclude": [*own, *safe]}
