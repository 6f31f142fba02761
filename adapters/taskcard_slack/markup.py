"""What people see of a message's blocks and attachments, as text.

All of it is first put in the form of a message's `text`, with Slack's escapes and `<@U1>` for a person. So names are
looked up once for a whole message, and `unescape` undoes the rest.
"""

import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from taskcard_slack.client import Json

_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_CODE_POINTS = re.compile(r"[0-9a-f]{2,5}(?:-[0-9a-f]{2,5})*")
# Where the other kinds of block, and any that Slack may add, keep what they show.
_PARTS = ("title", "subtitle", "label", "text", "body", "description", "fields", "elements", "accessory")
_NESTED_PARTS = ("details", "output", "sources", "tasks", "child_blocks")


def text_of(message: Json) -> str:
    """Beside blocks, `text` is only what a notification shows."""
    text = message.get("text") or ""
    # Only `text` has the names of channels and groups.
    labelled = {match[1]: match[0] for match in _MARKUP.finditer(text) if match[2] and match[1][0] in "#!"}
    shown = _MARKUP.sub(lambda match: labelled.get(match[1], match[0]), _read(message.get("blocks")))
    return shown if shown.strip() else text


def without_quotes(message: Json) -> tuple[str, list[str]]:
    """Its text, and what its writer marked as a quotation. Several quotations leave their numbers in their places."""
    blocks = message.get("blocks") or []
    quotes = [part for block in blocks for part in block.get("elements", ()) if _is_quote(part)]
    if not quotes:
        return text_of(message), []
    marks = {id(quote): f"[quote {number}] " * (len(quotes) > 1) for number, quote in enumerate(quotes, 1)}
    rest = [block | {"elements": [marks.get(id(part), part) for part in block.get("elements", ())]} for block in blocks]
    own = text_of(message | {"blocks": rest}) if _read(rest).strip() else ""
    return own, [marks[id(quote)] + _unquoted(quote) for quote in quotes]


def attachment_text(attachment: Json) -> str:
    """A forward, a link's preview or a bot's alert."""
    get = attachment.get
    shared = [block for each in get("message_blocks") or () for block in each.get("message", {}).get("blocks") or ()]
    body = [text_of({"text": get("text"), "blocks": shared}), "" if shared else _read(get("blocks"))]
    fields = [": ".join(filter(None, [each.get("title"), each.get("value")])) for each in get("fields") or ()]
    title = _spelt(get("title") or "", escaped(get("title_link") or ""))
    image = get("image_url") and _read({"type": "image", "image_url": get("image_url")})
    nested = map(attachment_text, get("attachments") or ())
    content = _lines([get("pretext"), title, *body, *fields, image, *nested]) or get("fallback")
    source = None if get("from_url") == get("title_link") else get("from_url")
    return _lines([content, _read(get("actions")), get("footer"), source])


def escaped(text: str) -> str:
    return escape(text, quote=False)


def unescape(text: str, names: Mapping[str, str]) -> str:
    def undone(match: re.Match[str]) -> str:
        target, label = match[1], match[2] or ""
        if target.startswith("@"):
            return "@" + (names.get(target[1:]) or label or target[1:])
        if target.startswith("#"):
            return "#" + (label or target[1:])
        if target.startswith("!"):  # @here, a user group or a date
            return label if label and "^" in target else "@" + target[1:].rpartition("^")[2]
        return _spelt(label, target)

    return _MARKUP.sub(undone, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _spelt(label: str, url: str) -> str:
    # Slack makes links of what only looks like one, such as "setup.py", and keeps what was typed as the label.
    if not label or not url or label in (url, url.partition(":")[2].removeprefix("//")):
        return label or url
    return f"{label} ({url})"


def _read(node: Any) -> str:
    match node:
        case str():
            return escaped(node)
        case list():
            return _lines(map(_read, node))
        case {"type": "mrkdwn", "text": str(text)}:
            return text
        case {"type": "rich_text_section" | "rich_text_quote" | "rich_text_preformatted" | "rich_text_list"}:
            return re.sub(r"(?m)^", "&gt; ", _unquoted(node)) if _is_quote(node) else _unquoted(node)
        case {"type": "table" | "data_table", "rows": list(rows)}:
            return _table(rows)
        case {"type": "image"}:
            label = _read(node.get("alt_text") or node.get("title"))
            return f"[image: {_spelt(label, _read(node.get('image_url')))}]"
        case {"type": "button"}:
            return f"[{_spelt(_read(node.get('text')), _read(node.get('url')))}]"
        case {"type": "raw_number", "value": value} if "text" not in node:
            return str(value)
        case dict():
            shown = _read([node.get(part) for part in _PARTS + _NESTED_PARTS])
            return _spelt(shown, _read(node.get("url") or node.get("title_url")))
    return ""


def _is_quote(part: Json) -> bool:
    """A list or code inside a quotation comes beside it, with a border."""
    return part.get("type") == "rich_text_quote" or bool(part.get("border"))


def _unquoted(part: Json) -> str:
    elements = part.get("elements") or []
    if part["type"] == "rich_text_list":
        indent, is_ordered = "    " * part.get("indent", 0), part.get("style") == "ordered"
        items = enumerate(map(_read, elements), part.get("offset", 0) + 1)
        return _lines(f"{indent}{f'{number}.' if is_ordered else '-'} {item}" for number, item in items)
    text = "".join(map(_inline, elements)).removesuffix("\n")
    return f"```{_read(part.get('language'))}\n{text}\n```" if part["type"] == "rich_text_preformatted" else text


def _inline(element: Json) -> str:
    match element:
        case {"type": "user", "user_id": user}:
            return f"<@{user}>"
        case {"type": "channel", "channel_id": channel}:
            return f"<#{channel}>"
        case {"type": "usergroup", "usergroup_id": group}:
            return f"<!subteam^{group}>"
        case {"type": "broadcast", "range": who}:
            return f"<!{who}>"
        case {"type": "emoji", "unicode": str(points)} if _CODE_POINTS.fullmatch(points):
            return "".join(chr(int(point, 16)) for point in points.split("-"))
        case {"type": "emoji", "name": name}:
            return f":{name}:"
    text = _read(element) or _read(element.get("fallback") or element.get("value"))  # a date, a colour
    # Bold and italics are left out, since they change no meaning and would spoil a command.
    for style, mark in (("code", "`"), ("strike", "~~")):
        if (element.get("style") or {}).get(style):
            text = f"{mark}{text}{mark}"
    return text


def _table(rows: list[list[Any]]) -> str:
    cells = [[_read(cell).replace("|", r"\|").replace("\n", " ") for cell in row] for row in rows]
    ruled = [*cells[:1], ["---"] * len(cells[0]), *cells[1:]] if cells else []
    return _lines(f"| {' | '.join(row)} |" for row in ruled)


def _lines(parts: Iterable[str | None]) -> str:
    return "\n".join(filter(None, parts))
