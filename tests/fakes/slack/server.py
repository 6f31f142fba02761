"""The workspace and its HTTP server."""

import asyncio
import inspect
import itertools
import json
import time
from dataclasses import dataclass, field

from aiohttp import web

from .delivery import Delivery
from .events import Events
from .faults import Fault, RateLimiter
from .files import Files
from .model import BOT_USER_ID, TEAM_ID, Channel, SlackError, Violation
from .people import Person
from .text import walk
from .webapi import FORM_ONLY, METHODS, WebApi

SCOPES = [
    "app_mentions:read",
    "chat:write",
    "commands",
    "pins:write",
    "files:read",
    "files:write",
    "users:read",
    "im:write",
]
SCOPES += [f"{kind}:{right}" for kind in ("channels", "groups", "im") for right in ("history", "read")]
_JSON_ARGUMENTS = {"blocks", "attachments", "view", "metadata", "files"}
_FLAG_ARGUMENTS = {"link_names", "mrkdwn", "include_locale"}


@dataclass
class Call:
    method: str
    args: dict = field(repr=False)
    at: float
    status: int | None = None  # None until it is answered
    error: str | None = None
    dropped: bool = False


class FakeSlack:
    """One workspace with the app installed.

    `rate_limits` is True for Slack's own, or {method: (calls, seconds)}. `deadlines` enforces the three seconds of acks
    and trigger ids. Both read `clock`, and are off by default so that a loaded machine fails no test. `timeout` is the
    real time that any wait may take.
    """

    team_id, bot_user_id = TEAM_ID, BOT_USER_ID
    bot_token, app_token, signing_secret = "xoxb-fake-bot", "xapp-fake-app", "fake-signing-secret"

    def __init__(
        self,
        *,
        scopes=SCOPES,
        subscriptions=("app_mention", "message.im"),
        commands=None,
        rate_limits=False,
        deadlines=False,
        clock=time.monotonic,
        timeout=30,
    ):
        self.scopes, self.subscriptions, self.commands = set(scopes), set(subscriptions), commands
        self.deadlines, self.clock, self.timeout = deadlines, clock, timeout
        self.violations, self.calls, self.all_messages = [], [], []
        self.history = []  # a snapshot of each message and view, whenever the app drew it
        self.statuses = {}  # the "is thinking" line, by channel id and thread
        self.is_agent, self.sessions = False, {}  # only an app that is declared as an agent has sessions
        self.is_unlisted = False  # sold outside the Marketplace, so it reads 15 replies once a minute
        self.has_home_tab = True
        self.files = Files(self)
        self.people, self.channels = {}, {}
        self.api, self.delivery, self.events = WebApi(self), Delivery(self), Events(self)
        self._faults, self._limiter = [], RateLimiter(rate_limits)
        self._stamps = itertools.count(int(time.time()) * 10**6 + 100, 100)
        self.general = self.add_channel("general")
        self.shared = self.add_channel("shared", shared=True)
        self.ann, self.bob = self.add_person("ann"), self.add_person("bob")
        self.outsider = self.add_person("outsider", team_id="T0ELSEWHERE")
        self.other_bot = self.add_person("otherbot", is_bot=True)
        self.add_person("bot", id=BOT_USER_ID, is_bot=True)

    @classmethod
    def from_manifest(cls, manifest, **options):
        """Grant only the scopes, events and commands that a parsed app manifest asks for."""
        scopes = manifest["oauth_config"]["scopes"]["bot"]
        events = manifest["settings"]["event_subscriptions"]["bot_events"]
        commands = [each["command"] for each in manifest["features"].get("slash_commands", [])]
        needed = {f"{event.removeprefix('message.')}:history" for event in events if event.startswith("message.")}
        needed |= {"app_mentions:read"} if "app_mention" in events else set()
        needed |= {"channels:read", "groups:read"} if "member_joined_channel" in events else set()
        needed |= {"commands"} if commands else set()
        assert needed <= set(scopes), f"the manifest lacks the scopes {needed - set(scopes)}"
        return cls(scopes=scopes, subscriptions=events, commands=commands, **options)

    async def __aenter__(self):
        app = web.Application(client_max_size=2**24)
        app.router.add_route("*", "/api/{method}", self._serve)
        app.router.add_post("/respond/{key}", self._serve)
        app.router.add_post("/upload/{file}", self._serve)
        app.router.add_get("/files-pri/{id}", self.files.serve)
        app.router.add_get("/link/", self.delivery.serve_socket)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"{self.url}/api/"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        for task in self.events.echoes:
            task.cancel()
        await asyncio.gather(*self.events.echoes, return_exceptions=True)

    @property
    def env(self):
        """The settings that point a separate process here."""
        tokens = {"SLACK_BOT_TOKEN": self.bot_token, "SLACK_APP_TOKEN": self.app_token}
        return {**tokens, "TASKCARD_SLACK_API_URL": self.api_url}

    def add_channel(self, name, *, id=None, **flags):
        channel = Channel(id or f"C0{name.upper()}", name, **flags)
        self.channels[channel.id] = channel
        return channel

    def add_person(self, name, **traits):
        person = Person(self, name, **traits)
        self.people[person.id], self.channels[person.dm_channel.id] = person, person.dm_channel
        return person

    def next_ts(self):
        seconds, micros = divmod(next(self._stamps), 10**6)
        return f"{seconds}.{micros:06}"

    def find(self, channel, ts):
        return next((message for message in self.messages(channel) if message.ts == ts), None)

    def messages(self, channel=None, *, thread=None):
        """The lasting messages that exist now, oldest first; with `thread`, the replies in that message's thread."""
        found = [
            m for m in self.all_messages if not m.deleted and not m.ephemeral and _id(channel) in (None, m.channel)
        ]
        return [m for m in found if thread is None or m.thread_ts == (thread.thread_ts or thread.ts)]

    def bot_messages(self, channel=None, *, thread=None):
        return [message for message in self.messages(channel, thread=thread) if message.user == BOT_USER_ID]

    def pinned(self, channel=None):
        return [message for message in self.messages(channel) if message.pinned]

    @property
    def public_history(self):
        return [shown for shown in self.history if shown.audience is None]

    def ever_public(self, text):
        """Whether the app ever put this in a channel, even in fallback text, an id or a button's value."""
        for shown in self.public_history:
            strings = [value for node in walk(shown.args) for value in node.values() if isinstance(value, str)]
            if any(text in each for each in [shown.visible_text, *strings]):
                return True
        return False

    def calls_to(self, method):
        return [call for call in self.calls if call.method == method]

    async def until(self, predicate, timeout=None):
        """Wait for a plain or async predicate to give something true, and return that."""
        deadline = time.monotonic() + (timeout or self.timeout)
        while True:
            result = predicate()
            if result := await result if inspect.isawaitable(result) else result:
                return result
            if time.monotonic() > deadline:
                facts = f"sockets: {self.connections}\nviolations: {self.violations}\nlast calls: {self.calls[-8:]}"
                raise AssertionError(f"Slack waited in vain.\n{facts}")
            await asyncio.sleep(0.01)

    def fail(self, method, error=None, *, status=None, retry_after=None, drop=False, times=1, channel=None):
        """Spoil the next calls of a method, "response_url", "upload" or "*". With `drop` they work, unanswered."""
        assert method in {*METHODS, "response_url", "upload", "*"} and (
            error or status or drop or retry_after is not None
        )
        self._faults.append(fault := Fault(method, _id(channel), times, error, status, retry_after, drop))
        return fault

    def hold(self, method, *, times=1, channel=None):
        """Keep the next calls waiting, without effect, until the returned event is set."""
        self._faults.append(Fault(method, _id(channel), times, gate=(gate := asyncio.Event())))
        return gate

    @property
    def connections(self):
        """The numbers of the sockets that take envelopes, which they do in turn."""
        return [connection.number for connection in self.delivery.live]

    async def ping(self):
        await self.delivery.ping()

    async def disconnect(self, reason="refresh_requested"):
        """Ask every socket to reconnect; with no reason, just close them."""
        await self.delivery.disconnect(reason)

    def deliver_over_http(self, *urls, secret=None):
        """From now on POST to these URLs in turn; with none, go back to Socket Mode."""
        self.delivery.use_http(urls, secret or self.signing_secret)

    async def verify_url(self):
        ack = await self.delivery.send("events_api", {"type": "url_verification", "token": "unused", "challenge": "c1"})
        return "c1" in ack.payload.values()

    async def send_event(self, event):
        """Deliver any other event, such as {"type": "channel_unarchive", "channel": ...}."""
        return await self.events.send(event)

    async def redeliver(self, ack):
        """Send the same payload again, as a retry."""
        again = await self.delivery.send(ack.kind, ack.request, ack.retry + 1)
        again.message = ack.message
        return again

    async def _serve(self, request):
        method = request.match_info.get("method", "upload" if "file" in request.match_info else "response_url")
        call, headers = Call(method, {}, self.clock()), {"x-oauth-scopes": ",".join(sorted(self.scopes))}
        try:
            try:
                call.args = {} if method == "upload" else await _arguments(request)
            finally:
                self.calls.append(call)
            body, call.status = {"ok": True, **await self._perform(request, call)}, 200
        except SlackError as error:
            if isinstance(error, Violation):
                self.violations.append(f"{method}: {error}")
            body, call.status, call.error = error.body, error.status, error.body["error"]
            headers |= error.headers
        except ConnectionError:
            raise
        except Exception as error:
            self.violations.append(f"{method}: the fake could not handle this: {error!r}")
            raise
        if call.dropped and request.transport:
            request.transport.abort()
        if call.error == f"http_{call.status}":  # a proxy's page, not Slack's JSON
            return web.Response(status=call.status, text="<html>Server error</html>", content_type="text/html")
        return web.json_response(body, status=call.status, headers=headers)

    async def _perform(self, request, call):
        if call.method in ("response_url", "upload"):
            if "Authorization" in request.headers:
                raise Violation("token_leaked", "this address needs no token", status=400)
        else:
            if call.method not in METHODS:
                raise Violation("unknown_method", "not a method, or not one that this fake models")
            self._authenticate(request, call)
            if call.method in FORM_ONLY and request.content_type == "application/json":
                raise Violation("invalid_arguments", "this method does not read JSON")
        if fault := next((fault for fault in self._faults if fault.matches(call)), None):
            call.dropped = fault.drop
            await fault.strike()
        self._limiter.admit(call)
        if call.method == "response_url":
            return self.api.respond(request.match_info["key"], call.args) or {}
        if call.method == "upload":
            return self.api.upload(request.match_info["file"], await request.read()) or {}
        return self.api.call(call.method, call.args)

    def _authenticate(self, request, call):
        token = call.args.pop("token", "") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in (self.bot_token, self.app_token):
            raise SlackError("invalid_auth" if token else "not_authed")
        if (token == self.app_token) != (call.method == "apps.connections.open"):
            raise SlackError("not_allowed_token_type")


def _id(channel):
    return getattr(channel, "id", channel)


async def _arguments(request):
    """The SDK sends arguments in the query, as a form or as JSON, depending on the method."""
    try:
        is_json = request.content_type == "application/json"
        body = json.loads(await request.text() or "{}") if is_json else await request.post()
        args = {name: value for name, value in {**request.query, **body}.items() if value is not None}
        for name, value in args.items():
            if isinstance(value, str) and name in _JSON_ARGUMENTS:
                args[name] = json.loads(value)
            elif isinstance(value, str) and name in _FLAG_ARGUMENTS:
                args[name] = value.lower() in ("1", "true")
    except ValueError as error:
        raise Violation("invalid_json", str(error)) from error
    return args
