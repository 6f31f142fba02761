"""A conversation's key, which is also its address: `TEAM/CHANNEL` or `TEAM/CHANNEL/THREAD_TS`."""

import re
from dataclasses import dataclass, replace

from taskcard.platform import ChatGone
from taskcard_slack.client import Json

_KEY = re.compile(r"(\w+)/(\w+)(?:/([0-9]+\.[0-9]+))?")


@dataclass(frozen=True, slots=True)
class Place:
    team: str  # where the app is installed, whichever workspace the sender is from
    channel: str
    thread: str | None = None

    @classmethod
    def of_key(cls, conversation: str) -> "Place":
        match = _KEY.fullmatch(conversation)
        if match is None:
            raise ChatGone("the conversation's key is neither TEAM/CHANNEL nor TEAM/CHANNEL/THREAD_TS")
        return cls(match[1], match[2], match[3])

    @classmethod
    def of_message(cls, team: str, channel: str, ts: str, thread_ts: str | None) -> "Place":
        """Where a message is shown. Once it has replies, a thread's first message names the thread too."""
        return cls(team, channel, None if thread_ts == ts else thread_ts)

    @classmethod
    def of_event(cls, team: str, event: Json) -> "Place":
        """Where a person's message is answered: at the top of a channel, in a thread under it."""
        return cls(team, event["channel"], event.get("thread_ts") or (None if is_direct(event) else event["ts"]))

    @property
    def key(self) -> str:
        return "/".join(filter(None, [self.team, self.channel, self.thread]))

    @property
    def top(self) -> "Place":
        return replace(self, thread=None)


def is_direct(event: Json) -> bool:
    return event.get("channel_type") == "im" or is_direct_channel(event["channel"])


def is_direct_channel(channel: str) -> bool:
    """A group DM's id begins with C or G. A command can come from two people's DM too, but a bot cannot post there."""
    return channel.startswith("D")
