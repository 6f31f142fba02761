"""The commands, gathered into one program."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from taskcard.errors import TaskcardError
from taskcard_cli.common import warn


class _OneLineErrors(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except TaskcardError as error:
            warn(" ".join(str(error).split()))
            raise typer.Exit(2) from None


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"taskcard {version('taskcard')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """An AI agent's plan as one live, pinned card in the chat, which people can steer."""


def build_app(modules: list[str]) -> typer.Typer:
    # Rich is slow to import, and its tracebacks can show the values of variables.
    app = typer.Typer(
        cls=_OneLineErrors,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in modules:
        import_module(f"taskcard_cli.commands.{name}").register(app)
    return app
