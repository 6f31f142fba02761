"""Views and answers as the content of events. Each has plain text beside its HTML, and says whom it pings."""

import json
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from taskcard.platform import (
    SEPARATOR,
    Block,
    Button,
    CardLimits,
    CardView,
    Item,
    Line,
    PanelLimits,
    Screen,
    TextMessage,
    after_mentions,
    blocks_to_html,
    blocks_to_text,
    drawn,
    split_markdown,
)
from taskcard_matrix.events import Json

# An event has 65,536 bytes. Encryption adds a third, and nio writes all but ASCII as escapes.
CONTENT_BYTES = 44_000
_HINT_BYTES = 1_000
# Escaping can make one unit seven bytes of HTML, beside six of plain text.
PANEL_LIMITS = PanelLimits(items=5, text_units=3_000)
LINK = "https://matrix.to/#/"


class Text(NamedTuple):
    plain: str
    html: str


def card(view: CardView, hint: str = "") -> Json:
    lines = [_text(view.heading, "strong"), *map(_line, view.rows), *(_line(note, "sub") for note in view.notes)]
    return _content([_joined(lines)], (*view.task_buttons, *view.list_buttons), hint)


CARD_LIMITS = CardLimits(25, 6, lambda view: _size(card(view)) <= CONTENT_BYTES - _HINT_BYTES)


def message(view: TextMessage, hint: str) -> Json:
    names = [_link(mention.name, LINK + mention.user) for mention in view.mentions]
    text = _text((after_mentions(view.text) if names else "") + view.text)
    content = _content([_joined([_joined(names, ", "), text], ""), _code(view.code)], view.buttons, hint)
    if view.mentions:  # a notice never notifies
        content |= {"msgtype": "m.text", "m.mentions": {"user_ids": [mention.user for mention in view.mentions]}}
    return content


def screen(view: Screen, hint: str) -> Json:
    parts = [_joined([_text(view.title, "strong"), *map(_text, view.lines)]), *map(_item, view.items)]
    hint = hint if view.buttons or any(item.buttons for item in view.items) else ""
    rows = _joined([*map(_labels, view.buttons), _text(hint, "sub")])
    return _content([*parts, rows]) | {"msgtype": "m.text"}


def answers(markdown: str) -> list[str]:
    parts = split_markdown(markdown, lambda blocks: _size(_answer(blocks)) <= CONTENT_BYTES)
    return [json.dumps(_answer(part)) for part in parts]


def _answer(blocks: Sequence[Block]) -> Json:
    return _event(Text(blocks_to_text(blocks), blocks_to_html(blocks))) | {"msgtype": "m.text"}


def _item(item: Item) -> Text:
    place = item.place and (_link(item.place.name, item.place.url) if item.place.url else _text(item.place.name))
    lines = [_text(item.text), place or _text(""), _text(item.detail, "em"), _code(item.code), _labels(item.buttons)]
    return _joined(lines)


def _content(paragraphs: Sequence[Text], buttons: Sequence[Button] = (), hint: str = "") -> Json:
    offer = _joined([_labels(buttons), _text(hint if len(buttons) > 1 else "", "sub")])
    shown = [each for each in (*paragraphs, offer) if each.plain]
    return _event(Text("\n\n".join(each.plain for each in shown), "".join(f"<div>{each.html}</div>" for each in shown)))


def _event(text: Text) -> Json:
    """With `m.mentions` there, neither @room nor a name in the text pings."""
    formatted = {"format": "org.matrix.custom.html", "formatted_body": text.html}
    return {"msgtype": "m.notice", "body": text.plain, **formatted, "m.mentions": {}}


def _labels(buttons: Sequence[Button]) -> Text:
    return _joined((Text(f"[{button.label}]", _text(button.label, "code").html) for button in buttons), SEPARATOR)


def _line(line: Line, tag: str = "") -> Text:
    """No client keeps a relative time current."""
    return _text(f"{line.text} {line.moment:%Y-%m-%d %H:%M} UTC" if line.moment else line.text, tag)


def _text(text: str, tag: str = "") -> Text:
    html = escape(drawn(text), quote=False).replace("\n", "<br>")
    return Text(drawn(text), f"<{tag}>{html}</{tag}>" if tag else html)


def _code(text: str) -> Text:
    return Text(text, f"<pre><code>{escape(text, quote=False)}</code></pre>")


def _link(text: str, url: str) -> Text:
    return Text(drawn(text), f'<a href="{escape(url)}">{_text(text).html}</a>')


def _joined(texts: Iterable[Text], gap: str = "\n") -> Text:
    shown = [text for text in texts if text.plain]
    return Text(gap.join(each.plain for each in shown), gap.replace("\n", "<br>").join(each.html for each in shown))


def _size(content: Json) -> int:
    return len(json.dumps(content))
