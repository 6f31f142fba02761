"""A coding agent's tool input as people review it: whole, with commands and diffs as they would be typed."""

import json

from taskcard.text import literal_json

_DIFF_MARGINS = {"old_string": "-", "new_string": "+"}


def literal_fields(value: object) -> str:
    """Each line of a longer value has a margin, so none can pose as a field."""
    if not isinstance(value, dict) or not value:
        return literal_json(value)
    lines = []
    for key, field in value.items():
        name = key if key.isascii() and key.isidentifier() else json.dumps(key)
        text = _visible(field) if isinstance(field, str) else literal_json(field)
        if "\n" in text or key in _DIFF_MARGINS:
            lines += [f"{name}:", *(f"{_DIFF_MARGINS.get(key, ' ')} {line}" for line in text.split("\n"))]
        else:
            lines.append(f"{name}: {text}")
    return "\n".join(lines)


def _visible(text: str) -> str:
    return text.translate({ord(each): literal_json(each)[1:-1] for each in set(text) - set('\n\t\\"')})
