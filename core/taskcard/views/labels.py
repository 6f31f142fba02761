"""Buttons and forms for a platform that has neither: what is shown for them, and how a typed label is recognised."""

from collections.abc import Sequence
from dataclasses import replace

from taskcard.i18n import Words
from taskcard.text import folded
from taskcard.views.actions import Verb, read_action
from taskcard.views.components import Button, Form, Item, Screen

EMPTY_ANSWER = "-"
CANCEL = "cancel"  # the data of a form's one button
_LONGEST_TYPED = 200


def reaction_of(button: Button) -> str:
    """A question's option is the agent's text. Reactions are not encrypted where messages are, so it gets a number."""
    action = read_action(button.data)
    return f"{action.page}\ufe0f\u20e3" if action and action.verb is Verb.CHOOSE else button.label


def with_reactions(buttons: Sequence[Button]) -> tuple[Button, ...]:
    """So that each label shows which reaction is its own."""
    return tuple(b if reaction_of(b) == b.label else replace(b, label=f"{reaction_of(b)} {b.label}") for b in buttons)


def buttons_of(screen: Screen) -> list[Button]:
    return [button for row in (*(item.buttons for item in screen.items), *screen.buttons) for button in row]


def is_typed_as(label: str, typed: str) -> bool:
    """Whatever the letter case, accents, icons and punctuation: "next" is "Next ▶"."""
    return len(typed) <= _LONGEST_TYPED and _bare(label) == _bare(typed) != ""


def form_screen(form: Form, words: Words) -> Screen:
    how = [words.say("Write your answer as your next message here.")]
    how += [words.say("Write {mark} to leave it empty.", mark=EMPTY_ANSWER)] if form.optional else []
    now = (Item(words.say("It is now:"), code=form.value),) if form.value else ()
    lines = tuple(filter(None, (form.label, form.hint, " ".join(how))))
    return Screen(form.title, lines, now, ((Button(words.say("Cancel"), CANCEL),),))


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))
