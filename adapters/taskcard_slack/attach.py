"""The card, its buttons and its command in someone's own Bolt app."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from slack_bolt.async_app import AsyncApp

from taskcard.platform import Attachment, Sender, Service, SetupError, attached
from taskcard_slack.addresses import Place
from taskcard_slack.client import Api
from taskcard_slack.handlers import Handlers
from taskcard_slack.incoming import People
from taskcard_slack.modals import PANEL_LIMITS
from taskcard_slack.transport import SlackTransport


@asynccontextmanager
async def attach(
    app: AsyncApp,
    service: Service,
    *,
    command: str = "tasks",
    language: str = "en",
    pin: bool = True,
    allow: str | None = None,
    deny: str | None = None,
) -> AsyncIterator[Attachment[Mapping[str, Any]]]:
    """Add cards, their buttons, the panel and one slash command to an app, for the length of the block.

    `deny` is written like TASKCARD_DENY, and wins over `allow`.
    `allow` is written like TASKCARD_ALLOW; without it, everyone may use them.
    """
    if not isinstance(app, AsyncApp):
        raise TypeError("attach needs an AsyncApp, from slack_bolt.async_app")
    if not app.client.token:
        raise SetupError("attach needs an app for one workspace, made with a bot token, as in AsyncApp(token=...).")
    api = Api(app.client)
    me, transport = await api.identify(), SlackTransport(api)
    joined = attached(
        service, transport, PANEL_LIMITS, command=command, language=language, pin=pin, allow=allow, deny=deny
    )
    async with joined as intake:
        transport.words = intake.words
        handlers = Handlers(api, me, intake)
        app.use(handlers)
        try:
            yield Attachment(service, intake, partial(_sender_of, me.team, handlers.people))
        finally:
            handlers.is_on = False


def _sender_of(team: str, people: People, event: Mapping[str, Any]) -> Sender:
    """From a listener's `event`, `message` or `command`, or the `body` around one."""
    match event.get("event", event):
        case {"user": str(user), "channel": str(), "ts": str()} as message:
            place, handle = Place.of_event(team, dict(message)), ""
        case {"user_id": str(user), "channel_id": str(channel)} as command:
            place, handle = Place(team, channel), command.get("user_name", "")
        case _:
            raise ValueError("tasks_for takes a person's message, mention or slash command")
    return Sender(user, people.known_name(user) or handle, place.key)
