"""A person's Matrix client, on plain HTTP, so that it shares no code with the adapter."""

import asyncio
import secrets
import time
from urllib.parse import quote

import aiohttp

from tests.fakes.matrix.timeline import shown

WAIT_SECONDS = 30
ENCRYPTION = {"algorithm": "m.megolm.v1.aes-sha2"}


class MatrixError(Exception):
    def __init__(self, status, answer):
        super().__init__(f"{status}: {answer}")
        self.status, self.code = status, answer.get("errcode")


def id_of(thing):
    """Accounts and messages may stand wherever their ids do."""
    return thing if isinstance(thing, str) else getattr(thing, "user_id", None) or thing.id


def relation(reply_to=None, thread=None):
    if thread:
        answered = {"m.in_reply_to": {"event_id": id_of(reply_to or thread)}, "is_falling_back": not reply_to}
        return {"m.relates_to": {"rel_type": "m.thread", "event_id": id_of(thread), **answered}}
    return {"m.relates_to": {"m.in_reply_to": {"event_id": id_of(reply_to)}}} if reply_to else {}


class Account:
    """Holds no connection, so it needs no closing. Whatever sends an event returns the event's id."""

    def __init__(self, homeserver, login, name):
        self.homeserver, self.name = homeserver, name
        self.user_id, self.device_id, self.access_token = login["user_id"], login["device_id"], login["access_token"]
        self._timelines = {}
        self._reading = asyncio.Lock()

    async def request(self, method, path, json=None, *, raw=False, headers=None, **options):
        """Call the client API; a path that starts with a slash is taken from the server's root."""
        url = self.homeserver + (path if path.startswith("/") else f"/_matrix/client/v3/{path}")
        headers = {"Authorization": f"Bearer {self.access_token}", **(headers or {})}
        async with aiohttp.request(method, url, json=json, headers=headers, **options) as response:
            if response.status != 200:
                raise MatrixError(response.status, await response.json())
            return await (response.read() if raw else response.json())

    async def set_name(self, name):
        self.name = name
        await self.request("PUT", f"profile/{self.user_id}/displayname", {"displayname": name})

    # Rooms

    async def create_room(self, name=None, *, invite=(), moderators=(), direct=False, encrypted=False, **options):
        """Moderators get power level 50. `options` go to createRoom as they are, such as `room_version="10"`."""
        body = {"preset": "private_chat", "invite": [id_of(user) for user in invite], "is_direct": direct}
        if name:
            body["name"] = name
        if direct:
            body["preset"] = "trusted_private_chat"
        if encrypted:
            body["initial_state"] = [{"type": "m.room.encryption", "state_key": "", "content": ENCRYPTION}]
        room = (await self.request("POST", "createRoom", body | options))["room_id"]
        if moderators:
            await self.set_power(room, *moderators, level=50)
        return room

    async def invite(self, room, user):
        await self.request("POST", f"rooms/{room}/invite", {"user_id": id_of(user)})

    async def kick(self, room, user):
        await self.request("POST", f"rooms/{room}/kick", {"user_id": id_of(user)})

    async def join(self, room):
        await self.request("POST", f"rooms/{room}/join", {})

    async def leave(self, room):
        await self.request("POST", f"rooms/{room}/leave", {})

    async def rooms(self):
        return (await self.request("GET", "joined_rooms"))["joined_rooms"]

    async def invitations(self):
        """The rooms to which this person is invited."""
        # A new filter each time, since Synapse answers a repeated first sync from a cache.
        nothing = f'{{"room": {{"timeline": {{"types": ["{secrets.token_hex(4)}"]}}}}}}'
        answer = await self.request("GET", "sync", params={"filter": nothing})
        return list(answer.get("rooms", {}).get("invite", {}))

    async def members(self, room):
        """The ids of those who have joined."""
        return set((await self.request("GET", f"rooms/{room}/joined_members"))["joined"])

    async def state(self, room, type, key=""):
        """The content of a state event, or {} if the room has none."""
        try:
            return await self.request("GET", f"rooms/{room}/state/{type}/{key}")
        except MatrixError as error:
            if error.status != 404:
                raise
            return {}

    async def set_state(self, room, type, content, key=""):
        return (await self.request("PUT", f"rooms/{room}/state/{type}/{key}", content))["event_id"]

    async def set_power(self, room, *users, level):
        levels = await self.state(room, "m.room.power_levels")
        levels["users"] = levels.get("users", {}) | {id_of(user): level for user in users}
        return await self.set_state(room, "m.room.power_levels", levels)

    async def pins(self, room):
        return (await self.state(room, "m.room.pinned_events")).get("pinned", [])

    async def set_pins(self, room, messages):
        return await self.set_state(room, "m.room.pinned_events", {"pinned": [id_of(each) for each in messages]})

    async def pin(self, room, message):
        return await self.set_pins(room, [*await self.pins(room), message])

    # Sending

    async def send(self, room, content, type="m.room.message"):
        return (await self.request("PUT", f"rooms/{room}/send/{type}/{secrets.token_hex(8)}", content))["event_id"]

    async def say(self, room, text, *, reply_to=None, thread=None, mentions=(), html=None):
        content = {"msgtype": "m.text", "body": text, "m.mentions": {"user_ids": [id_of(user) for user in mentions]}}
        if html:
            content |= {"format": "org.matrix.custom.html", "formatted_body": html}
        return await self.send(room, content | relation(reply_to, thread))

    async def edit(self, room, message, text):
        new = {"msgtype": "m.text", "body": text}
        replaces = {"rel_type": "m.replace", "event_id": id_of(message)}
        return await self.send(room, new | {"body": f"* {text}", "m.new_content": new, "m.relates_to": replaces})

    async def react(self, room, message, key):
        annotation = {"rel_type": "m.annotation", "event_id": id_of(message), "key": key}
        return await self.send(room, {"m.relates_to": annotation}, "m.reaction")

    async def redact(self, room, event):
        path = f"rooms/{room}/redact/{quote(id_of(event))}/{secrets.token_hex(8)}"
        return (await self.request("PUT", path, {}))["event_id"]

    # Files

    async def upload(self, data, media_type="application/octet-stream"):
        """Return the file's mxc:// address."""
        answer = await self.request("POST", "/_matrix/media/v3/upload", data=data, headers={"Content-Type": media_type})
        return answer["content_uri"]

    async def send_file(
        self, room, name, data, media_type="text/plain", *, caption=None, reply_to=None, thread=None, mentions=()
    ):
        content = {
            "msgtype": "m.image" if media_type.startswith("image/") else "m.file",
            "body": caption or name,
            "filename": name,
            "info": {"mimetype": media_type, "size": len(data)},
            "m.mentions": {"user_ids": [id_of(user) for user in mentions]},
        }
        content |= await self._attachment(room, data, media_type)
        return await self.send(room, content | relation(reply_to, thread))

    async def download(self, message):
        """The bytes of a message's file."""
        return await self._fetch(message.content["url"])

    async def _attachment(self, room, data, media_type):
        return {"url": await self.upload(data, media_type)}

    async def _fetch(self, address):
        path = f"/_matrix/client/v1/media/download/{address.removeprefix('mxc://')}"
        return await self.request("GET", path, raw=True)

    # Reading

    async def events(self, room):
        """Every event that this person may see, oldest first, as the server gave it when it was first read."""
        async with self._reading:
            events, position = self._timelines.get(room, ([], {}))
            while True:
                page = await self.request("GET", f"rooms/{room}/messages", params={"dir": "f", "limit": 500} | position)
                events = events + page["chunk"]
                if "end" in page:
                    position = {"from": page["end"]}
                if "end" not in page or len(page["chunk"]) < 500:
                    break
            self._timelines[room] = events, position
            return events

    async def read(self, room, sender=None):
        """The room's messages as a client shows them, oldest first, with those in threads."""
        messages = shown(await self.events(room))
        return [message for message in messages if sender is None or message.sender == id_of(sender)]

    async def wait_for(self, room, wanted, sender=None, timeout=WAIT_SECONDS):
        """Return the newest message whose body holds the text `wanted`, or for which the function `wanted` is true."""
        matches = wanted if callable(wanted) else lambda message: wanted in message.body
        deadline = time.monotonic() + timeout
        while True:
            messages = await self.read(room, sender)
            if found := [message for message in messages if matches(message)]:
                return found[-1]
            assert time.monotonic() < deadline, f"No {wanted!r} among {[message.body for message in messages]}"
            await asyncio.sleep(0.1)

    async def wait_for_member(self, room, user, timeout=WAIT_SECONDS):
        deadline = time.monotonic() + timeout
        while id_of(user) not in await self.members(room):
            assert time.monotonic() < deadline, f"{id_of(user)} did not join"
            await asyncio.sleep(0.05)
