"""`taskcard serve`: the main job."""

import gc
import logging
import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard_server.settings import Settings

log = logging.getLogger(__name__)


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    host: common.Host = None,
    port: common.Port = None,
    database_url: common.DatabaseUrl = None,
    model: common.Model = None,
    language: common.Language = None,
    allow: Annotated[
        str | None, typer.Option(metavar="LIST", help="Who may use the bot, as in telegram:5,slack:*.")
    ] = None,
    public_url: Annotated[str | None, typer.Option(metavar="URL", help="Where others reach this server.")] = None,
    endpoints: Annotated[str | None, typer.Option(metavar="LIST", help="Any of web, mcp and metrics, or none.")] = None,
    log_level: Annotated[str | None, typer.Option(metavar="LEVEL", help="debug, info, warning or error.")] = None,
    log_format: Annotated[str | None, typer.Option(metavar="text|json", help="How logs are written.")] = None,
) -> None:
    """Connect every platform that has a token, and serve the web chat and /mcp.

    A flag overrides the TASKCARD_ variable of the same name, .env and taskcard.toml.
    """
    flags = dict(locals())
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until there is something to shut down
    gc.disable()  # imports make no garbage, and looking for it slows them by a fifth

    from taskcard_server.logs import configure_logging
    from taskcard_server.signals import until_signalled

    settings = common.settings_from(**flags)
    configure_logging(settings)
    common.run(until_signalled(_serve(settings)))


async def _serve(settings: "Settings") -> None:
    from taskcard.platform.spec import platform_specs
    from taskcard_server.doctor import doubts
    from taskcard_server.settings import variable_of
    from taskcard_server.wiring import running

    async with running(settings) as server:
        gc.freeze()
        gc.set_threshold(20_000)  # so that a request's objects are gone before a collection walks them
        gc.enable()
        place = {"host": settings.host, "port": server.port, "database": server.lists.place}
        log.info("Serving at %s", server.base_url, extra=place)
        if not server.platforms:
            tokens = ", ".join(variable_of(spec.token_setting) for spec in platform_specs())
            log.info("No chat platform is on. Run taskcard init, or set one of %s.", tokens)
        if not server.turns:
            log.info("TASKCARD_MODEL is not set, so there is no built-in agent. Lists work by hand, by call and MCP.")
        for doubt in doubts(settings):
            log.warning("%s", doubt)
        if server.web:
            link = await server.web.local_link()
            if sys.stdout.isatty():
                typer.echo(f"Web chat: {link}")
            else:  # it would be a secret in somebody's log
                log.info("For a link that signs you in to the web chat, run: taskcard accounts link local")
        raise await server.failure
