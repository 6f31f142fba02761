"""The server, and the world that it holds."""

import asyncio
import json
import math
import time
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import yarl
from aiohttp import web
from discord.gateway import DiscordWebSocket
from discord.http import Route

from .checks import spec_problems
from .faults import Faults
from .files import Files
from .gateway import DIRECT_MESSAGES, GUILD_MESSAGES, GUILDS, Gateway
from .model import GUILD_TEXT, THREAD, ApiError, Channel, Guild, Role, refuse_invalid, snowflake, snowflake_at
from .people import User
from .rest import INTERACTION_ROUTES, ROUTES, Rest, check_route_name


@dataclass
class Call:
    time: float  # On the monotonic clock.
    route: str
    method: str
    path: str
    channel_id: int | None
    json: Any = None
    status: int | None = None
    code: int | None = None
    lost: bool = False


class FakeDiscord:
    """One bot, in one guild with one channel until a test adds more."""

    def __init__(self, *, shards=1, message_content=False, interaction_deadline=math.inf):
        # Discord allows 3 s for a first answer, which a loaded machine cannot promise.
        self.interaction_deadline = interaction_deadline
        self.clock = None  # Gives the seconds that a new message's id is to tell, where they matter.
        self.interactions_url = None  # The developer portal's Interactions Endpoint URL.
        self.gateway, self.faults, self._rest = Gateway(self, shards, message_content), Faults(), Rest(self)
        self.files = Files(self)
        self.calls, self.violations, self.users, self.guilds = [], [], [], []
        self.channels, self.commands, self.interactions, self._events = {}, {}, {}, {}
        self.bot, self.owner = self.add_user("taskbot", bot=True), self.add_user("owner")
        self.token = b64encode(str(self.bot.id).encode()).decode().rstrip("=") + ".faketk.only-good-on-loopback"
        self.guild = self.add_guild("home")
        self.channel = self.add_channel("general")

    async def __aenter__(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_get("/gateway", self.gateway.serve)
        app.router.add_get("/gateway/", self.gateway.serve)
        app.router.add_get("/attachments/{key}/{name}", self.files.serve)
        for name, route in ROUTES.items():
            method, path = route.split()
            app.router.add_route(method, "/api/v10" + path, partial(self._serve, name))
        app.router.add_route("*", "/{rest:.*}", partial(self._serve, "unknown"))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url, self.gateway_url = f"http://{address}/api/v10", f"ws://{address}/gateway"
        return self

    async def __aexit__(self, *_):
        self.faults.clear()
        self.gateway.cut_all()
        await self._runner.cleanup()

    @property
    def env(self):
        """The settings that point a `taskcard` process here."""
        return {
            "DISCORD_BOT_TOKEN": self.token,
            "TASKCARD_DISCORD_API_URL": self.api_url,
            "TASKCARD_DISCORD_GATEWAY_URL": self.gateway_url,
        }

    @contextmanager
    def redirect_discord_py(self):
        """Point this process's discord.py here. Close its clients before leaving, or they would dial Discord."""
        before = Route.BASE, DiscordWebSocket.DEFAULT_GATEWAY
        Route.BASE, DiscordWebSocket.DEFAULT_GATEWAY = self.api_url, yarl.URL(self.gateway_url)
        try:
            yield
        finally:
            Route.BASE, DiscordWebSocket.DEFAULT_GATEWAY = before

    async def until(self, predicate, timeout=60, what="the condition"):
        """Wait for the predicate to give something true, and return that."""
        deadline = time.monotonic() + timeout
        while not (result := predicate()):
            if time.monotonic() > deadline:
                calls = [(call.route, call.status, call.code) for call in self.calls[-15:]]
                raise AssertionError(f"Gave up waiting for {what}. Last calls: {calls}. Violations: {self.violations}")
            await asyncio.sleep(0.01)
        return result

    async def ready(self, sessions=1):
        """Wait until so many gateway sessions are connected; what people do before there is one is lost."""
        await self.until(lambda: len(self.gateway.connected) >= sessions, what="the bot to connect")

    def calls_to(self, route, channel=None):
        check_route_name(route)
        calls = [call for call in self.calls if route in ("*", call.route)]
        return [call for call in calls if channel is None or call.channel_id == channel.id]

    def repeat(self, message_or_interaction):
        """Deliver the event of a message, click or command once more."""
        self.gateway.dispatch(*self._events[message_or_interaction])

    def forget_nonces(self):
        """Act as if the few minutes for which Discord remembers a nonce had passed."""
        self._rest.nonces.clear()

    def add_user(self, name, *, roles=(), bot=False):
        self.users.append(User(self, name, roles, bot))
        return self.users[-1]

    def add_guild(self, name, *, shard=(0, 1)):
        """Add a guild that falls to a shard, given as (id, count)."""
        guild_id = next(candidate for candidate in iter(snowflake, None) if (candidate >> 22) % shard[1] == shard[0])
        role = Role(self.bot.name, tags={"bot_id": str(self.bot.id)})
        guild = Guild(guild_id, name, role, [role])
        self.bot.roles.append(role)
        self.guilds.append(guild)
        self.gateway.dispatch("GUILD_CREATE", guild.json(self.bot, []), guild, GUILDS)
        return guild

    def add_role(self, name, guild=None):
        guild, role = guild or self.guild, Role(name)
        guild.roles.append(role)
        self.gateway.dispatch("GUILD_ROLE_CREATE", {"guild_id": str(guild.id), "role": role.json()}, guild, GUILDS)
        return role

    def add_channel(self, name, guild=None, *, kind=GUILD_TEXT):
        return self._add_channel("CHANNEL_CREATE", Channel(name, kind, guild or self.guild))

    def add_thread(self, name, parent=None):
        parent = parent or self.channel
        return self._add_channel("THREAD_CREATE", Channel(name, THREAD, parent.guild, parent, self.owner))

    def delete_channel(self, channel):
        del self.channels[channel.id]
        self.gateway.dispatch(
            "THREAD_DELETE" if channel.type == THREAD else "CHANNEL_DELETE", channel.json(), channel.guild, GUILDS
        )

    def _add_channel(self, event, channel):
        self.channels[channel.id] = channel
        self.gateway.dispatch(event, channel.json(), channel.guild, GUILDS)
        return channel

    # Changes that both the bot and people make, each with its event.

    def publish(self, message):
        if message.channel.archived:
            self.set_archived(message.channel, False)
        if self.clock:
            message.id = snowflake_at(self.clock())
        message.channel.log.append(message)
        self.announce("MESSAGE_CREATE", message)
        return message

    def remove(self, message):
        message.deleted, message.pinned = True, False
        self.announce("MESSAGE_DELETE", message)

    def set_pinned(self, message, pinned):
        channel = message.channel
        if message.pinned != pinned:
            message.pinned = pinned
            self.announce("MESSAGE_UPDATE", message)
            intent = GUILDS if channel.guild else DIRECT_MESSAGES
            self.gateway.dispatch("CHANNEL_PINS_UPDATE", channel.place(), channel.guild, intent)

    def set_archived(self, thread, archived, locked=False):
        thread.archived, thread.locked = archived, locked
        self.gateway.dispatch("THREAD_UPDATE", thread.json(), thread.guild, GUILDS)

    def announce(self, event, message):
        if message.ephemeral:
            return
        guild, without_content = message.channel.guild, None
        data = message.channel.place() | {"id": str(message.id)} if message.deleted else message.json(self.users)
        if guild and not message.deleted:
            data["member"] = {key: value for key, value in guild.member_json(message.author).items() if key != "user"}
            without_content = message.json(self.users, content_intent=False) | {"member": data["member"]}
        self.deliver(message, event, data, guild, GUILD_MESSAGES if guild else DIRECT_MESSAGES, without_content)

    def deliver(self, subject, *event):
        self._events.setdefault(subject, event)
        self.gateway.dispatch(*event)

    # One REST call, from the socket to the answer.

    async def _serve(self, route, request):
        (raw, files), channel = await _read_body(request), request.match_info.get("channel", "")
        path = request.path.removeprefix("/api/v10")
        call = Call(time.monotonic(), route, request.method, path, int(channel) if channel.isdecimal() else None)
        self.calls.append(call)
        fault, headers = None, {}
        try:
            self._check(call, request, raw)
            refusal, headers = self.faults.limiter(call)
            if not refusal and (fault := self.faults.take(call)):
                refusal = fault.refusal
            if refusal:
                call.status, body, headers = *refusal[:2], headers | refusal[2]
            else:
                more = {"files": files} if files else request.query if route == "list_messages" else {}
                # The handler gets its own copy, so that the log keeps the body as it was sent.
                body = getattr(self._rest, route)(json.loads(raw or "{}"), **request.match_info, **more)
                call.status = 204 if body is None else 200
        except ApiError as error:
            call.status, body = error.status, error.body
            self.violations += [f"{call.method} {path}: {problem}" for problem in error.problems]
        except (KeyError, TypeError, AttributeError) as error:
            call.status, body = 400, {"code": 50035, "message": "Invalid Form Body"}
            self.violations.append(f"{call.method} {path}: the fake could not read the body: {error!r}")
        call.code = body.get("code") if call.status >= 400 else None
        # discord.py wants exactly this content type, and takes a 429 without Via for a ban.
        headers |= {"Via": "1.1 google"} | ({} if body is None else {"Content-Type": "application/json"})
        payload = None if body is None else json.dumps(body).encode()
        if fault and fault.stalls:
            await fault.cleared.wait()
        if fault and fault.loses_answer and request.transport:
            call.lost = True
            request.transport.abort()
        return web.Response(status=call.status, body=payload, headers=headers)

    def _check(self, call, request, raw):
        if call.route == "unknown":
            raise ApiError(404, 0, "404: Not Found", ["the fake does not serve this route"])
        if call.route not in INTERACTION_ROUTES and request.headers.get("Authorization") != f"Bot {self.token}":
            raise ApiError(401, 0, "401: Unauthorized")
        try:
            call.json = json.loads(raw) if raw else None
        except ValueError:
            raise ApiError(400, 50109, "Invalid JSON", ["not JSON"]) from None
        refuse_invalid(spec_problems(call.method, call.path, call.json))


async def _read_body(request):
    """The JSON, and the files that came with it as {field: (name, bytes)}."""
    if request.content_type != "multipart/form-data":
        return await request.read(), {}
    form = dict(await request.post())
    raw, files = form.pop("payload_json", ""), {}
    for field, upload in form.items():
        with upload.file as content:
            files[field] = upload.filename, content.read()
    return raw, files
