"""What `taskcard init` prints and asks. No error repeats an answer, which may be a secret in the wrong place."""

import shutil
import textwrap
from collections.abc import Sequence

import typer

from taskcard.text import one_line

_WIDEST = 100


def tell(text: str, mark: str = "", colour: str | None = None) -> None:
    """Links are never broken, so that they can be clicked."""
    width, indent = min(shutil.get_terminal_size().columns, _WIDEST), "  " if mark else ""
    for paragraph in text.split("\n"):
        lines = textwrap.wrap(paragraph, max(width - 3, 20), break_long_words=False, break_on_hyphens=False)
        typer.echo((typer.style(f"{mark} ", fg=colour) if mark else "") + f"\n{indent}".join(lines))


def good(text: str) -> None:
    tell(one_line(text), "✓", "green")


def bad(text: str) -> None:
    tell(one_line(text), "✗", "red")


def note(text: str) -> None:
    tell(one_line(text), "!", "yellow")


def heading(text: str) -> None:
    typer.secho(f"\n{text}", bold=True)


def confirm(question: str) -> bool:
    return typer.confirm(question, default=True)


def ask(label: str, default: str = "", *, hidden: bool = False, optional: bool = False) -> str:
    """Takes a value as it is copied out of a file, too: in quotes, or behind `NAME=`."""
    label += f" (hidden{'; Enter keeps the one that is set' if default else ''})" if hidden else ""
    while True:
        typed = str(typer.prompt(label, default, hide_input=hidden, show_default=bool(default) and not hidden))
        answer = typed.strip().removeprefix(f"{label.split()[0]}=").strip("'\" ") or default
        if answer or optional:
            return answer


def choose(question: str, options: Sequence[str], default: int | None = None) -> int:
    """By its number, or by the start of its name."""
    tell(question)
    for number, option in enumerate(options, 1):
        typer.echo(f"  {number}  {option}")
    while True:
        typed = ask("Number or name", "" if default is None else str(default + 1)).lower().rstrip(".")
        found = [at for at, option in enumerate(options) if typed == str(at + 1) or option.lower().startswith(typed)]
        if len(found) == 1:
            return found[0]
        bad(f"Type a number from 1 to {len(options)}.")
