"""The gateway socket: sessions that outlive their connections, and events routed by shard and intent."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from aiohttp import WSMsgType, web

from .model import snowflake

GUILDS, GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1 << 0, 1 << 9, 1 << 12, 1 << 15
PRIVILEGED = 1 << 1 | 1 << 8 | MESSAGE_CONTENT
DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 7, 9, 10, 11


class Identify(NamedTuple):
    time: float
    shard: tuple
    intents: int
    refused: int | None  # The close code.


class Connection:
    """One socket, with a queue that keeps its frames in order."""

    def __init__(self, socket, transport):
        self.socket, self.transport, self.outbox = socket, transport, asyncio.Queue()

    def send(self, op, data=None, sequence=None, event=None):
        self.outbox.put_nowait(json.dumps({"op": op, "d": data, "s": sequence, "t": event}))

    def close(self, code):
        self.outbox.put_nowait(code)

    async def pump(self):
        with suppress(ConnectionError):
            while isinstance(frame := await self.outbox.get(), str):
                await self.socket.send_str(frame)
            await self.socket.close(code=frame)


@dataclass(eq=False)
class Session:
    shard: tuple
    intents: int
    connection: Connection | None = field(repr=False)
    id: str = field(default_factory=lambda: f"{snowflake():x}")
    events: list = field(default_factory=list, repr=False)

    def covers(self, guild):
        return self.shard[0] == ((guild.id >> 22) % self.shard[1] if guild else 0)

    def dispatch(self, event, data):
        self.events.append((event, data))
        if self.connection:
            self.connection.send(DISPATCH, data, len(self.events), event)


class Gateway:
    def __init__(self, fake, shards, message_content):
        self._fake = fake
        self._connections = set()
        self._sessions = {}
        self.shards = shards  # The number that gateway/bot recommends.
        self.message_content = message_content  # Whether that privileged intent is switched on for the app.
        self.logins_left = 1000
        self.logins_reset_after = 86_400.0
        self.refuse_with = None  # A close code for every identify, until set to None again.
        self.heartbeat_interval = 41.25
        self.identifies = []
        self.resumes = self.sockets_opened = 0

    @property
    def connected(self):
        """The sessions that have a socket now."""
        return [session for session in self._sessions.values() if session.connection]

    def drop(self, code=None, *, shard=None, resumable=True):
        """Close sockets with a code, or cut them without one. Events wait for a resume, if one is allowed."""
        for session in self.connected:
            if shard in (None, session.shard[0]):
                connection, session.connection = session.connection, None
                if code is None:
                    connection.transport.abort()
                else:
                    connection.close(code)
                if not resumable:
                    del self._sessions[session.id]

    def ask_to_reconnect(self):
        for session in self.connected:
            session.connection.send(RECONNECT)

    def cut_all(self):
        for connection in self._connections:
            connection.transport.abort()

    def dispatch(self, event, data, guild, intent=0, without_content=None):
        """Send an event to each session of the guild's shard; with no session there, it is lost."""
        for session in self._sessions.values():
            if session.covers(guild) and session.intents & intent == intent:
                hidden = without_content and not session.intents & MESSAGE_CONTENT
                session.dispatch(event, without_content if hidden else data)

    async def serve(self, request):
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        connection = Connection(socket, request.transport)
        self._connections.add(connection)
        self.sockets_opened += 1
        pump = asyncio.create_task(connection.pump())
        connection.send(HELLO, {"heartbeat_interval": int(self.heartbeat_interval * 1000)})
        try:
            while (frame := await socket.receive()).type is WSMsgType.TEXT:
                self._receive(connection, frame.json())
            if session := self._session_on(connection):
                session.connection = None
                if frame.type is WSMsgType.CLOSE and frame.data in (1000, 1001):
                    del self._sessions[session.id]
        finally:
            self._connections.discard(connection)
            connection.close(1000)
            await pump
        return socket

    def _session_on(self, connection):
        return next((session for session in self.connected if session.connection is connection), None)

    def _receive(self, connection, frame):
        op, known = frame["op"], self._session_on(connection)
        if op == HEARTBEAT:
            connection.send(HEARTBEAT_ACK)
        elif op in (IDENTIFY, RESUME) and known:
            connection.close(4005)
        elif op == IDENTIFY:
            self._identify(connection, frame["d"])
        elif op == RESUME:
            self._resume(connection, frame["d"])
        elif not known:
            connection.close(4003)

    def _refusal(self, token, shard, intents):
        if token != self._fake.token:
            return 4004
        if self.logins_left <= 0:
            self._fake.violations.append("identified with no logins left, for which Discord resets the token")
            return 4004
        if not 0 <= shard[0] < shard[1]:
            return 4010
        if intents is None:
            return 4013
        if intents & PRIVILEGED & ~(MESSAGE_CONTENT if self.message_content else 0):
            return 4014
        return self.refuse_with

    def _identify(self, connection, data):
        fake, shard, intents = self._fake, tuple(data.get("shard", (0, 1))), data.get("intents")
        refused = self._refusal(data.get("token"), shard, intents)
        self.identifies.append(Identify(time.monotonic(), shard, intents, refused))
        if refused:
            connection.close(refused)
            return
        self.logins_left -= 1
        session = Session(shard, intents, connection)
        self._sessions[session.id] = session
        guilds = [guild for guild in fake.guilds if session.covers(guild)]
        ready = {
            "v": 10,
            "user": fake.bot.json(),
            "guilds": [{"id": str(guild.id), "unavailable": True} for guild in guilds],
            "session_id": session.id,
            "resume_gateway_url": fake.gateway_url,
            "shard": shard,
            "application": {"id": str(fake.bot.id), "flags": 0},
        }
        session.dispatch("READY", ready)
        if intents & GUILDS:
            for guild in guilds:
                session.dispatch("GUILD_CREATE", guild.json(fake.bot, fake.channels.values()))

    def _resume(self, connection, data):
        session = self._sessions.get(data.get("session_id"))
        if data.get("token") != self._fake.token:
            connection.close(4004)
        elif session is None:
            connection.send(INVALID_SESSION, False)
        else:
            self.resumes += 1
            session.connection = connection
            seen = data["seq"] or 0
            for sequence, (event, payload) in enumerate(session.events[seen:], seen + 1):
                connection.send(DISPATCH, payload, sequence, event)
            session.dispatch("RESUMED", {})
