"""Checks against Telegram's api.json; without the specs they find nothing."""

from tests.fakes.specs import load_spec

SCALARS = {"Integer": (int,), "Float": (int, float), "String": (str,), "Boolean": (bool,), "InputFile": (tuple,)}


def request_problems(method, params):
    spec = load_spec("telegram/api.json")
    return _field_problems(spec, spec["methods"][method], params, method) if spec else []


def result_problems(method, result):
    spec = load_spec("telegram/api.json")
    return _problems(spec, spec["methods"][method]["returns"], result, "result") if spec else []


def _problems(spec, alternatives, value, path):
    """Return nothing if the value fits one alternative, or else the problems of the nearest."""
    return min((_type_problems(spec, name, value, path) for name in alternatives), key=len)


def _type_problems(spec, name, value, path):
    if name in SCALARS:
        return [] if type(value) in SCALARS[name] else [f"{path} must be of type {name}"]
    if name.startswith("Array of "):
        if not isinstance(value, list):
            return [f"{path} must be an array"]
        item_type = name.removeprefix("Array of ")
        return [p for i, item in enumerate(value) for p in _type_problems(spec, item_type, item, f"{path}[{i}]")]
    definition = spec["types"][name]
    if definition.get("subtypes"):
        return _problems(spec, definition["subtypes"], value, path)
    if not isinstance(value, dict):
        return [f"{path} must be an object of type {name}"]
    return _field_problems(spec, definition, value, path)


def _field_problems(spec, definition, value, path):
    fields = {field["name"]: field for field in definition.get("fields", [])}
    problems = [f"{path}.{name} is unknown" for name in value if name not in fields]
    for name, field in fields.items():
        if name in value:
            problems += _problems(spec, field["types"], value[name], f"{path}.{name}")
        elif field["required"]:
            problems.append(f"{path}.{name} is required")
    return problems
