"""A receipt for a surface that has a panel of its own."""

from dataclasses import replace

from taskcard.views.actions import Origin, Verb, read_action
from taskcard.views.components import Screen, Toast


def receipt_of(screen: Screen) -> Toast:
    """The result that leads this screen, with an Undo that is answered by a Toast in its turn."""
    buttons = tuple(
        replace(button, data=replace(action, place=Origin.CARD).data)
        for row in screen.buttons
        for button in row
        if (action := read_action(button.data)) and action.verb is Verb.UNDO
    )
    return Toast(screen.lines[0], buttons=buttons)
