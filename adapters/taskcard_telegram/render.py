"""The core's views as Telegram messages."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from telegram import ForceReply, InlineKeyboardButton, InlineKeyboardMarkup, Message, MessageEntity

from taskcard.platform import (
    Button,
    CardLimits,
    CardView,
    Form,
    Item,
    Line,
    PanelLimits,
    Screen,
    TextMessage,
    Verb,
    Words,
    after_mentions,
    button_rows,
    opens_something,
    read_action,
    shorten,
    utf16_units,
)
from taskcard_telegram.markdown import TEXT_UNITS, escape, finished, fits, label, link, literal, visible

ALERT_UNITS = 200
PLACEHOLDER_UNITS = 64
# Telegram takes 100 buttons, 8 to a row. These are what a phone shows without cutting labels or burying the chat.
BUTTONS_A_ROW = 4
CARD_BUTTONS = 24
CARD_ROWS = 50
# The rest of a message is for the title and the gaps between items.
PANEL_LIMITS = PanelLimits(items=6, text_units=TEXT_UNITS - 200)

_FORM_LINK = re.compile(r"https://t\.me/\w+\?start=([\w-]+)")


@dataclass(frozen=True, slots=True)
class Drawing:
    html: str
    markup: InlineKeyboardMarkup | ForceReply | None = None


def card(view: CardView) -> Drawing:
    rows = "\n".join(map(_line, view.rows))
    notes = "\n".join(f"<i>{_line(note)}</i>" for note in view.notes)
    buttons = button_rows(view.task_buttons, BUTTONS_A_ROW)
    html = _paragraphs(f"<b>{literal(view.heading)}</b>", rows, notes)
    return Drawing(finished(html), _keyboard([*buttons, view.list_buttons]))


CARD_LIMITS = CardLimits(CARD_ROWS, CARD_BUTTONS, lambda view: fits(card(view).html))


def button_data(message: object) -> list[str]:
    if not isinstance(message, Message) or message.reply_markup is None:
        return []
    datas = [button.callback_data for row in message.reply_markup.inline_keyboard for button in row]
    return [data for data in datas if isinstance(data, str)]


def is_card(message: object) -> bool:
    return any(action and action.verb is Verb.MANAGE for action in map(read_action, button_data(message)))


def screen(view: Screen) -> Drawing:
    def html(text: Callable[[str], str]) -> str:
        top = "\n".join([f"<b>{text(view.title)}</b>", *map(text, view.lines)])
        return _paragraphs(top, *(_item(item, text) for item in view.items))

    # A description must show whole, however many mentions it holds, and a private chat has nobody to ping.
    guarded = html(literal)
    keyboard = _keyboard([*(item.buttons for item in view.items), *view.buttons])
    return Drawing(guarded if fits(guarded) else html(escape), keyboard)


def form(view: Form, bot_name: str, words: Words) -> Drawing:
    """The title links to the form itself. A reply quotes that link, so no process has to remember the question."""
    title = f"<b><u>{link(deep_link(bot_name, view.data), label(view.title))}</u></b>"
    value = words.say("Now: {value}", value=f"<code>{escape(view.value)}</code>") if view.value else ""
    how = words.say("Reply to this message.")
    if view.optional:
        how = words.say("Reply to this message. To leave it empty, reply with a dash (-).")
    question = "\n".join(filter(None, [title, literal(view.label), value]))
    html = _paragraphs(question, f"<i>{literal(f'{view.hint} {how}'.strip())}</i>")
    return Drawing(html, ForceReply(input_field_placeholder=shorten(view.label, PLACEHOLDER_UNITS, utf16_units)))


def form_data(message: Message) -> str | None:
    """What `form` put in one of the bot's messages. An agent's answer has no underlining, so it cannot pose as one."""
    first = {entity.type: entity for entity in message.entities if entity.offset == 0}
    if MessageEntity.UNDERLINE not in first or MessageEntity.TEXT_LINK not in first:
        return None
    match = _FORM_LINK.fullmatch(first[MessageEntity.TEXT_LINK].url or "")
    return match[1] if match else None


def text_message(message: TextMessage, link_to: str | None = None) -> Drawing:
    """With `link_to`, the bot's name, a button whose answer is private is a link to the chat with the bot."""
    names = ", ".join(link(f"tg://user?id={mention.user}", label(mention.name)) for mention in message.mentions)
    before = names and names + after_mentions(message.text)
    code = f"\n<pre>{escape(message.code)}</pre>" if message.code else ""
    room = (TEXT_UNITS - utf16_units(visible(before + code))) // 2  # at worst, each character needs a break after it
    html = before + literal(shorten(message.text, room, utf16_units)) + code
    return Drawing(finished(html), _keyboard(button_rows(message.buttons, BUTTONS_A_ROW), link_to))


def alert(text: str) -> str:
    return shorten(text, ALERT_UNITS, utf16_units)


def deep_link(bot_name: str, data: str) -> str:
    return f"https://t.me/{bot_name}?start={data}"


def _line(line: Line) -> str:
    if line.moment is None:
        return literal(line.text)
    # Clients keep the relative time current. Older ones show the text, which therefore must not age.
    moment = f'<tg-time unix="{int(line.moment.timestamp())}" format="r">{line.moment:%Y-%m-%d %H:%M} UTC</tg-time>'
    return f"{literal(line.text)} {moment}"


def _item(item: Item, text: Callable[[str], str]) -> str:
    detail = f"<blockquote>{text(item.detail)}</blockquote>" if item.detail else ""
    code = f"<pre>{escape(item.code)}</pre>" if item.code else ""
    place = ""
    if item.place:
        place = link(item.place.url, label(item.place.name)) if item.place.url else text(item.place.name)
    return "\n".join(filter(None, [text(item.text), place, detail, code]))


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _keyboard(rows: Iterable[Sequence[Button]], link_to: str | None = None) -> InlineKeyboardMarkup | None:
    keys = [[_key(button, link_to) for button in row] for row in rows if row]
    return InlineKeyboardMarkup(keys) if keys else None


def _key(button: Button, link_to: str | None) -> InlineKeyboardButton:
    style = None if button.style == "plain" else button.style
    if link_to and opens_something(button.data):
        return InlineKeyboardButton(button.label, url=deep_link(link_to, button.data), style=style)
    return InlineKeyboardButton(button.label, callback_data=button.data, style=style)
