"""Views and answers as the content of events. Each has plain text beside its HTML, and says whom it pings."""

import json
from collections.abc import Iterable, Sequence
from html import escape
from itertools import chain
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
    one_line,
    shorten,
    split_markdown,
)
from taskcard_matrix.events import Json

# An event has 65,536 bytes. Encryption adds a third, and nio writes all but ASCII as escapes.
CONTENT_BYTES = 44_000
_HINT_BYTES = 1_000
CARD_LIMITS = CardLimits(25, 6, lambda view: len(json.dumps(card(view))) <= CONTENT_BYTES - _HINT_BYTES)
# Escaping can make one unit seven bytes of HTML, beside six of plain text.
PANEL_LIMITS = PanelLimits(items=5, text_units=3_000)
LINK = "https://matrix.to/#/"
_GREY = 'font color="#808080"'  # Matrix has no <small>, and nheko cuts <sub> off


class Text(NamedTuple):
    plain: str
    html: str


def card(view: CardView, hint: str = "") -> Json:
    lines = [_text(view.heading, "strong"), *map(_line, view.rows), *(_line(note, _GREY) for note in view.notes)]
    return _content([_joined(lines)], (*view.task_buttons, *view.list_buttons), hint)


def message(view: TextMessage, hint: str) -> Json:
    names = [_link(mention.name, LINK + mention.user) for mention in view.mentions]
    text = _text((after_mentions(view.text) if names else "") + view.text)
    content = _content([_joined([_joined(names, ", "), text], ""), _code(view.code)], view.buttons, hint)
    if view.mentions:  # a notice never notifies
        content |= {"msgtype": "m.text", "m.mentions": {"user_ids": [mention.user for mention in view.mentions]}}
    return content


def screen(view: Screen, hint: str) -> Json:
    parts = [_joined([_text(view.title, "strong"), *map(_text, view.lines)]), *chain(*map(_item, view.items))]
    hint = hint if view.buttons or any(item.buttons for item in view.items) else ""
    return _content([*parts, _joined([_labels([*chain(*view.buttons)]), _text(hint, _GREY)])]) | {"msgtype": "m.text"}


def replacement(event_id: str, content: Json) -> Json:
    """The outer text is for clients that know no edits. Its empty `m.mentions` keeps an edit from pinging again."""
    outer = {"msgtype": "m.notice", "body": "* " + shorten(one_line(content["body"]), 200), "m.mentions": {}}
    return outer | {"m.new_content": content, "m.relates_to": {"rel_type": "m.replace", "event_id": event_id}}


def answers(markdown: str) -> list[str]:
    return [_answer(part) for part in split_markdown(markdown, lambda part: len(_answer(part)) <= CONTENT_BYTES)]


def _answer(blocks: Sequence[Block]) -> str:
    return json.dumps(_event(Text(blocks_to_text(blocks), blocks_to_html(blocks))) | {"msgtype": "m.text"})


def _item(item: Item) -> list[Text]:
    place = item.place and (_link(item.place.name, item.place.url) if item.place.url else _text(item.place.name))
    lines, labels = [_text(item.text), place or _text(""), _text(item.detail, _GREY)], _labels(item.buttons)
    return [_joined(lines), _code(item.code), labels] if item.code else [_joined([*lines, labels])]


def _content(paragraphs: Sequence[Text], buttons: Sequence[Button] = (), hint: str = "") -> Json:
    offer = _joined([_labels(buttons), _text(hint if len(buttons) > 1 else "", _GREY)])
    shown = [each for each in (*paragraphs, offer) if each.plain]
    html = "".join(each.html if each.html.startswith("<pre>") else f"<p>{each.html}</p>" for each in shown)
    return _event(Text("\n\n".join(each.plain for each in shown), html))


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
    return Text(drawn(text), f"<{tag}>{html}</{tag.split()[0]}>" if tag else html)


def _code(text: str) -> Text:
    return Text(text, f"<pre><code>{escape(text, quote=False)}</code></pre>")


def _link(text: str, url: str) -> Text:
    return Text(drawn(text), f'<a href="{escape(url)}">{_text(text).html}</a>')


def _joined(texts: Iterable[Text], gap: str = "\n") -> Text:
    shown = [text for text in texts if text.plain]
    return Text(gap.join(each.plain for each in shown), gap.replace("\n", "<br>").join(each.html for each in shown))
