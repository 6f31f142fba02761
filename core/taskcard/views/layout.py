"""Layout that is the same on every chat platform."""

from collections.abc import Sequence

from taskcard.i18n import Words
from taskcard.views.components import Button


def button_rows(buttons: Sequence[Button], per_row: int) -> list[Sequence[Button]]:
    return [buttons[start : start + per_row] for start in range(0, len(buttons), per_row)]


def after_mentions(text: str) -> str:
    """What parts the mentions from `text`: "Ann, may I…" but "Ann: Task #2 failed"."""
    return ", " if text[:1].islower() else ": "


def pager(page: int, count: int, size: int, words: Words) -> list[tuple[str, int]]:
    """The label and page of each step that leads somewhere from this page of `count` things."""
    last = (count - 1) // size
    steps = [
        (page > 1, words.say("⏮ First"), 0),
        (page > 0, words.say("◀ Previous"), page - 1),
        (page < last, words.say("Next ▶"), page + 1),
        (page < last - 1, words.say("Last ⏭"), last),
    ]
    return [(label, target) for wanted, label, target in steps if wanted]
