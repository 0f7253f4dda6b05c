"""Brings the content of an earlier model.json to the present layout, one version at a time."""

import json
from collections.abc import Callable
from typing import Any

from auditor.design.functions import walk
from auditor.design.syntax import parse

Content = dict[str, Any]


def _from_version_1(content: Content) -> Content:
    """Version 2 adds the calendar, the declared levels and the measurements' leverage."""
    content = {**content, "calendar": None, "encoding": {**content["encoding"], "declared": {}}}
    if profile := content.get("profile"):
        # No row has more leverage in its measurements alone than it has in all.
        content["profile"] = {**profile, "measured_leverage": profile["reach"]}
    # In version 1 `%%` bound no tighter than `*`, as `%` still does. Its text is in many keys and names.
    texts = filter(None, [content["encoding"]["formula"], content["weights"]])
    products = (node for text in texts for node in walk(parse(text)) if node.applies("*", "/"))
    if any(node.args[1].applies("%%") for node in products):
        content = json.loads(json.dumps(content).replace(" %% ", " % "))
        content["formula"] = content["encoding"]["formula"]
    return content


_STEPS: dict[int, Callable[[Content], Content]] = {1: _from_version_1}


def upgraded(content: Content, version: int) -> Content:
    for earlier in range(content["schema_version"], version):
        content = _STEPS[earlier](content)
    return content
