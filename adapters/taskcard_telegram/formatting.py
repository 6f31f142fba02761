"""The text of a message as Markdown, from entities, a rich message or a checklist, all as the API's JSON."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from taskcard.platform import one_line

Json = dict[str, Any]

_QUOTES = ("blockquote", "expandable_blockquote", "pullquote")
# Those that change what the words mean. Bold and the like are left out, and so are links that show their target.
_MEANINGFUL = ("text_link", "code", "pre", "strikethrough", "date_time", *_QUOTES)


def text_of(holder: Json) -> str:
    if rich := holder.get("rich_message"):
        return _blocks(rich.get("blocks", ()))
    if checklist := holder.get("checklist"):
        return checklist_text(checklist)
    text = holder.get("text") or holder.get("caption") or ""
    return _with_entities(text, holder.get("entities") or holder.get("caption_entities") or ())


def checklist_text(checklist: Json, only: int | None = None) -> str:
    lines = [] if only else [f"## {one_line(checklist['title'])}"]
    for task in checklist["tasks"]:
        is_done = task.get("completion_date") or task.get("completed_by_user") or task.get("completed_by_chat")
        if only in (None, task["id"]):
            text = _with_entities(task["text"], task.get("text_entities", ()))
            lines.append(f"- [{'x' if is_done else ' '}] {one_line(text)}")
    return "\n".join(lines)


def blocks_in(blocks: Sequence[Json]) -> Iterator[Json]:
    for block in blocks:
        yield block
        yield from blocks_in([*block.get("blocks", ()), *block.get("items", ())])


def _with_entities(text: str, entities: Sequence[Json]) -> str:
    """Offsets count UTF-16 units, and two entities are either nested or apart."""
    units = text.encode("utf-16-le", "replace")
    waiting = sorted(
        (entity for entity in entities if entity["type"] in _MEANINGFUL),
        key=lambda entity: (entity["offset"], -entity["length"], entity["type"] not in _QUOTES),
    )[::-1]

    def plain(start: int, end: int) -> str:
        return units[2 * start : 2 * end].decode("utf-16-le", "replace")

    def between(start: int, end: int) -> str:
        result = ""
        while waiting and waiting[-1]["offset"] < end:
            entity = waiting.pop()
            first, last = entity["offset"], entity["offset"] + entity["length"]
            result += plain(start, first)
            marked = _marked(entity, between(first, last))
            if entity["type"] in ("pre", *_QUOTES):  # drawn on lines of their own
                before = "\n" if result and not result.endswith("\n") else ""
                marked = before + marked + ("\n" if last < end and plain(last, last + 1) != "\n" else "")
            result, start = result + marked, last
        return result + plain(start, end)

    return between(0, len(units) // 2)


def _marked(node: Json, text: str) -> str:
    match node.get("type"):
        case "text_link" | "url":
            return text if node.get("url", text) == text else f"[{text}]({node['url']})"
        case "email_address" | "phone_number" as kind if node.get(kind, text) != text:
            return f"{text} ({node[kind]})"
        case "code" | "pre" as kind:
            fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
            if kind == "pre":
                return f"{fence:`<3}{node.get('language', '')}\n{text}\n{fence:`<3}"
            return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
        case "strikethrough":
            return f"~~{text}~~"
        case "superscript":
            return f"^({text})"
        case "date_time" if 0 < node.get("unix_time", 0) < 2**35:
            return f"{text} ({datetime.fromtimestamp(node['unix_time'], UTC):%Y-%m-%d %H:%M} UTC)"
        case "heading":
            return f"## {text}"
        case kind if kind in _QUOTES:
            return "> " + text.replace("\n", "\n> ")
    return text


def _blocks(blocks: Sequence[Json]) -> str:
    return "\n".join(filter(None, map(_rich, blocks)))


def _rich(node: str | Sequence[Json] | Json | None) -> str:
    """A block or a piece of text. One of an unknown type still gives its words."""
    if node is None or isinstance(node, str):
        return node or ""
    if not isinstance(node, dict):
        return "".join(map(_rich, node))
    if node.get("type") == "divider":
        return "---"
    rows = [
        "| " + " | ".join(one_line(_rich(cell)).replace("|", r"\|") for cell in row) + " |"
        for row in node.get("cells", ())
    ]
    if rows:
        rows.insert(1, "|" + " --- |" * len(node["cells"][0]))
    pieces = [
        *(_rich(node.get(key)) for key in ("summary", "text", "expression", "alternative_text")),
        _blocks(node.get("blocks", ())),
        *map(_list_item, node.get("items", ())),
        *rows,
        *(_rich(node.get(key)) for key in ("caption", "credit")),
    ]
    return _marked(node, "\n".join(filter(None, pieces)))


def _list_item(item: Json) -> str:
    mark = f"{item['value']}." if "value" in item else "-"
    box = ("[x] " if item.get("is_checked") else "[ ] ") if item.get("has_checkbox") else ""
    return f"{mark} {box}" + _blocks(item.get("blocks", ())).replace("\n", "\n" + " " * (len(mark) + 1))
