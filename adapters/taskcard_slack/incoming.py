"""What Slack's payloads mean: who sent one, whether it is a message, and the text that the person typed."""

import asyncio
import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cachetools import TTLCache

from taskcard.platform import OUTSIDER, PlatformError, Sender
from taskcard_slack.addresses import is_direct_channel
from taskcard_slack.client import Api, Json

log = logging.getLogger(__name__)

PROFILES_KEPT = 5_000
FRESH_SECONDS = 3_600
RETRY_SECONDS = 60
LOOKUP_SECONDS = 1.0
_WRITTEN_BY_PEOPLE = (None, "thread_broadcast", "file_share")
_NAMES_LOOKED_UP = 10  # in one message; the rest stay ids
_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_SHORTCODE = re.compile(r":([\w+'-]+):(?::skin-tone-[2-6]:)?")
_CODE_POINTS = re.compile(r"[0-9a-f]{2,5}(?:-[0-9a-f]{2,5})*")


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


class People:
    def __init__(self, api: Api, home_team: str) -> None:
        self._api = api
        self._home_team = home_team
        self._profiles: TTLCache[str, Profile] = TTLCache(PROFILES_KEPT, FRESH_SECONDS)
        # Those who ask at once share a lookup, and one that failed is not made again for a while.
        self._lookups: TTLCache[str, asyncio.Task[None]] = TTLCache(PROFILES_KEPT, RETRY_SECONDS)

    async def sender(self, body: Json, channel: str, conversation: str | None) -> Sender:
        author = author_of(body)
        profile = await self.profile(author.user)
        # A payload names just one of a person's workspaces, and not always the one that they are acting in.
        teams = (author.team, *profile.groups)
        groups = dict.fromkeys(filter(None, (channel, *teams, None if self._home_team in teams else OUTSIDER)))
        name = profile.name or author.handle or author.user
        return Sender(author.user, name, conversation, tuple(groups), is_direct_channel(channel))

    def known_name(self, user: str) -> str:
        return self._profiles.get(user, Profile()).name

    async def profile(self, user: str) -> Profile:
        """Empty if Slack does not give it promptly."""
        if user not in self._profiles:
            lookup = self._lookups.get(user)
            if lookup is None:
                lookup = self._lookups[user] = asyncio.create_task(self._look_up(user))
            await asyncio.wait([lookup])
        return self._profiles.get(user, Profile())

    async def _look_up(self, user: str) -> None:
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                found = (await self._api.call("users.info", user=user)).get("user", {})
        except (PlatformError, TimeoutError) as error:
            log.info("Slack did not give a person's profile: %s", str(error) or "no answer in time")
            return
        names, grid = found.get("profile", {}), found.get("enterprise_user") or {}
        name = names.get("display_name") or names.get("real_name") or found.get("name", "")
        self._profiles[user] = Profile(name, (grid.get("enterprise_id", ""), *grid.get("teams", ())))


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


async def typed_text(source: Json, bot: str, people: People) -> str:
    """The text of a message or slash command, without the mention of the bot."""
    text = re.sub(rf"<@{re.escape(bot)}(?:\|[^<>]*)?>[:,]?[^\S\n]*", "", source.get("text") or "")
    users = list(dict.fromkeys(_MENTION.findall(text)))[:_NAMES_LOOKED_UP]
    profiles = await asyncio.gather(*map(people.profile, users))
    names = {user: profile.name for user, profile in zip(users, profiles, strict=True)}
    emoji = dict(_emoji_in(source.get("blocks") or []))
    return unescape(_SHORTCODE.sub(lambda match: emoji.get(match[1], match[0]), text), names).strip()


def unescape(text: str, names: Mapping[str, str]) -> str:
    def undone(match: re.Match[str]) -> str:
        target, label = match[1], match[2] or ""
        if target.startswith("@"):
            return "@" + (names.get(target[1:]) or label or target[1:])
        if target.startswith("#"):
            return "#" + (label or target[1:])
        if target.startswith("!"):  # @here, a user group or a date
            return label if label and "^" in target else "@" + target[1:].rpartition("^")[2]
        # Slack makes links of what only looks like one, such as "setup.py", and keeps what was typed as the label.
        if not label or label in (target, target.partition(":")[2].removeprefix("//")):
            return label or target
        return f"{label} ({target})"

    return _MARKUP.sub(undone, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _emoji_in(nodes: list[Json]) -> Iterator[tuple[str, str]]:
    """Slack's text has an emoji's name alone. The character is in the message's blocks."""
    for node in nodes:
        if node.get("type") == "emoji" and _CODE_POINTS.fullmatch(node.get("unicode", "")):
            yield node["name"], "".join(chr(int(point, 16)) for point in node["unicode"].split("-"))
        yield from _emoji_in(node.get("elements", []))
