"""Layout that is the same on every chat platform."""

from collections.abc import Sequence

from taskcard.views.components import Button


def button_rows(buttons: Sequence[Button], per_row: int) -> list[Sequence[Button]]:
    return [buttons[start : start + per_row] for start in range(0, len(buttons), per_row)]


def after_mentions(text: str) -> str:
    """What parts the mentions from `text`: "Ann, may I…" but "Ann: Task #2 failed"."""
    return ", " if text[:1].islower() else ": "
