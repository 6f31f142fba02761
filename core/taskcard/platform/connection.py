"""All that the server asks of a chat platform."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    from taskcard.delivery.transport import Transport
    from taskcard.platform.doctor import Finding
    from taskcard.platform.intake import Intake
    from taskcard.views.components import PanelLimits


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
    covers_sending: bool = False  # as where one process has the keys that messages are encrypted with


class Connection(Protocol):
    """One platform's client. Making one dials nothing."""

    @property
    def transport(self) -> "Transport": ...

    @property
    def panel_limits(self) -> "PanelLimits": ...

    @property
    def exclusive(self) -> Exclusive | None: ...

    @property
    def is_listening(self) -> bool: ...

    async def open(self, intake: "Intake") -> None:
        """Check the tokens and get ready to send, and to receive over HTTP.

        Raises SetupError for a bad token, and Unavailable if the platform is out of reach; it may then be called again.
        """

    async def listen(self) -> None:
        """Take events until cancelled, reconnecting as needed. It may be called again afterwards.

        Raises SetupError for what no retry can mend, and Unavailable to be called again after a pause.
        """

    async def close(self) -> None:
        """Safe whether or not `open` succeeded."""

    async def examine(self) -> list["Finding"]:
        """Check the set-up without listening, and without changing anything. It may raise as `open` does."""


@runtime_checkable
class PasswordLogin(Protocol):
    """The connection of a platform where a bot is an ordinary account."""

    async def token_for(self, user: str, password: str) -> str:
        """Log in anew. Raises NotAllowed for a wrong name or password."""


@runtime_checkable
class Webhook(Protocol):
    """The connection of a platform whose spec has a `webhook_path`."""

    async def receive(self, headers: Mapping[str, str], body: bytes) -> HttpAnswer:
        """An event that came over HTTP, with lower-case header names. 404 where the platform is not set up for that."""
