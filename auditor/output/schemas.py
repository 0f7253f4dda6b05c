"""JSON Schemas of a config and of audit.json, derived from the types that hold them."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from auditor.config import Config
from auditor.results import SCHEMA_VERSION, Audit

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
# A float is null where it is not finite.
_PRIMITIVES: dict[Any, Any] = {
    str: "string",
    int: "integer",
    float: ["number", "null"],
    bool: "boolean",
    type(None): "null",
}


def config_schema() -> dict[str, Any]:
    """With the shorthands that the reader takes, which pydantic cannot see."""
    schema = Config.model_json_schema()
    models = schema["$defs"]
    for model in (schema, *models.values()):
        for key, field in model["properties"].items():
            field.pop("title", None)
            if field.get("type") == "array":
                several = {"type": field.pop("type"), "items": field.pop("items")}
                field["anyOf"] = [several, several["items"]]
            elif key in ("title", "weights", "order", "group", "id"):
                field["anyOf"].append({"type": "number"})
    models["DataSpec"]["properties"]["missing"]["anyOf"][0]["items"] = {"type": ["string", "number"]}
    models["DataSpec"] = {"anyOf": [{"type": "string"}, models["DataSpec"]]}
    models["Covariance"] = {"anyOf": [models["Covariance"]["properties"]["type"], models["Covariance"]]}
    schema["properties"]["checks"]["additionalProperties"]["anyOf"].append({"type": "boolean"})
    return _DIALECT | schema | {"anyOf": [{"required": ["formula"]}, {"required": ["frozen"]}]}


def result_schema() -> dict[str, Any]:
    records: dict[str, Any] = {}
    _described(Audit, records)
    root: dict[str, Any] = records.pop("Audit")
    root["properties"] = {"schema_version": {"const": SCHEMA_VERSION}} | root["properties"]
    root["required"] = list(root["properties"])
    return _DIALECT | {"title": "audit.json"} | root | {"$defs": records}


def _described(kind: Any, records: dict[str, Any]) -> dict[str, Any]:
    origin, parts = get_origin(kind), get_args(kind)
    if isinstance(kind, type) and is_dataclass(kind):
        stored = {f.name: _described(f.type, records) for f in fields(kind) if f.metadata.get("stored", True)}
        records[kind.__name__] = {"type": "object", "properties": stored, "required": list(stored)}
        return {"$ref": f"#/$defs/{kind.__name__}"}
    if origin is Literal:
        return {"enum": list(parts)}
    if origin in (Union, UnionType):
        return {"anyOf": [_described(part, records) for part in parts]}
    if origin in (Mapping, dict):
        return {"type": "object", "additionalProperties": _described(parts[1], records)}
    if origin is tuple and parts[-1] is not Ellipsis:
        return {"type": "array", "prefixItems": [_described(part, records) for part in parts]}
    if origin in (tuple, list):
        return {"type": "array", "items": _described(parts[0], records)}
    return {} if kind is Any else {"type": _PRIMITIVES[kind]}
