"""The core's views as Discord's messages, components and modals."""

from collections.abc import Sequence
from typing import Any, TypeVar

import discord
from discord import ui

from taskcard.platform import (
    SEPARATOR,
    Button,
    CardLimits,
    CardView,
    Form,
    Item,
    Line,
    PanelLimits,
    Screen,
    TextMessage,
    after_mentions,
    button_rows,
    drawn,
    shorten,
    utf16_units,
)
from taskcard_discord.markdown import CONTENT_UNITS, code_block, escape, fits

LAYOUT_UNITS = 4_000  # all the text of a Components V2 message
BUTTONS_IN_A_ROW = 5
BUTTON_ROWS = 5
INPUT_CHARACTERS = 4_000
_ANSWER_ID = "text"
_STYLES = {
    "plain": discord.ButtonStyle.secondary,
    "primary": discord.ButtonStyle.primary,
    "danger": discord.ButtonStyle.danger,
}

V = TypeVar("V", ui.View, ui.LayoutView, ui.Modal)


CARD_LIMITS = CardLimits(rows=30, task_buttons=BUTTONS_IN_A_ROW * (BUTTON_ROWS - 1), fits=lambda view: fits(card(view)))
# A Components V2 message holds 40 components, of which an item takes 4, and 4,000 units, which escaping can halve.
PANEL_LIMITS = PanelLimits(items=5, text_units=1_900)


def card(view: CardView) -> str:
    notes = (f"-# {_line(note)}" for note in view.notes)
    return "\n".join([f"**{escape(view.heading)}**", *map(_line, view.rows), *notes])


def card_buttons(view: CardView) -> ui.View:
    return buttons(*button_rows(view.task_buttons, BUTTONS_IN_A_ROW), view.list_buttons)


def text_message(message: TextMessage, users: Sequence[str], *, large: bool = False) -> dict[str, Any]:
    """Escaping can double a text. One whose code would not fit then, or is `large`, is sent as Components V2."""
    before = ", ".join(f"<@{user}>" for user in users) + after_mentions(message.text) if users else ""
    code = f"\n{code_block(drawn(message.code))}" if message.code else ""
    rows = buttons(*button_rows(message.buttons, BUTTONS_IN_A_ROW)).to_components()
    if not large and (not code or fits(before + escape(drawn(message.text)) + code)):
        return {"content": plain(message.text, before=before) + code, "components": rows}
    text = plain(message.text, before=before, units=LAYOUT_UNITS - utf16_units(code)) + code
    flags = discord.MessageFlags(components_v2=True, suppress_embeds=True)
    return {
        "content": None,
        "components": [{"type": discord.ComponentType.text_display.value, "content": text}, *rows],
        "flags": flags.value,
    }


def buttons(*rows: Sequence[Button]) -> ui.View:
    view = ui.View()
    for number, row in enumerate(rows):
        for button in row:
            view.add_item(_button(button, number))
    return _inert(view)


def plain(text: str, *, before: str = "", units: int = CONTENT_UNITS) -> str:
    """A message of literal text, after any markup in `before`."""
    room = units - utf16_units(before)
    return before + escape(shorten(drawn(text), room, lambda start: utf16_units(escape(start))))


def with_copy(content: str, typed: str) -> str:
    """`content`, and beneath it as much as fits of what someone typed, for them to copy."""
    room = CONTENT_UNITS - utf16_units(f"{content}\n{code_block('')}")
    kept = shorten(drawn(typed), room, lambda start: utf16_units(start) + start.count("`"))
    return f"{content}\n{code_block(kept)}"


def screen(view: Screen) -> ui.LayoutView:
    box: ui.Container[ui.LayoutView] = ui.Container()
    # A line such as "Tasks · Ann · 1 of 5 done" would repeat the title, so it takes its place.
    title = next((line for line in view.lines if line.startswith(view.title + SEPARATOR)), view.title)
    lines = [line for line in view.lines if line != title]
    box.add_item(ui.TextDisplay("\n".join([f"### {escape(title)}", *map(escape, lines)])))
    if view.items:
        box.add_item(ui.Separator())
    beside = all(len(item.buttons) <= 1 for item in view.items)
    for item in view.items:
        if beside and item.buttons:
            box.add_item(ui.Section(_item(item), accessory=_button(item.buttons[0])))
            continue
        box.add_item(ui.TextDisplay(_item(item)))
        if item.buttons:
            box.add_item(ui.ActionRow(*map(_button, item.buttons)))
    if view.buttons:
        box.add_item(ui.Separator())
    for row in view.buttons:
        box.add_item(ui.ActionRow(*map(_button, row)))
    return _inert(ui.LayoutView().add_item(box))


def form(view: Form) -> ui.Modal:
    field: ui.TextInput[ui.Modal] = ui.TextInput(
        custom_id=_ANSWER_ID,
        style=discord.TextStyle.paragraph if view.multiline else discord.TextStyle.short,
        default=view.value or None,
        required=not view.optional,
        max_length=INPUT_CHARACTERS,
    )
    label: ui.Label[ui.Modal] = ui.Label(text=view.label, description=view.hint or None, component=field)
    return _inert(ui.Modal(title=view.title, custom_id=view.data).add_item(label))


def typed_in(submission: Any) -> str:
    """The text in the data of a submitted `form`."""
    fields = (part.get("component") or {} for part in submission.get("components", ()))
    return next((field.get("value") or "" for field in fields if field.get("custom_id") == _ANSWER_ID), "")


def _line(line: Line) -> str:
    return escape(line.text) + (f" {discord.utils.format_dt(line.moment, 'R')}" if line.moment else "")


def _item(item: Item) -> str:
    # ">>>" quotes all that follows it, so code comes after a detail that is not quoted.
    quote = "" if item.code else ">>> "
    text = escape(item.text.strip())
    # Discord draws the address of one of its channels as a short link.
    parts = (
        f"**{text}**" if item.buttons or item.detail or item.code else text,
        f"-# {escape(item.place.name)} {item.place.url or ''}".rstrip() if item.place else "",
        item.detail and quote + escape(item.detail),
        item.code and code_block(item.code),
    )
    return "\n".join(filter(None, parts))


def _button(button: Button, row: int | None = None) -> ui.Button[Any]:
    return ui.Button(label=button.label, custom_id=button.data, style=_STYLES[button.style], row=row)


def _inert(view: V) -> V:
    """discord.py keeps a live view in memory. Ours are found by their buttons' data instead, also after a restart."""
    view.stop()
    return view
