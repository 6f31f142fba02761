"""What Slack's payloads mean: who sent one, whom it names, and whether it is a message."""

import asyncio
import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from cachetools import TTLCache

from taskcard.platform import OUTSIDER, Person, PlatformError, Sender
from taskcard_slack.addresses import Place, is_direct_channel
from taskcard_slack.client import Api, Json
from taskcard_slack.markup import unescape

log = logging.getLogger(__name__)

PROFILES_KEPT = 5_000
FRESH_SECONDS = 3_600
RETRY_SECONDS = 60  # also how long someone who is no longer an admin may still count as one
LOOKUP_SECONDS = 1.0
_WRITTEN_BY_PEOPLE = (None, "thread_broadcast", "file_share", "me_message")
_NAMES_LOOKED_UP = 10  # in one message; the rest stay ids
_SLACKBOT = "USLACKBOT"  # its profile does not say that it is a bot
_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")


@dataclass(frozen=True, slots=True)
class Author:
    user: str
    team: str | None  # None where Slack does not say
    handle: str = ""


def author_of(body: Json) -> Author:
    """From the body of an event, a click, a submission or a slash command."""
    if event := body.get("event"):
        # In a channel that is shared with another organisation, the body's own team says nothing of the sender.
        usual = None if body.get("is_ext_shared_channel") else body.get("team_id")
        return Author(event["user"], event.get("user_team") or event.get("team") or usual)
    if "command" in body:
        return Author(body["user_id"], body.get("team_id"), body.get("user_name", ""))
    return Author(body["user"]["id"], body["user"].get("team_id"), body["user"].get("username", ""))


@dataclass(frozen=True, slots=True)
class Profile:
    name: str = ""
    groups: tuple[str, ...] = ()  # in Enterprise Grid, the person's organisation and all their workspaces
    handle: str = ""
    is_person: bool = False
    is_admin: bool = False  # of the app's own workspace


class People:
    def __init__(self, api: Api, home_team: str) -> None:
        self._api = api
        self._home_team = home_team
        self._profiles: TTLCache[str, Profile] = TTLCache(PROFILES_KEPT, FRESH_SECONDS)
        # Those who ask at once share a lookup, and one that failed is not made again for a while.
        self._lookups: TTLCache[str, asyncio.Task[Profile]] = TTLCache(PROFILES_KEPT, RETRY_SECONDS)

    async def sender(self, body: Json, channel: str, conversation: str | None) -> Sender:
        author = author_of(body)
        profile = await self.profile(author.user)
        # A payload names just one of a person's workspaces, and not always the one that they are acting in.
        teams = (author.team, *profile.groups)
        groups = dict.fromkeys(filter(None, (channel, *teams, None if self._home_team in teams else OUTSIDER)))
        name = profile.name or author.handle or author.user
        return Sender(
            author.user,
            name,
            conversation,
            tuple(groups),
            is_direct_channel(channel),
            handle=profile.handle or author.handle,
            moderates=partial(self._moderates, author.user),
        )

    def mentioned_in(self, text: str) -> tuple[Person, ...]:
        """After `names_in`. Someone whose profile Slack did not give could be a bot, and is left out."""
        profiles = {user: self._profiles.get(user, Profile()) for user in _MENTION.findall(text)}
        return tuple(Person(profile.name or user, user) for user, profile in profiles.items() if profile.is_person)

    def known_name(self, user: str) -> str:
        return self._profiles.get(user, Profile()).name

    async def names_in(self, texts: Iterable[str], most: int = _NAMES_LOOKED_UP) -> dict[str, str]:
        """The names of the people mentioned, by id. Of those not yet known, the first `most` are looked up."""
        users = dict.fromkeys(user for text in texts for user in _MENTION.findall(text))
        await asyncio.gather(*map(self.profile, [user for user in users if user not in self._profiles][:most]))
        return {user: self.known_name(user) for user in users}

    async def profile(self, user: str) -> Profile:
        """Empty if Slack does not give it promptly."""
        return self._profiles.get(user) or await self._recent_profile(user)

    async def _moderates(self, user: str, conversation: str) -> bool:
        """Admins cannot manage anyone's direct messages."""
        try:
            place = Place.of_key(conversation)
        except PlatformError:
            return False
        is_managed = place.team == self._home_team and not is_direct_channel(place.channel)
        return is_managed and (await self._recent_profile(user)).is_admin

    async def _recent_profile(self, user: str) -> Profile:
        lookup = self._lookups.get(user)
        if lookup is None:
            lookup = self._lookups[user] = asyncio.create_task(self._look_up(user))
        return await asyncio.shield(lookup)

    async def _look_up(self, user: str) -> Profile:
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                found = (await self._api.call("users.info", user=user)).get("user", {})
        except (PlatformError, TimeoutError) as error:
            log.info("Slack did not give a person's profile: %s", str(error) or "no answer in time")
            return Profile()
        names, grid = found.get("profile", {}), found.get("enterprise_user") or {}
        name = names.get("display_name") or names.get("real_name") or found.get("name", "")
        # Someone from another organisation comes with the roles that they have there.
        roles = [found] if found.get("team_id") == self._home_team else []
        roles += [grid] if self._home_team in grid.get("teams", ()) else []
        profile = self._profiles[user] = Profile(
            name,
            (grid.get("enterprise_id", ""), *grid.get("teams", ())),
            found.get("name", ""),
            is_person=not (found.get("is_bot") or found.get("deleted") or user == _SLACKBOT),
            is_admin=any(role.get("is_admin") or role.get("is_owner") for role in roles),
        )
        return profile


def is_written(event: Json, bot: str) -> bool:
    """Whether it is a new message of a person's."""
    match event:
        case {"type": "app_mention" | "message", "channel": str(), "ts": str(), "user": str(user)} if user != bot:
            return not event.get("bot_id") and event.get("subtype") in _WRITTEN_BY_PEOPLE and "edited" not in event
    return False


def opens_channel(event: Json, bot: str) -> bool:
    """The bot was invited, or the channel unarchived. Either may come as an event of its own, or as a message."""
    change = (event.get("subtype") or event.get("type", "")).removeprefix("channel_").removeprefix("group_")
    has_joined = change in ("join", "member_joined_channel") and event.get("user") == bot
    return (has_joined or change == "unarchive") and isinstance(event.get("channel"), str)


def has_mention(text: str) -> bool:
    return re.search(r"<(?:@|!(?:here|channel|everyone|subteam))", text) is not None


def without_mention(text: str, bot: str) -> str:
    return re.sub(rf"<@{re.escape(bot)}(?:\|[^<>]*)?>[:,]?[^\S\n]*", "", text)


async def command_text(body: Json, bot: str, people: People) -> str:
    text = without_mention(body.get("text") or "", bot)
    return unescape(text, await people.names_in([text])).strip()
