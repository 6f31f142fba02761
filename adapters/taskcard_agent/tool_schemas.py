"""An MCP tool's schema in a form that providers take. One that they dislike fails the whole request.

The result may allow more than the original. The tool's server still checks each call.
"""

import re
from typing import Any

Schema = dict[str, Any]

_BRANCHES = ("allOf", "anyOf", "oneOf")
_NOT_AT_ROOT = (*_BRANCHES, "$ref", "$schema", "$id", "enum", "const", "not", "if", "then", "else")
_MAPS = ("properties", "patternProperties", "$defs", "definitions")
_SCHEMAS = ("items", "prefixItems", "additionalProperties", "not", *_BRANCHES)
_DEPTH = 32
_NAME_CHARACTERS = 64


def sendable_schema(schema: Schema) -> tuple[Schema, dict[str, str]]:
    """Also returns the real name of each field that had to be renamed."""
    root = _mended(schema, 0)
    properties, required = _fields(root, root, set())
    names: dict[str, str] = {}
    for name in properties:
        sent = re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:_NAME_CHARACTERS] or "_"
        while sent != name and (sent in properties or sent in names.values()):
            sent = f"{len(names)}_{sent}"[:_NAME_CHARACTERS]
        names[name] = sent
    flat = {key: value for key, value in root.items() if key not in (*_NOT_AT_ROOT, "required")}
    flat |= {"type": "object", "properties": {names[name]: each for name, each in properties.items()}}
    if needed := [sent for name, sent in names.items() if name in required]:
        flat["required"] = needed
    return flat, {sent: name for name, sent in names.items() if sent != name}


def _fields(schema: object, root: Schema, followed: set[str]) -> tuple[Schema, set[str]]:
    """The properties of all its branches, and those that are required whichever is taken."""
    if not isinstance(schema, dict):
        return {}, set()
    properties, required = dict(schema.get("properties", {})), set(schema.get("required", ()))
    groups = [[each] for each in schema.get("allOf", ())] + [schema[key] for key in _BRANCHES[1:] if schema.get(key)]
    if isinstance(reference := schema.get("$ref"), str) and reference not in followed:
        followed.add(reference)
        table, _, name = reference.removeprefix("#/").partition("/")
        groups.append([root.get(table, {}).get(name) if table in _MAPS else None])
    for group in groups:
        branches = [_fields(each, root, followed) for each in group]
        required |= set.intersection(*(needed for _, needed in branches))
        for name, each in (item for found, _ in branches for item in found.items()):
            if properties.setdefault(name, each) != each:
                properties[name] = {"anyOf": [properties[name], each]}
    return properties, required


def _mended(schema: object, depth: int) -> Schema:
    """Without what older drafts of JSON Schema allowed."""
    if not isinstance(schema, dict) or depth > _DEPTH:
        return {}
    mended = {key: value for key, value in schema.items() if value is not None or key in ("const", "default")}
    for key in mended.keys() & _MAPS:
        members = mended[key] if isinstance(mended[key], dict) else {}
        mended[key] = {name: _mended(each, depth + 1) for name, each in members.items()}
    for key in mended.keys() & _SCHEMAS:
        if isinstance(value := mended[key], list):
            mended[key] = [_mended(each, depth + 1) for each in value]
        elif key in _BRANCHES:
            del mended[key]
        elif key != "additionalProperties" or not isinstance(value, bool):
            mended[key] = _mended(value, depth + 1)
    if isinstance(items := mended.get("items"), list):
        mended["items"] = {"anyOf": items} if items else {}
    if "array" in (kinds if isinstance(kinds := mended.get("type"), list) else [kinds]):
        mended.setdefault("items", {})
    if isinstance(required := mended.pop("required", None), list):
        mended["required"] = list(dict.fromkeys(each for each in required if isinstance(each, str)))
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(mended.get(exclusive), bool) and mended.pop(exclusive) and bound in mended:
            mended[exclusive] = mended.pop(bound)
    return mended
