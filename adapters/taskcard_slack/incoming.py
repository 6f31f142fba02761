"""From the text that Slack sends to the text that the person typed."""

import asyncio
import re
from collections.abc import Iterator, Mapping

from taskcard_slack.client import Json
from taskcard_slack.people import People

_NAMES_LOOKED_UP = 10  # in one message; the rest stay ids
_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_SHORTCODE = re.compile(r":([\w+'-]+):(?::skin-tone-[2-6]:)?")
_CODE_POINTS = re.compile(r"[0-9a-f]{2,5}(?:-[0-9a-f]{2,5})*")


def has_mention(text: str) -> bool:
    return re.search(r"<(?:@|!(?:here|channel|everyone|subteam))", text) is not None


async def typed_text(source: Json, bot: str, people: People) -> str:
    """The text of a message or slash command, without the mention of the bot."""
    text = re.sub(rf"<@{re.escape(bot)}(?:\|[^<>]*)?>[:,]?[^\S\n]*", "", source.get("text") or "")
    users = list(dict.fromkeys(_MENTION.findall(text)))[:_NAMES_LOOKED_UP]
    names = dict(zip(users, await asyncio.gather(*map(people.name, users)), strict=True))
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
