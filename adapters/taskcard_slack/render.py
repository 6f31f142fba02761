"""The card and short messages, as Block Kit."""

from datetime import datetime

from taskcard.text import drawn
from taskcard.views.card import CardLimits, CardView
from taskcard.views.components import Line, Mention, PrivateLink, TextMessage, Toast
from taskcard.views.layout import after_mentions, button_rows
from taskcard_slack import blocks
from taskcard_slack.client import Json

BUTTONS_A_ROW = 5
_RELATIVE = "{ago}"


def card(view: CardView) -> Json:
    # A retired card is rich text too: Slack lets no other kind of block replace that.
    lines = blocks.spans(view.heading, "bold")
    for row in view.rows:
        lines += _row(row)
    notes = [{"type": "context", "elements": [_note(note) for note in view.notes]}] if view.notes else []
    buttons = blocks.button_rows(view.task_buttons, view.list_buttons)
    # No task is in the fallback text, where Slack would find its links, and an edit cannot forbid their previews.
    return blocks.message(view.heading, [blocks.rich_text(blocks.part("section", lines)), *notes, *buttons])


CARD_LIMITS = CardLimits(rows=30, task_buttons=10, fits=lambda view: blocks.fit_a_message(card(view)["blocks"]))


def notice(text: str, mention: Mention | None) -> Json:
    if mention is None:
        return blocks.message(text, [blocks.paragraph(text)])
    line = [{"type": "user", "user_id": mention.user}, *blocks.spans(f" {text}")]
    return blocks.message(text, [blocks.rich_text(blocks.part("section", line))])


def text_message(message: TextMessage) -> Json:
    line: list[Json] = []
    for number, mention in enumerate(message.mentions, 1):
        gap = after_mentions(message.text) if number == len(message.mentions) else ", "
        line += [{"type": "user", "user_id": mention.user}, *blocks.spans(gap)]
    text = drawn(message.text)
    code = blocks.part("preformatted", blocks.spans(drawn(message.code)))
    body = blocks.rich_text(blocks.part("section", line + blocks.spans(text)), code)
    return blocks.message(text, [body, *blocks.button_rows(*button_rows(message.buttons, BUTTONS_A_ROW))])


def ephemeral(answer: Toast | PrivateLink) -> Json:
    buttons = [answer.button] if isinstance(answer, PrivateLink) else []
    return blocks.message(answer.text, [blocks.paragraph(answer.text), *blocks.button_rows(buttons)])


def _row(row: Line) -> list[Json]:
    if row.moment is None:
        return blocks.spans(f"\n{row.text}")
    date = {"timestamp": int(row.moment.timestamp()), "format": _RELATIVE, "fallback": _absolute(row.moment)}
    return [*blocks.spans(f"\n{row.text} "), {"type": "date", **date}]


def _note(note: Line) -> Json:
    if note.moment is None:
        return blocks.plain(note.text)
    # Small print takes no rich text. Notes are the product's own words, so none is mistaken for markup.
    date = f"<!date^{int(note.moment.timestamp())}^{_RELATIVE}|{_absolute(note.moment)}>"
    return {"type": "mrkdwn", "text": f"{blocks.escape(note.text)} {date}", "verbatim": True}


def _absolute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %Z}"
