"""A browser whose reply was lost sends its request again, with the same key, and the effect is not repeated."""

from typing import Annotated

from fastapi import Depends, Header

from taskcard.service.accounts import PLATFORM
from taskcard.service.events import Event
from taskcard.service.tokens import digest_of
from taskcard_web.auth import Member, TheMember
from taskcard_web.state import AppState, TheState

KEY = "^[0-9A-Za-z-]{1,64}$"


def event_of(state: AppState, member: Member, key: str | None) -> Event:
    # Each account has its own keys. The hash keeps its name out of a row that may outlive the account.
    event_id = key and digest_of(f"{key} {member.account.user}")
    return Event(state.lists, PLATFORM, member.account.user, event_id)


async def event_id(
    state: TheState, member: TheMember, idempotency_key: Annotated[str | None, Header(pattern=KEY)] = None
) -> str | None:
    """Raises RepeatedEvent. Between two attempts that overlap, the effect's transaction decides."""
    event = event_of(state, member, idempotency_key)
    await event.refuse_repeat()
    return event.id


TheEventId = Annotated[str | None, Depends(event_id)]
