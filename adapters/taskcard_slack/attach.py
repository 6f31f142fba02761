"""taskcard inside someone's own Bolt app."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from slack_bolt.async_app import AsyncApp

from taskcard.api import Service, Tasks
from taskcard.errors import SetupError
from taskcard.platform import attached
from taskcard.tasks.identity import Scope
from taskcard_slack.addresses import PLATFORM, Place
from taskcard_slack.client import Api
from taskcard_slack.handlers import FINISH_SECONDS, Handlers
from taskcard_slack.modals import PANEL_LIMITS
from taskcard_slack.people import People
from taskcard_slack.transport import SlackTransport


class Attachment:
    def __init__(self, service: Service, team: str, people: People) -> None:
        self._service = service
        self._team = team
        self._people = people

    def tasks_for(self, event: Mapping[str, Any]) -> Tasks:
        """The sender's list, from a listener's `event`, `message` or `command`, or the `body` around one."""
        match event.get("event", event):
            case {"user": str(user), "channel": str(), "ts": str()} as message:
                place, handle = Place.of_event(self._team, dict(message)), None
            case {"user_id": str(user), "channel_id": str(channel)} as command:
                place, handle = Place(self._team, channel), command.get("user_name")
            case _:
                raise ValueError("tasks_for takes a person's message, mention or slash command")
        name = self._people.known_name(user) or handle
        return self._service.tasks(Scope(PLATFORM, user, place.key), display_name=name)


@asynccontextmanager
async def attach(
    app: AsyncApp,
    service: Service,
    *,
    command: str = "tasks",
    language: str = "en",
    pin: bool = True,
    allow: str | None = None,
) -> AsyncIterator[Attachment]:
    """Add cards, their buttons, the panel and one slash command to an app, for the length of the block.

    `allow` is written like TASKCARD_ALLOW; without it, everyone may use them.
    """
    if not isinstance(app, AsyncApp):
        raise TypeError("attach needs an AsyncApp, from slack_bolt.async_app")
    if not app.client.token:
        raise SetupError("attach needs an app for one workspace, made with a bot token, as in AsyncApp(token=...).")
    api = Api(app.client)
    me = await api.identify()
    joined = attached(
        service, SlackTransport(api), PANEL_LIMITS, command=command, language=language, pin=pin, allow=allow
    )
    async with joined as (dispatcher, delivery):
        handlers = Handlers(api, me, dispatcher, delivery, guest=True)
        app.use(handlers)
        try:
            yield Attachment(service, me.team, handlers.people)
        finally:
            handlers.is_on = False
            await handlers.finish(FINISH_SECONDS)
