"""Who someone is: their name, and what admits them."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from taskcard.access.allow import OUTSIDER
from taskcard.delivery.errors import PlatformError
from taskcard.interactions.context import Sender
from taskcard_slack.client import Api, Json

log = logging.getLogger(__name__)

NAMES_REMEMBERED = 5_000
FRESH_SECONDS = 3_600.0
RETRY_SECONDS = 60.0
LOOKUP_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class SlackUser:
    user: str
    team: str | None  # None where Slack does not say
    handle: str = ""

    @classmethod
    def of(cls, body: Json) -> "SlackUser":
        """From the body of an event, a click, a submission or a slash command."""
        if event := body.get("event"):
            # In a channel that is shared with another organisation, the body's own team says nothing of the sender.
            usual = None if body.get("is_ext_shared_channel") else body.get("team_id")
            return cls(event["user"], event.get("user_team") or event.get("team") or usual)
        if "command" in body:
            return cls(body["user_id"], body.get("team_id"), body.get("user_name", ""))
        return cls(body["user"]["id"], body["user"].get("team_id"), body["user"].get("username", ""))


@dataclass(slots=True)
class _Entry:
    name: str = ""
    stale_at: float = 0.0
    lookup: asyncio.Task[None] | None = None


class People:
    def __init__(self, api: Api, home_team: str, now: Callable[[], float] = time.monotonic) -> None:
        self._api = api
        self._home_team = home_team
        self._now = now
        self._entries: OrderedDict[str, _Entry] = OrderedDict()

    async def sender(self, sender: SlackUser, channel: str, conversation: str | None) -> Sender:
        name = await self.name(sender.user) or sender.handle or sender.user
        groups = (channel, sender.team, None if sender.team == self._home_team else OUTSIDER)
        return Sender(sender.user, name, conversation, tuple(filter(None, groups)))

    def known_name(self, user: str) -> str:
        return self._entries[user].name if user in self._entries else ""

    async def name(self, user: str) -> str:
        """The display name, or "" if Slack does not give it promptly."""
        entry = self._entries.setdefault(user, _Entry())
        self._entries.move_to_end(user)
        if len(self._entries) > NAMES_REMEMBERED:
            self._entries.popitem(last=False)
        if entry.lookup is None and entry.stale_at <= self._now():
            entry.lookup = asyncio.create_task(self._look_up(user, entry))
        if entry.lookup:
            # All wait for the one lookup, which also keeps a person's messages in their order.
            await asyncio.wait([entry.lookup])
        return entry.name

    async def _look_up(self, user: str, entry: _Entry) -> None:
        entry.stale_at = self._now() + RETRY_SECONDS
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                found = (await self._api.call("users.info", user=user)).get("user", {})
            profile = found.get("profile", {})
            entry.name = profile.get("display_name") or profile.get("real_name") or found.get("name", "")
            entry.stale_at = self._now() + FRESH_SECONDS
        except (PlatformError, TimeoutError) as error:
            log.info("Slack did not give a person's name: %s", str(error) or "no answer in time")
        finally:
            entry.lookup = None
