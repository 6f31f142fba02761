"""What a room is like: who can read it, who moderates it, and what is pinned there."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import partial

import nio

from taskcard.platform import OUTSIDER, Location, Lookups, Membership, MessageGone, PlatformError, Sender, Unavailable
from taskcard_matrix import render
from taskcard_matrix.client import Client
from taskcard_matrix.events import Json

_PINS = ("state", "m.room.pinned_events")
_CREATOR_LEVEL = 2**53


def is_direct(room: nio.MatrixRoom) -> bool:
    """A room with a name is meant for more people, who would read its history once they have joined."""
    is_closed = room.join_rule == "invite" and room.history_visibility != "world_readable"
    return len(room.users) == 2 and is_closed and not room.named_room_name()


class Rooms:
    def __init__(self, client: Client) -> None:
        self.client = client
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by room for pins, and by user

    def sender(self, room: nio.MatrixRoom, user: str, thread: str = "") -> Sender:
        server = user.partition(":")[2]
        # Federation lets in the whole world, so no wildcard admits another server's users.
        groups = (room.room_id, server, *(() if server == self.client.me.partition(":")[2] else (OUTSIDER,)))
        conversation, moderates = f"{room.room_id}/{thread}".rstrip("/"), partial(self._moderates, user)
        name, direct = room.user_name(user) or user, is_direct(room)
        return Sender(user, name, conversation, groups, direct, user.removeprefix("@"), moderates=moderates)

    async def locate(self, conversation: str, message_id: str | None) -> Location:
        room_id, _, thread = conversation.partition("/")
        room, server = self.client.sdk.rooms.get(room_id), self.client.me.partition(":")[2]
        path = "/".join(filter(None, [room_id, message_id or thread]))
        return Location(room.display_name if room else room_id, f"{render.LINK}{path}?via={server}")

    async def membership(self, user: str, conversation: str, lookups: Lookups) -> Membership:
        path = ("v3", "rooms", conversation.partition("/")[0], "state", "m.room.member", user)
        return Membership((await lookups.get(self.client.request, "GET", *path))["membership"] in ("join", "invite"))

    async def direct_chat(self, user: str) -> str | None:
        await self.client.synced.wait()
        found = [room for room in self.client.sdk.rooms.values() if user in room.users and is_direct(room)]
        best = min(found, key=lambda room: (user in room.invited_users, not room.encrypted), default=None)
        return best.room_id if best else None

    async def open_direct_chat(self, user: str) -> str:
        state = [{"type": "m.room.history_visibility", "content": {"history_visibility": "invited"}}]
        if self.client.sdk.olm:
            state.append({"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}})
        room = {"preset": "trusted_private_chat", "is_direct": True, "invite": [user], "initial_state": state}
        async with self._locks[user]:
            if not await self.direct_chat(user):
                await self.client.request("POST", "v3", "createRoom", body=room)
            for _ in range(300):  # nio can encrypt for it only once a sync has brought it
                if room_id := await self.direct_chat(user):
                    return room_id
                await asyncio.sleep(0.1)
        raise Unavailable("the new room did not arrive")

    async def set_pinned(self, room_id: str, event_id: str, pinned: bool) -> None:
        """All of a room's pins are one list, so it is read just before it is written."""
        async with self._locks[room_id]:
            pins: list[str] = []
            with suppress(MessageGone):
                pins = (await self.client.request("GET", "v3", "rooms", room_id, *_PINS)).get("pinned") or []
            if (event_id in pins) != pinned:
                pins = [*pins, event_id] if pinned else [each for each in pins if each != event_id]
                await self.client.request("PUT", "v3", "rooms", room_id, *_PINS, body={"pinned": pins})

    async def power(self, room_id: str, user: str) -> tuple[int, Json]:
        """Their level, and the room's rules. nio's copy misses demotions, and the creators of a version 12 room."""
        get = partial(self.client.request, "GET", "v3", "rooms", room_id, "state")
        rules, create = await asyncio.gather(get("m.room.power_levels"), get("m.room.create", format="event"))
        content = create.get("content", {})
        version = str(content.get("room_version", "1"))
        creators = [create.get("sender"), *content.get("additional_creators", [])]
        if version.isdecimal() and int(version) >= 12 and user in creators:
            return _CREATOR_LEVEL, rules
        return int(rules.get("users", {}).get(user, rules.get("users_default", 0))), rules

    async def _moderates(self, user: str, conversation: str) -> bool:
        with suppress(PlatformError):
            room = await self.client.room(conversation.partition("/")[0])
            level, rules = await self.power(room.room_id, user)
            return user in room.users and level >= int(rules.get("redact", 50))
        return False
