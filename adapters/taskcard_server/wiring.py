"""The one place where all parts are joined."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from taskcard.delivery.delivery import Delivery
from taskcard.errors import SetupError, TaskcardError
from taskcard.i18n import Words, words_for
from taskcard.interactions.context import PlatformContext
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.platform.intake import Intake
from taskcard.platform.spec import platform_specs
from taskcard.service import cleanup
from taskcard.service.lists import ListService, open_lists
from taskcard.turns.agent import Agent
from taskcard.turns.runner import TurnRunner
from taskcard_server.leader import Heartbeat
from taskcard_server.platforms import Platform, until_none_works
from taskcard_server.retrying import in_background, persistently
from taskcard_server.settings import Settings

if TYPE_CHECKING:
    from taskcard_server.http import HttpServer
    from taskcard_web.chat import WebChat

log = logging.getLogger(__name__)

# Both count from the start of a shutdown, which as a whole has 10 s.
INTAKE_STOP_SECONDS = 3
FLUSH_END_SECONDS = 8


@dataclass(frozen=True, slots=True)
class Server:
    lists: ListService
    base_url: str
    port: int
    web: "WebChat | None"
    platforms: list[Platform]
    turns: TurnRunner | None
    # Done once every configured platform has failed for good.
    failure: "asyncio.Task[SetupError]"


@asynccontextmanager
async def hosted_turns(
    lists: ListService,
    settings: Settings,
    words: Words,
    *,
    agent: Agent | None = None,
    on_turn: Callable[[str, str, float], None] | None = None,
    on_tokens: Callable[[str, int, int], None] | None = None,
) -> AsyncIterator[TurnRunner | None]:
    """A running turn runner, or None with no model. Turns that still run at the end are interrupted."""
    async with _closing_in_order() as stack:
        if agent is None and settings.model:
            from taskcard_agent.hosted import HostedAgent

            agent = await stack.enter_async_context(
                HostedAgent(settings.model, settings.agent, words, settings.transcription_model)
            )
        if agent is None:
            yield None
            return
        runner = TurnRunner(
            lists,
            agent,
            words,
            permissions=settings.permissions,
            max_turns=settings.max_turns,
            on_turn=on_turn,
            on_tokens=on_tokens,
        )
        await stack.enter_async_context(in_background(persistently("Running turns", runner.run)))
        stack.push_async_callback(runner.drain, INTAKE_STOP_SECONDS)
        yield runner


@asynccontextmanager
async def running(settings: Settings, *, agent: Agent | None = None) -> AsyncIterator[Server]:
    """Serve for the length of the block. Platforms connect in the background. `agent` replaces the built-in one."""
    from starlette.routing import Mount

    from taskcard_server import http
    from taskcard_server.metrics import Metrics, Part

    async with _closing_in_order() as stack:
        listener = stack.enter_context(http.bind(settings.host, settings.port))
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        words, metrics, base_url = words_for(settings.language), Metrics(), settings.base_url

        lists = await stack.enter_async_context(
            open_lists(
                settings.database_url.get_secret_value(),
                retention_hours=settings.retention_hours,
                reminder_interval=settings.reminder_interval,
                language=settings.language,
            )
        )
        lists.after_tool_call.append(metrics.tool_call)
        heartbeat = Heartbeat(lists, base_url if "web" in settings.endpoints else None)
        await heartbeat.beat()
        await stack.enter_async_context(in_background(heartbeat.run()))
        await stack.enter_async_context(in_background(persistently("Cleaning up", lambda: cleanup.run(lists))))
        turns = await stack.enter_async_context(
            hosted_turns(lists, settings, words, agent=agent, on_turn=metrics.turn, on_tokens=metrics.tokens)
        )

        routes = [http.metrics_route(metrics)] if "metrics" in settings.endpoints else []
        connector = endpoints = None
        if "mcp" in settings.endpoints:
            from taskcard_mcp.connector import TokenConnector
            from taskcard_mcp.http import AgentEndpoints

            connector = TokenConnector(words, base_url)
            endpoints = AgentEndpoints(lists, settings.allow, settings.permissions, base_url=base_url)
            await stack.enter_async_context(endpoints)
            routes += endpoints.routes

        platforms = []
        for spec in platform_specs():
            if not spec.is_on(settings):
                continue
            connection, hosting = spec.connect(settings), turns is not None
            delivery = Delivery(lists, connection.transport, words, pin=settings.pin, hosting=hosting, observer=metrics)
            context = PlatformContext(
                lists,
                spec.name,
                words,
                connection.panel_limits,
                spec.command,
                settings.allow,
                delivery,
                turns,
                connector,
                read_threads=settings.agent.read_threads,
            )
            intake = Intake(Dispatcher(context), delivery, connection.transport)
            platforms.append(Platform(lists, connection, intake, delivery, turns))
            if spec.webhook_path:
                routes.append(http.webhook_route(spec.webhook_path, platforms[-1]))

        parts: list[Part] = [heartbeat, *platforms]
        routes += http.health_routes(parts)
        for part in parts:
            metrics.watch(part)

        web = None
        if "web" in settings.endpoints:
            from taskcard_web.chat import WebChat

            web = WebChat(lists, words, turns=turns, connector=connector, base_url=base_url, allow=settings.allow)
            routes.append(Mount("/", web.app))
            if turns:
                turns.add_output("web", web.output)

        # Only now, with every slow import done, may an event come whose answer is due within seconds.
        http_server = http.HttpServer(routes, listener, INTAKE_STOP_SECONDS)
        for platform in platforms:
            platform.start()
        failure = await stack.enter_async_context(in_background(until_none_works(platforms)))
        server = Server(lists, base_url, settings.port, web, platforms, turns, failure)
        stack.push_async_callback(_shut_down, server, http_server)
        if endpoints:
            stack.callback(endpoints.polls.close)
        yield server


async def _shut_down(server: Server, http_server: "HttpServer") -> None:
    """Stop intake and turns first, so that the cards which are flushed are final."""
    flush_ends = time.monotonic() + FLUSH_END_SECONDS
    if server.web:
        server.web.close()
    stopping = [http_server.close(), *(platform.stop_intake(INTAKE_STOP_SECONDS) for platform in server.platforms)]
    if server.turns:
        stopping.append(server.turns.drain(INTAKE_STOP_SECONDS))
    await _all_despite_errors(stopping)
    await _all_despite_errors([platform.close(max(flush_ends - time.monotonic(), 0)) for platform in server.platforms])


async def _all_despite_errors(steps: list[Coroutine[Any, Any, None]]) -> None:
    for error in filter(None, await asyncio.gather(*steps, return_exceptions=True)):
        is_bug = not isinstance(error, TaskcardError)
        log.warning("A step of the shutdown failed: %s", error, exc_info=error if is_bug else None)


@asynccontextmanager
async def _closing_in_order() -> AsyncIterator[AsyncExitStack]:
    """Unlike a plain stack, it keeps an error from its parts, whose task groups would wrap it in an ExceptionGroup."""
    stack = AsyncExitStack()
    try:
        yield stack
    finally:
        await stack.aclose()
