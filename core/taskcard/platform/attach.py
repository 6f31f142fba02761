"""The core's half of each platform's `attach()`, which adds the card to someone's own bot."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Generic, TypeVar

from taskcard.access.allow import AllowList
from taskcard.api import Service, Tasks, lists_of
from taskcard.delivery.delivery import Delivery
from taskcard.delivery.transport import Transport
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.platform.intake import Intake
from taskcard.sync import Bridge, SyncTasks
from taskcard.tasks.identity import Scope
from taskcard.views.components import PanelLimits

E = TypeVar("E")

FLUSH_SECONDS = 10.0


class Attachment(Generic[E]):
    """What `attach()` yields. `sender_of` reads one of the SDK's events, and raises ValueError if no person sent it."""

    def __init__(self, service: Service, intake: Intake, sender_of: Callable[[E], Sender]) -> None:
        self._service = service
        self._intake = intake
        self._sender_of = sender_of

    def tasks_for(self, event: E) -> Tasks:
        """The list of whoever sent this, in the conversation where they sent it."""
        sender = self._sender_of(event)
        scope = Scope(self._intake.platform, sender.user, sender.conversation or "")
        self._intake.heard_from(scope.conversation)
        return self._service.tasks(scope, display_name=sender.name)


class SyncAttachment(Generic[E]):
    """An `Attachment` for any thread."""

    def __init__(self, bridge: Bridge, attachment: Attachment[E]) -> None:
        self._bridge, self._attachment = bridge, attachment

    def tasks_for(self, event: E) -> SyncTasks:
        async def on_the_loop() -> Tasks:
            return self._attachment.tasks_for(event)

        return SyncTasks(self._bridge, self._bridge.run(on_the_loop))


@asynccontextmanager
async def attached(
    service: Service,
    transport: Transport,
    panel_limits: PanelLimits,
    *,
    command: str,
    language: str,
    pin: bool,
    allow: str | None,
    deny: str | None = None,
    prefix: str = "/",
) -> AsyncIterator[Intake]:
    """Deliver cards for the length of the block. At its end, events and stoppable turns end, and cards catch up."""
    lists, words = lists_of(service), words_for(language)
    delivery = Delivery(lists, transport, words, pin=pin, hosting=False)
    allowed = AllowList(is_open=True) if allow is None else AllowList.parse(allow)
    allowed = allowed.without(AllowList.parse(deny or "", "deny list"))
    typed = prefix + command.strip().lstrip(prefix)
    platform = PlatformContext(lists, transport.platform, words, panel_limits, typed, allowed, delivery)
    intake = Intake(Dispatcher(platform), delivery, transport, guest=True)
    running = asyncio.create_task(delivery.run(), name=f"taskcard-delivery-{transport.platform}")
    checking = asyncio.create_task(intake.memberships.run(), name=f"taskcard-members-{transport.platform}")
    try:
        yield intake
    finally:
        checking.cancel()
        try:
            await intake.drain()
            await lists.end_work(transport.platform)
            await delivery.flush(FLUSH_SECONDS)
        finally:
            running.cancel()
            await asyncio.wait([running, checking])
