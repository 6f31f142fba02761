"""Running the server until someone has sent the bot the one-time code, and has a card."""

import asyncio
import logging
import re
import time
from collections.abc import Callable
from dataclasses import replace

import typer

from taskcard.access.allow import entry_of
from taskcard.access.pairing import CODE_SECONDS, Pairing
from taskcard.errors import SetupError
from taskcard.service import leases, queries
from taskcard.tasks.identity import Scope
from taskcard_cli import common
from taskcard_cli.setup import screen
from taskcard_cli.setup.configuration import Configuration
from taskcard_cli.setup.platforms import Spec
from taskcard_server.logs import configure_logging
from taskcard_server.signals import until_signalled
from taskcard_server.wiring import Server, running

CARD_SECONDS = 30
_LOOK_SECONDS = 0.1


def pair(spec: Spec, configuration: Configuration, *, keep_serving: bool) -> None:
    configuration.save({})  # finds a file that cannot be written now, and closes one that others could read
    if spec.name in configuration.settings.allow.platforms and not screen.confirm("Let one more person use the bot?"):
        screen.tell("\nAll is set. Start the bot with `taskcard serve`.")
        return
    inviter = _ask_inviter(spec) if spec.joins_when_invited else ""

    def keep(scope: Scope) -> None:
        try:
            configuration.allow(scope)
        except SetupError as error:
            screen.bad(f"{error} Mend that, and send the code again.")
            raise

    pairing = Pairing(spec.name, time.time(), keep, inviter)
    logging.disable(logging.NOTSET)
    configure_logging(configuration.settings.model_copy(update={"log_level": "warning"}))
    screen.tell("Starting the bot…")
    asyncio.run(until_signalled(_serve(spec, configuration, pairing, keep_serving)))
    if not pairing.paired:
        raise typer.Abort
    screen.tell("\nThe bot has stopped. Start it with `taskcard serve`, in this folder.")


def _ask_inviter(spec: Spec) -> str:
    screen.tell(f"The bot accepts no stranger's invitation, so it needs your own id, such as {spec.example_id}.")
    while not re.fullmatch(spec.user_id, (user := screen.ask(f"Your {spec.title} id")).lower()):
        screen.bad(f"Write all of it, as in {spec.example_id}.")
    return user


async def _serve(spec: Spec, configuration: Configuration, pairing: Pairing, keep_serving: bool) -> None:
    settings = configuration.settings
    async with common.opened_lists(settings) as lists:
        if (await leases.server_lease_end(lists) or 0) > lists.now():
            screen.note("A server ran a moment ago. If it still runs this bot, stop it, or it may take the code.")
    async with running(settings.model_copy(update={"allow": replace(settings.allow, pairing=pairing)})) as server:
        platform = next(each for each in server.platforms if each.name == spec.name)

        async def until(condition: Callable[[], object]) -> None:
            while not condition():
                if platform.failure.done():
                    raise platform.failure.result()
                if not pairing.paired and time.time() >= pairing.expires_at:
                    raise SetupError("The code has expired. The rest is saved: run `taskcard init` for a new one.")
                await asyncio.sleep(_LOOK_SECONDS)

        await until(lambda: platform.is_ready)
        if platform.state == "standby":
            screen.note("Another taskcard runs this bot, and would take the code. Stop it, and this one takes over.")
            await until(lambda: platform.state == "listening")
        screen.tell(f"\n{spec.where_to_send}")
        typer.secho(f"\n    {pairing.code}\n", bold=True)
        screen.tell(f"Whoever sends it may use the bot. It works once, within {CODE_SECONDS // 60} minutes. Waiting…")
        await until(lambda: pairing.paired)
        assert pairing.paired
        screen.good(f"Added {entry_of(pairing.paired)} to TASKCARD_ALLOW.")
        await _wait_for_card(server, pairing.paired)
        if keep_serving:
            screen.heading("The bot is running")
            screen.tell(f"Try the card, or write `{spec.command} help`. Ctrl-C stops the bot.")
            screen.tell("From now on `taskcard serve` starts it, and `taskcard init` adds a person or a platform.")
            raise await server.failure


async def _wait_for_card(server: Server, scope: Scope) -> None:
    deadline = time.monotonic() + CARD_SECONDS
    while time.monotonic() < deadline:
        if await queries.has_posted_card(server.lists, scope):
            screen.good("Your card is in the chat.")
            return
        await asyncio.sleep(_LOOK_SECONDS)
    screen.note("The card has not arrived yet. Check that the bot may write there, and run `taskcard doctor`.")
