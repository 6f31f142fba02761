"""The card, its buttons and its command in someone's own Bolt app."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager, contextmanager
from functools import partial
from typing import Any, overload

from slack_bolt import App, BoltResponse
from slack_bolt.async_app import AsyncApp
from slack_sdk import WebClient
from slack_sdk.web.async_client import AsyncWebClient

from taskcard.platform import Attachment, Sender, Service, SetupError, SyncAttachment, SyncService, attached, bridge_of
from taskcard_slack.addresses import Place
from taskcard_slack.client import Api, Json
from taskcard_slack.handlers import Handlers
from taskcard_slack.incoming import People
from taskcard_slack.modals import PANEL_LIMITS
from taskcard_slack.transport import SlackTransport

Event = Mapping[str, Any]


@overload
def attach(
    app: AsyncApp,
    service: Service,
    *,
    command: str = ...,
    language: str = ...,
    pin: bool = ...,
    allow: str | None = ...,
    deny: str | None = ...,
) -> AbstractAsyncContextManager[Attachment[Event]]: ...


@overload
def attach(
    app: App,
    service: SyncService,
    *,
    command: str = ...,
    language: str = ...,
    pin: bool = ...,
    allow: str | None = ...,
    deny: str | None = ...,
) -> AbstractContextManager[SyncAttachment[Event]]: ...


def attach(
    app: AsyncApp | App,
    service: Service | SyncService,
    *,
    command: str = "tasks",
    language: str = "en",
    pin: bool = True,
    allow: str | None = None,
    deny: str | None = None,
) -> AbstractAsyncContextManager[Attachment[Event]] | AbstractContextManager[SyncAttachment[Event]]:
    """Add cards, their buttons, the panel and one slash command to an app, for the length of the block.

    An AsyncApp takes `async with` and a service from `connect`, and an App `with` and one from `connect_sync`.
    `deny` is written like TASKCARD_DENY, and wins over `allow`.
    `allow` is written like TASKCARD_ALLOW; without it, everyone may use them.
    """
    options = {"command": command, "language": language, "pin": pin, "allow": allow, "deny": deny}
    if isinstance(app, AsyncApp) and isinstance(service, Service):
        return _attached(app.client, app.use, service, options)
    if isinstance(app, App) and isinstance(service, SyncService):
        return _attached_sync(app, service, options)
    raise TypeError("attach needs an AsyncApp with taskcard.connect(), or an App with taskcard.connect_sync()")


@asynccontextmanager
async def _attached(
    client: AsyncWebClient | WebClient, use: Callable[[Handlers], object], service: Service, options: dict[str, Any]
) -> AsyncIterator[Attachment[Event]]:
    if not client.token:
        raise SetupError("attach needs an app for one workspace, made with a bot token, as in App(token=...).")
    api = Api(client)
    me, transport = await api.identify(), SlackTransport(api)
    async with attached(service, transport, PANEL_LIMITS, **options) as intake:
        transport.words = intake.words
        handlers = Handlers(api, me, intake)
        use(handlers)
        try:
            yield Attachment(service, intake, partial(_sender_of, me.team, handlers.people))
        finally:
            handlers.is_on = False


@contextmanager
def _attached_sync(app: App, service: SyncService, options: dict[str, Any]) -> Iterator[SyncAttachment[Event]]:
    bridge = bridge_of(service)

    def use(handlers: Handlers) -> None:
        # Middleware runs in the thread that took the request, so a press gets through while every listener is busy.
        def taskcard(body: Json, next: Callable[[], BoltResponse | None]) -> BoltResponse | None:
            response = bridge.run(partial(handlers.take, body)) if handlers.is_on else None
            return response or next()

        app.use(taskcard)

    with bridge.entered(_attached(app.client, use, bridge.service, options)) as attachment:
        yield SyncAttachment(bridge, attachment)


def _sender_of(team: str, people: People, event: Event) -> Sender:
    """From a listener's `event`, `message` or `command`, or the `body` around one."""
    match event.get("event", event):
        case {"user": str(user), "channel": str(), "ts": str()} as message:
            place, handle = Place.of_event(team, dict(message)), ""
        case {"user_id": str(user), "channel_id": str(channel)} as command:
            place, handle = Place(team, channel), command.get("user_name", "")
        case _:
            raise ValueError("tasks_for takes a person's message, mention or slash command")
    return Sender(user, people.known_name(user) or handle, place.key)
