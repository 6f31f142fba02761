"""What a platform's refusal means, named for what delivery must do next. Adapters raise these and no others.

An error's text is logged, so it holds the platform's code and never a payload or a token.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from taskcard.errors import TaskcardError


class PlatformError(TaskcardError):
    pass


class Unavailable(PlatformError):
    """A timeout, a lost connection or a 5xx. The call may have taken effect. Back off and try again."""


class RetryAfter(PlatformError):
    """A 429. It pauses the budget with this key; by default, the first of the call's budgets."""

    def __init__(self, seconds: float, budget: str | None = None) -> None:
        super().__init__(f"retry after {seconds:g} s")
        self.seconds = seconds
        self.budget = budget


class MessageGone(PlatformError):
    """Someone deleted the message."""


class Uneditable(PlatformError):
    """The message is there, but can never again be edited, or (from `delete`) deleted."""


class NotAllowed(PlatformError):
    """The bot lacks the right to this one kind of call here, such as pinning, or there is no room for a pin."""


class ChatGone(PlatformError):
    """Kicked, blocked, muted, archived, locked or closed. Stop until the conversation is heard from again."""


class ChatMoved(PlatformError):
    """The conversation has a new key, and its messages did not come along."""

    def __init__(self, conversation: str) -> None:
        super().__init__("the conversation moved")
        self.conversation = conversation


class Rejected(PlatformError):
    """The platform will not take this content. Sending the same again is useless."""


@contextmanager
def sending_a_file() -> Iterator[None]:
    """A bot that may send no files is refused like one that is shut out, though its plain messages would arrive."""
    try:
        yield
    except ChatGone as error:
        raise NotAllowed(str(error)) from None
