"""`taskcard init`: from a clone to a card in one's own chat."""

import sys
from typing import Annotated

import typer

from taskcard_cli import common


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(
    platform: Annotated[str | None, typer.Option(metavar="P", help="The chat platform, in place of asking.")] = None,
    serve: Annotated[bool, typer.Option(help="Go on serving once the first card is there.")] = True,
    port: common.Port = None,
) -> None:
    """Set up a bot step by step, up to a first card in your chat.

    Asks for a token and a model, checks them, and saves them in .env. Then it shows a one-time code, and whoever sends
    that to the bot may use it. Run it again to add a platform or a person. Without a terminal, it says what to set.
    """
    import logging

    from taskcard_cli.setup import instructions, model, pairing, platforms, screen
    from taskcard_cli.setup.configuration import Configuration

    named = platforms.named(platform) if platform else None
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        typer.echo(instructions.by_hand(named))
        raise typer.Exit(2)
    configuration = Configuration(port=port)
    logging.disable()  # the libraries would repeat what the checks find, with tracebacks
    try:
        screen.tell(f"This sets up a bot, and saves each answer that works in {configuration.path}.")
        screen.heading("1. The chat")
        spec = named or platforms.choose(configuration)
        platforms.set_up(spec, configuration)
        screen.heading("2. The model")
        model.set_up(configuration)
        screen.heading("3. You")
        pairing.pair(spec, configuration, keep_serving=serve)
    except (typer.Abort, KeyboardInterrupt):
        screen.tell("\nStopped. What was checked is saved, and `taskcard init` goes on from there.")
        raise typer.Exit(130) from None
