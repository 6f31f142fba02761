"""Views and answers as the content of events. Each has plain text beside its HTML, and says whom it pings."""

import json

from taskcard.platform import CardLimits, CardView, PanelLimits, RichTextLayout, Screen, TextMessage, one_line, shorten
from taskcard_matrix.events import Json

# An event has 65,536 bytes. Encryption adds a third, and nio writes all but ASCII as escapes.
CONTENT_BYTES = 44_000
_HINT_BYTES = 1_000
CARD_LIMITS = CardLimits(25, 6, lambda view: len(json.dumps(card(view))) <= CONTENT_BYTES - _HINT_BYTES)
# Escaping can make one unit seven bytes of HTML, beside six of plain text.
PANEL_LIMITS = PanelLimits(items=5, text_units=3_000)
LINK = "https://matrix.to/#/"
_LAYOUT = RichTextLayout('font color="#808080"', LINK)  # Matrix has no <small>, and nheko cuts <sub> off


def card(view: CardView, hint: str = "") -> Json:
    return _event(*_LAYOUT.card(view, hint))


def message(view: TextMessage, hint: str) -> Json:
    content = _event(*_LAYOUT.message(view, hint))
    if view.mentions:  # a notice never notifies
        content |= {"msgtype": "m.text", "m.mentions": {"user_ids": [mention.user for mention in view.mentions]}}
    return content


def screen(view: Screen, hint: str) -> Json:
    return _event(*_LAYOUT.screen(view, hint)) | {"msgtype": "m.text"}


def replacement(event_id: str, content: Json) -> Json:
    """The outer text is for clients that know no edits. Its empty `m.mentions` keeps an edit from pinging again."""
    outer = {"msgtype": "m.notice", "body": "* " + shorten(one_line(content["body"]), 200), "m.mentions": {}}
    return outer | {"m.new_content": content, "m.relates_to": {"rel_type": "m.replace", "event_id": event_id}}


def answers(markdown: str) -> list[str]:
    def encoded(text: tuple[str, str]) -> str:
        return json.dumps(_event(*text) | {"msgtype": "m.text"})

    return list(map(encoded, _LAYOUT.answer(markdown, lambda text: len(encoded(text)) <= CONTENT_BYTES)))


def _event(plain: str, html: str) -> Json:
    """With `m.mentions` there, neither @room nor a name in the text pings."""
    formatted = {"format": "org.matrix.custom.html", "formatted_body": html}
    return {"msgtype": "m.notice", "body": plain, **formatted, "m.mentions": {}}
