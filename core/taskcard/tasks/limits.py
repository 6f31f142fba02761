"""What a list may hold. Past a limit a call is refused; stored text is never cut."""

import json
import math
from collections.abc import Mapping

from taskcard.tasks.refusal import Reason, Refusal
from taskcard.text import BREAKS_A_LINE, UNSTORABLE, is_blank

PERSON_SUBJECT_CHARACTERS = 200
AGENT_SUBJECT_CHARACTERS = 1_000
OWNER_CHARACTERS = 64
FAILURE_CHARACTERS = 200
TITLE_CHARACTERS = 200
DESCRIPTION_CHARACTERS = 65_536
METADATA_BYTES = 65_536
METADATA_LEVELS = 32
LIST_TASKS = 2_000
LIST_EDGES = 20_000
LIST_TEXT_BYTES = 16 * 2**20


def check_task_count(count: int) -> None:
    if count > LIST_TASKS:
        raise Refusal(
            f"A list holds at most {LIST_TASKS:,} tasks, and this call needs room for {count:,}. "
            "Delete finished tasks, or create fewer.",
            Reason.TOO_MANY_TASKS,
            limit=LIST_TASKS,
        )


def check_edge_count(count: int) -> None:
    if count > LIST_EDGES:
        raise Refusal(
            f"A list holds at most {LIST_EDGES:,} dependencies. Name only each task's direct blockers.",
            Reason.TOO_MANY_EDGES,
            limit=LIST_EDGES,
        )


def check_text_bytes(count: int) -> None:
    if count > LIST_TEXT_BYTES:
        raise Refusal(
            f"A list holds at most 16 MiB of text, and this call needs room for {count:,} bytes. "
            "Delete finished tasks, or write shorter descriptions.",
            Reason.TOO_MUCH_TEXT,
        )


def check_text(text: str, where: str, limit: int) -> None:
    if len(text) > limit:
        raise Refusal(
            f"{where} has {len(text):,} characters, and the limit is {limit:,}. Shorten it.",
            Reason.TOO_LONG,
            limit=limit,
            length=len(text),
            field=where,
        )
    if UNSTORABLE.search(text):
        raise Refusal(
            f"{where} holds a NUL or a lone surrogate. Remove that character.", Reason.NOT_ONE_LINE, field=where
        )


def optional_line(text: str, where: str, limit: int) -> str:
    """The trimmed line, or "" for a blank one."""
    line = text.strip()
    check_text(line, where, limit)
    if BREAKS_A_LINE.search(line):
        raise Refusal(
            f"{where} must be one line with no control characters. Put details in the description.",
            Reason.NOT_ONE_LINE,
            field=where,
        )
    return "" if is_blank(line) else line


def not_blank(text: str, where: str) -> str:
    if is_blank(text):
        raise Refusal(f"{where} must not be blank. Give it some visible text.", Reason.BLANK, field=where)
    return text


def subject_line(text: str, where: str, limit: int) -> str:
    return not_blank(optional_line(text, where, limit), where)


def description_text(text: str, where: str) -> str:
    check_text(text, where, DESCRIPTION_CHARACTERS)
    return not_blank(text, where)


def merged_metadata(stored: str, changes: Mapping[str, object], where: str) -> str:
    """Merge by key, where null removes a key. Returns `stored` itself if nothing differs."""
    _check_json(changes, where, 1)
    before = json.loads(stored)
    after = {key: value for key, value in {**before, **changes}.items() if value is not None}
    try:
        text = json.dumps(after, ensure_ascii=False, separators=(",", ":"))
    except ValueError:
        raise Refusal(f"{where} holds a number too long for JSON. Send it as a string.") from None
    if (size := len(text.encode())) > METADATA_BYTES:
        raise Refusal(
            f"{where} would be {size:,} bytes of JSON, and the limit is {METADATA_BYTES:,} (64 KiB). "
            "Store less, or set keys to null to remove them."
        )
    # Compared as JSON, because Python holds 1 and True to be equal.
    return stored if json.dumps(after, sort_keys=True) == json.dumps(before, sort_keys=True) else text


def _check_json(value: object, where: str, level: int) -> None:
    if isinstance(value, Mapping | list | tuple):
        if level > METADATA_LEVELS:
            raise Refusal(f"{where} is nested too deeply: the limit is {METADATA_LEVELS} levels. Flatten it.")
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value) or not (level == 1 or isinstance(value, dict)):
                raise Refusal(f"{where} must be strict JSON: plain objects whose keys are strings.")
            value = [*value, *value.values()]
        for item in value:
            _check_json(item, where, level + 1)
    elif isinstance(value, str):
        if UNSTORABLE.search(value):
            raise Refusal(f"{where} holds a NUL or a lone surrogate. Remove that character.")
    elif not (value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))):
        raise Refusal(f"{where} must be strict JSON: objects, lists, strings, finite numbers, booleans and null.")
