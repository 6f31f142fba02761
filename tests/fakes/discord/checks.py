"""What Discord refuses: its OpenAPI file, and the limits which that file leaves out."""

import re
from collections import Counter
from functools import cache

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from tests.fakes.specs import load_spec

SPEC = "discord/openapi.json"
ROW, BUTTON, SECTION, TEXT = 1, 2, 9, 10


def spec_problems(method, path, json=None):
    """List the ways a request departs from the OpenAPI file; always empty when the specs are absent."""
    if load_spec(SPEC) is None:
        return []
    path = path.removeprefix("/api/v10").partition("?")[0]
    template = next((template for template, pattern in _templates() if pattern.fullmatch(path)), None)
    if method.lower() not in load_spec(SPEC)["paths"].get(template, {}):
        return [f"no such route: {method} {path}"]
    validator = _validator(method.lower(), template)
    if validator is None:
        return []
    errors = (best_match([error]) for error in validator.iter_errors(_ids_as_text({} if json is None else json)))
    return [f"{error.json_path}: {error.message[-300:]}" for error in errors]


@cache
def _templates():
    templates = sorted(load_spec(SPEC)["paths"], key=lambda template: template.count("{"))
    return [(template, re.compile(re.sub(r"\{\w+\}", "[^/]+", template))) for template in templates]


@cache
def _validator(method, template):
    spec = load_spec(SPEC)
    body = spec["paths"][template][method].get("requestBody", {}).get("content", {}).get("application/json")
    return body and Draft202012Validator({**body["schema"], "components": spec["components"]})


def _ids_as_text(value, key=None, inside=False):
    """discord.py sends these ids as integers. Discord takes them, though its file asks for strings."""
    inside = inside or key in ("message_reference", "allowed_mentions", "attachments", "recipient_id")
    if isinstance(value, dict):
        return {name: _ids_as_text(item, name, inside) for name, item in value.items()}
    if isinstance(value, list):
        return [_ids_as_text(item, key, inside) for item in value]
    return str(value) if inside and type(value) is int and key != "type" else value


def walk(components):
    """Yield every component, nested ones included, in reading order."""
    for component in components:
        yield component
        yield from walk(component.get("components") or [])
        yield from walk(component[key] for key in ("accessory", "component") if key in component)


def _units(text):
    """Count UTF-16 units, the strictest reading of Discord's "characters"."""
    return len((text or "").encode("utf-16-le", "surrogatepass")) // 2


def limit_problems(content, embeds, components, v2):
    """List the limits broken by a message, as it would stand after a post or an edit."""
    everything = list(walk(components))
    sizes = [("content", _units(content), 0, 2000), ("embeds", len(embeds), 0, 10)]
    problems = []
    if v2:
        text = sum(_units(part.get("content")) for part in everything if part["type"] == TEXT)
        sizes += [("components", len(everything), 0, 40), ("text of all components", text, 0, 4000)]
        if content or embeds:
            problems.append("content and embeds cannot be used with Components V2")
    else:
        sizes.append(("rows", len(components), 0, 5))
        if any(part["type"] != ROW for part in components):
            problems.append("only action rows may stand at the top without the Components V2 flag")
    sizes += [("embed description", _units(embed.get("description")), 0, 4096) for embed in embeds]
    for part in everything:
        sizes += _component_sizes(part)
    problems += [
        f"{what}: {size} is not in {low}..{high}" for what, size, low, high in sizes if not low <= size <= high
    ]
    ids = Counter(part["custom_id"] for part in everything if "custom_id" in part)
    return problems + [f"custom_id {custom_id!r} is repeated" for custom_id, count in ids.items() if count > 1]


def _component_sizes(part):
    children = part.get("components") or []
    if "custom_id" in part:
        yield "custom_id", _units(part["custom_id"]), 1, 100
    if part["type"] == ROW:
        yield "row", len(children), 1, 5 if all(child["type"] == BUTTON for child in children) else 1
    elif part["type"] == BUTTON:
        yield "button label", _units(part.get("label")), 0 if part.get("emoji") else 1, 80
    elif part["type"] == SECTION:
        yield "section", len(children), 1, 3
    elif part["type"] == TEXT:
        yield "text display", _units(part.get("content")), 1, 4000
    elif "options" in part:
        yield "options", len(part["options"]), 1, 25
        for option in part["options"]:
            yield "option label", _units(option.get("label")), 1, 100
            yield "option value", _units(option.get("value")), 1, 100
            yield "option description", _units(option.get("description")), 0, 100
