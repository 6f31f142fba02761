"""All that the server asks of a chat platform, and how one is joined to the core."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from taskcard.access.allow import AllowList
from taskcard.api import Service, lists_of
from taskcard.delivery.delivery import Delivery
from taskcard.delivery.transport import Transport
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.views.components import PanelLimits

FLUSH_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of `taskcard doctor`. A bad one says how to mend it."""

    ok: bool
    text: str


@dataclass(frozen=True, slots=True)
class HttpAnswer:
    status: int
    body: str = ""
    content_type: str = "text/plain"


@dataclass(frozen=True, slots=True)
class Exclusive:
    """Only the holder of this lease may listen. Logins are at least `login_gap` seconds apart on average."""

    lease: str
    login_gap: float = 0.0


class Connection(Protocol):
    """One platform's client. Making one dials nothing."""

    @property
    def transport(self) -> Transport: ...

    @property
    def panel_limits(self) -> PanelLimits: ...

    @property
    def exclusive(self) -> Exclusive | None: ...

    @property
    def is_listening(self) -> bool: ...

    async def open(self, dispatcher: Dispatcher, delivery: Delivery) -> None:
        """Check the tokens and get ready to send, and to `receive`.

        Raises SetupError for a bad token, and Unavailable if the platform is out of reach; it may then be called again.
        """

    async def listen(self) -> None:
        """Take events until cancelled, reconnecting as needed. It may be called again afterwards.

        Raises SetupError for what no retry can mend, and Unavailable to be called again after a pause.
        """

    async def receive(self, headers: Mapping[str, str], body: bytes) -> HttpAnswer:
        """An event that came over HTTP, with lower-case header names. 404 where the platform is not set up for that."""

    async def close(self) -> None:
        """Safe whether or not `open` succeeded."""

    async def examine(self) -> list[Finding]:
        """Check the set-up without listening, and without changing anything."""


@asynccontextmanager
async def attached(
    service: Service,
    transport: Transport,
    room: PanelLimits,
    *,
    command: str,
    language: str,
    pin: bool,
    allow: str | None,
) -> AsyncIterator[tuple[Dispatcher, Delivery]]:
    """Deliver cards for the length of the block, for someone's own bot."""
    lists, words = lists_of(service), words_for(language)
    delivery = Delivery(lists, transport, words, pin=pin, hosting=False)
    allowed = None if allow is None else AllowList.parse(allow)
    platform = PlatformContext(
        lists, transport.platform, words, room, "/" + command.strip().lstrip("/"), allowed, delivery
    )
    running = asyncio.create_task(delivery.run(), name=f"taskcard-delivery-{transport.platform}")
    try:
        yield Dispatcher(platform), delivery
    finally:
        await delivery.flush(FLUSH_SECONDS)
        running.cancel()
        await asyncio.wait([running])
