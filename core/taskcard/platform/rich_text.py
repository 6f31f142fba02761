"""Views and answers as plain text beside HTML, for a platform that has no widgets. A button is drawn as its label."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import chain
from typing import NamedTuple

from taskcard.markdown.html import blocks_to_html
from taskcard.markdown.tree import Block, blocks_to_text
from taskcard.platform.markdown import split_markdown
from taskcard.text import drawn
from taskcard.views.card import SEPARATOR, CardView
from taskcard.views.components import Button, Item, Line, Screen, TextMessage
from taskcard.views.layout import after_mentions


class RichText(NamedTuple):
    plain: str
    html: str


@dataclass(frozen=True, slots=True)
class RichTextLayout:
    """Each `hint` says how to press a label."""

    small_print: str  # the tag for notes, with any attributes
    user_link: str  # what stands before a user's id in a link to them

    def card(self, view: CardView, hint: str) -> RichText:
        notes = (_line(note, self.small_print) for note in view.notes)
        lines = _joined([_text(view.heading, "strong"), *map(_line, view.rows), *notes])
        return _paragraphs([lines, self._offer((*view.task_buttons, *view.list_buttons), hint)])

    def message(self, view: TextMessage, hint: str) -> RichText:
        names = [_link(mention.name, self.user_link + mention.user) for mention in view.mentions]
        text = _joined([_joined(names, ", "), _text((after_mentions(view.text) if names else "") + view.text)], "")
        return _paragraphs([text, _code(view.code), self._offer(view.buttons, hint)])

    def screen(self, view: Screen, hint: str) -> RichText:
        head = _joined([_text(view.title, "strong"), *map(_text, view.lines)])
        hint = hint if view.buttons or any(item.buttons for item in view.items) else ""
        foot = _joined([_labels(chain(*view.buttons)), _text(hint, self.small_print)])
        return _paragraphs([head, *chain(*map(self._item, view.items)), foot])

    def answer(self, markdown: str, fits: Callable[[RichText], bool]) -> list[RichText]:
        return [_blocks(part) for part in split_markdown(markdown, lambda part: fits(_blocks(part)))]

    def _item(self, item: Item) -> list[RichText]:
        place = item.place and (_link(item.place.name, item.place.url) if item.place.url else _text(item.place.name))
        lines = [_text(item.text), place or _text(""), _text(item.detail, self.small_print)]
        labels = _labels(item.buttons)
        return [_joined(lines), _code(item.code), labels] if item.code else [_joined([*lines, labels])]

    def _offer(self, buttons: Sequence[Button], hint: str) -> RichText:
        return _joined([_labels(buttons), _text(hint if len(buttons) > 1 else "", self.small_print)])


def _blocks(blocks: Sequence[Block]) -> RichText:
    return RichText(blocks_to_text(blocks), blocks_to_html(blocks))


def _paragraphs(texts: Iterable[RichText]) -> RichText:
    shown = [each for each in texts if each.plain]
    html = "".join(each.html if each.html.startswith("<pre>") else f"<p>{each.html}</p>" for each in shown)
    return RichText("\n\n".join(each.plain for each in shown), html)


def _labels(buttons: Iterable[Button]) -> RichText:
    return _joined((RichText(f"[{button.label}]", _text(button.label, "code").html) for button in buttons), SEPARATOR)


def _line(line: Line, tag: str = "") -> RichText:
    """Nothing keeps a relative time current in text."""
    return _text(f"{line.text} {line.moment:%Y-%m-%d %H:%M} UTC" if line.moment else line.text, tag)


def _text(text: str, tag: str = "") -> RichText:
    plain = drawn(text)
    html = escape(plain, quote=False).replace("\n", "<br>")
    return RichText(plain, f"<{tag}>{html}</{tag.split()[0]}>" if tag else html)


def _code(text: str) -> RichText:
    return RichText(text, f"<pre><code>{escape(text, quote=False)}</code></pre>")


def _link(text: str, url: str) -> RichText:
    return RichText(drawn(text), f'<a href="{escape(url)}">{_text(text).html}</a>')


def _joined(texts: Iterable[RichText], gap: str = "\n") -> RichText:
    shown = [text for text in texts if text.plain]
    html_gap = gap.replace("\n", "<br>")
    return RichText(gap.join(each.plain for each in shown), html_gap.join(each.html for each in shown))
