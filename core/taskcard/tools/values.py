"""Reading single values as models send them: whatever has one meaning is understood."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from taskcard.tasks.refusal import Refusal
from taskcard.text import shorten

_ID = re.compile(r"#?\s*([0-9]{1,15})")
_LARGEST_ID = 10**15 - 1
_FIELDS_NAMED = 10
# A string may lack its end, so that no text is searched twice.
_PYTHON = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'((?:[^'\\]|\\.)*+)('?)|\b(?:True|False|None)\b|,(?=\s*+[]}])""", re.DOTALL
)
_ID_SEPARATOR = re.compile(r",(?![0-9]{3})")  # but not that of "1,000"

Reader = Callable[[object, str], Any]


def shown(value: object) -> str:
    """A wrong value, short and safe to repeat. Containers may hold private text, so only their kind is named."""
    if isinstance(value, str):
        return json.dumps(shorten(value, 40))
    if value is None or isinstance(value, bool | float) or (isinstance(value, int) and abs(value) <= _LARGEST_ID):
        return json.dumps(value)
    return "an object" if isinstance(value, Mapping) else "a list" if isinstance(value, list) else "that value"


def unpacked(value: object, where: str, shape: str) -> object:
    """A list or object that came as JSON text, decoded; anything else as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    # Not strict, because a bare line break inside a string has one meaning.
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=lambda pairs: _without_contradiction(pairs, where))
    try:
        try:
            return decoder.decode(value)
        except ValueError:
            return decoder.decode(_PYTHON.sub(_as_json, value))
    except (ValueError, RecursionError):
        raise Refusal(f"{where} is not valid JSON; it may be cut off. Send it like this: {shape}") from None


def _as_json(match: re.Match[str]) -> str:
    """One token as Python writes it: a string in single quotes, a constant, or a comma before a closing bracket."""
    if not match[2]:
        return {"True": "true", "False": "false", "None": "null", ",": ""}.get(match[0], match[0])
    swaps = {"\\'": "'", '"': '\\"'}
    return '"' + re.sub(r'\\.|"', lambda each: swaps.get(each[0], each[0]), match[1]) + '"'


def _without_contradiction(pairs: list[tuple[str, object]], where: str) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members and members[key] != value:
            raise Refusal(f"{where} gives {shown(key)} twice, with different values. Give it once.")
        members[key] = value
    return members


def _is_empty_text(value: object) -> bool:
    """What a model that fills in every field puts where it has nothing to say."""
    return isinstance(value, str) and not value.strip()


def read_object(value: object, where: str, shape: str = '{"key": "value"}') -> Mapping[Any, object]:
    value = unpacked(value, where, shape)
    if not isinstance(value, Mapping):
        raise Refusal(f"{where} must be an object, like this: {shape}")
    return value


def read_list(value: object, where: str, shape: str = '["1", "2"]') -> list[object]:
    value = unpacked(value, where, shape)
    return list(value) if isinstance(value, list | tuple) else [] if _is_empty_text(value) else [value]


def read_text(value: object, where: str) -> str:
    if not isinstance(value, str):
        raise Refusal(f"{where} must be a string, not {shown(value)}.")
    return value


def read_id(value: object, where: str) -> int:
    if isinstance(value, str) and (match := _ID.fullmatch(value.strip())):
        return int(match[1])
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and not isinstance(value, bool) and 0 <= value <= _LARGEST_ID:
        return value
    raise Refusal(f'{where} must be a task id such as "3", not {shown(value)}. Call TaskList for the current ids.')


def read_optional_id(value: object, where: str) -> int | None:
    return None if _is_empty_text(value) else read_id(value, where)


def read_id_list(value: object, where: str) -> list[object]:
    """The items as they came, also from "1, 2"."""
    if isinstance(value, str) and "," in value and not value.lstrip().startswith(("[", "{")):
        return list(_ID_SEPARATOR.split(value))
    return read_list(value, where)


def read_ids(value: object, where: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(read_id(item, where) for item in read_id_list(value, where)))


def read_flag(value: object, where: str) -> bool:
    if isinstance(value, str):
        value = {"true": True, "false": False}.get(value.strip().lower(), value)
    if not isinstance(value, bool):
        raise Refusal(f"{where} must be true or false, not {shown(value)}.")
    return value


def read_status(value: object, where: str) -> str:
    word = re.sub(r"[\s_-]+", "", read_text(value, where)).lower()
    status = {"inprogress": "in_progress", "done": "completed"}.get(word, word)
    if status not in ("pending", "in_progress", "completed", "deleted", "failed"):
        raise Refusal(f"{where} must be pending, in_progress, completed or deleted, not {shown(value)}.")
    return status


class Fields:
    """The fields of one object, each with its reader and its other spellings."""

    def __init__(self, readers: Mapping[str, Reader], published: Iterable[str], **aliases: str) -> None:
        self._readers = readers
        self.accepted = ", ".join(published)
        self._names: dict[object, str] = {}
        for spelling, name in ({name: name for name in readers} | aliases).items():
            self._names[spelling] = self._names[re.sub("[A-Z]", r"_\g<0>", spelling).lower()] = name

    def knows(self, key: object) -> bool:
        return key in self._names

    def read(self, given: Mapping[Any, object], prefix: str = "") -> dict[str, Any]:
        """The values by their proper names. A null counts as not given."""
        values: dict[str, Any] = {}
        if unknown := [key for key in given if key not in self._names]:
            named = ", ".join(map(shown, unknown[:_FIELDS_NAMED]))
            more = f" and {len(unknown) - _FIELDS_NAMED} more" if len(unknown) > _FIELDS_NAMED else ""
            place = f" in {prefix.rstrip('.')}" if prefix else ""
            noun = "field" if len(unknown) == 1 else "fields"
            raise Refusal(f"Unknown {noun} {named}{more}{place}. The accepted fields are: {self.accepted}.")
        for key, raw in given.items():
            name = self._names[key]
            if raw is None or (value := self._readers[name](raw, prefix + name)) is None:
                continue
            if not _same(values.setdefault(name, value), value):
                spellings = " and ".join(other for other in given if self._names.get(other) == name)
                raise Refusal(f"{prefix}{name} is given twice, as {spellings}, with different values. Give it once.")
        return values


def _same(one: object, other: object) -> bool:
    return set(one) == set(other) if isinstance(one, tuple) and isinstance(other, tuple) else one == other
