"""`taskcard demo`: the web chat with a scripted agent, on a database that is thrown away."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from taskcard.errors import SetupError
from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard_server.settings import Settings

GUEST = "Guest"


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    host: common.Host = None,
    port: common.Port = None,
    language: Annotated[
        str, typer.Option(metavar="en|cs", envvar="TASKCARD_LANGUAGE", help="What people read.")
    ] = "en",
    browser: Annotated[bool, typer.Option(help="Open the link in a browser.")] = True,
) -> None:
    """Try the card in your browser, with a scripted agent. It needs no key, and keeps nothing."""
    from tempfile import TemporaryDirectory

    from pydantic import SecretStr

    from taskcard.i18n import words_for
    from taskcard_server.logs import configure_logging
    from taskcard_server.settings import Settings
    from taskcard_server.signals import until_signalled

    try:
        language = words_for(language).language
    except ValueError as error:
        raise SetupError(f"--{error}.") from None
    if not 0 <= (port or 0) < 2**16:
        raise SetupError("--port must be from 0 to 65535.")
    with TemporaryDirectory(prefix="taskcard-demo-") as folder:
        # Constructed rather than loaded, so that no real token, model or database can get in.
        settings = Settings.model_construct(
            database_url=SecretStr(f"sqlite:///{folder}/demo.db"),
            host=(host or "").strip() or "127.0.0.1",
            port=port or 0,
            language=language,
            endpoints=frozenset({"web", "mcp"}),
            log_level="warning",
        )
        configure_logging(settings)
        common.run(until_signalled(_serve(settings, browser)))


async def _serve(settings: "Settings", browser: bool) -> None:
    import threading

    from taskcard.i18n import words_for
    from taskcard_server.wiring import running
    from taskcard_web.demo.agent import DemoAgent

    async with running(settings, agent=DemoAgent(words_for(settings.language))) as server:
        assert server.web
        server.web.label_as_demo()
        link = await server.web.local_link(GUEST)
        typer.echo(f"Web chat: {link}")
        typer.echo("The agent is a script, not a model. Ctrl-C ends the demo and deletes its data.")
        if browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=_open_in_browser, args=[link], daemon=True).start()
        raise await server.failure


def _open_in_browser(link: str) -> None:
    import os
    import webbrowser

    # With no desktop, Python would start a text browser on top of the link.
    if sys.platform in ("darwin", "win32") or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        webbrowser.open(link)
