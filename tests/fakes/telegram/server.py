"""The HTTP server, and the world that it serves."""

import asyncio
import contextlib
import inspect
import itertools
import json
import time
from dataclasses import dataclass

from aiohttp import web

from . import schema
from .chat import Chat
from .errors import ApiError, Violation, invalid
from .faults import Faults
from .files import Files
from .methods import Methods
from .updates import Updates
from .user import User

# In a form every value is a string; all but these hold JSON.
STRING_PARAMS = {"text", "callback_query_id", "secret_token", "url", "file_id"}
RATE_LIMITED = {"sendMessage", "sendDocument", "editMessageText", "editMessageReplyMarkup", "sendChatAction"}
ANONYMOUS_ADMIN_ID = 1087968824


@dataclass
class Call:
    method: str
    params: dict
    time: float
    status: int | None = None  # None while it is open, and for a poll that the bot gave up
    error: str | None = None

    @property
    def chat_id(self):
        return self.params.get("chat_id")


class FakeTelegram:
    """`tolerate` lists parts of error texts that are still returned but not recorded, such as "not modified"."""

    def __init__(self, *, privacy_mode=True, rate_limits=None, tolerate=(), clock=time.monotonic):
        self.privacy_mode, self.rate_limits, self.tolerate = privacy_mode, rate_limits, list(tolerate)
        self.token = "7000000001:fake-token-for-loopback-tests-only00"
        self.violations, self.calls = [], []
        self.users, self.chats = {}, {}
        self.open_queries, self.answers = {}, {}
        self.bot = User(self, 7_000_000_001, "Taskcard", "taskcard_bot", is_bot=True)
        self.anonymous_admin = User(self, ANONYMOUS_ADMIN_ID, "Group", "GroupAnonymousBot", is_bot=True)
        self.updates = Updates(self._record_violation)
        self.faults = Faults()
        self.files = Files(self)
        self._methods = Methods(self)
        self._clock = clock
        self._numbers = itertools.count(1)

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/bot{token}/{method}", self._handle)
        app.router.add_get("/file/bot{token}/{path:.+}", self.files.serve)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.api_url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/bot"
        self._webhook = asyncio.create_task(self.updates.post_forever())
        return self

    async def __aexit__(self, *_):
        self.faults.clear()
        self._webhook.cancel()
        await self._runner.cleanup()
        with contextlib.suppress(asyncio.CancelledError):
            await self._webhook

    @property
    def env(self):
        """The settings that point a separate process here."""
        return {"TELEGRAM_BOT_TOKEN": self.token, "TASKCARD_TELEGRAM_API_URL": self.api_url}

    def user(self, name="Ann", *, id=None, username=None, language="en", is_bot=False, started=False):
        """Add a person or another bot. Our bot can write to them only once they have written, or `started`."""
        user = User(self, id or 5_000_000_000 + next(self._numbers), name, username, language, is_bot)
        Chat(self, user.id, "private", [user]).bot_status = "member" if started else "left"
        return user

    def group(self, owner, *members, title="Team", basic=False, forum=False, bot_admin=False):
        """Add a supergroup, or a `basic` group, that the bot is in. Only an admin bot can pin."""
        number = next(self._numbers)
        chat_id, chat_type = (
            (-4_000_000_000 - number, "group") if basic else (-1_002_000_000_000 - number, "supergroup")
        )
        chat = Chat(self, chat_id, chat_type, [owner, *members], title, forum)
        if bot_admin:
            chat.bot_status, chat.can_pin = "administrator", True
        return chat

    def commands(self, scope=None, language=""):
        """The names of the commands that the bot has registered."""
        return [each["command"] for each in self._methods.getMyCommands(scope, language)]

    def calls_to(self, *methods, chat=None):
        return [call for call in self.calls if call.method in methods and (chat is None or call.chat_id == chat.id)]

    async def until(self, predicate, timeout=60):
        """Return the predicate's first true value; on a timeout, fail and show the state of things."""
        deadline = time.monotonic() + timeout
        while not (value := predicate()):
            if time.monotonic() > deadline:
                calls = [(call.method, call.status, call.error) for call in self.calls[-15:]]
                raise AssertionError(
                    f"still false after {timeout} s\nviolations: {self.violations}\nlast calls: {calls}\n"
                    f"unconfirmed updates: {len(self.updates.pending)}\nchats: {list(self.chats.values())}"
                )
            await asyncio.sleep(0.01)
        return value

    def _record_violation(self, text):
        if not any(part in text for part in self.tolerate):
            self.violations.append(text)

    async def _handle(self, request):
        call = Call(request.match_info["method"], await _read_params(request), self._clock())
        self.calls.append(call)
        fault = None
        try:
            if request.match_info["token"] != self.token:
                raise ApiError(401, "Unauthorized")
            fault = self.faults.take(call.method, call.chat_id)
            if fault and fault.error:
                raise fault.error
            call.status, body = 200, {"ok": True, "result": await self._run(call)}
        except ApiError as error:
            call.status, call.error, body = error.code, error.description, error.to_json()
            if isinstance(error, Violation):
                self._record_violation(f"{call.method}: {error.description}")
        except Exception as error:
            self._record_violation(f"{call.method}: the fake itself failed: {error!r}")
            raise
        if fault and fault.gate:
            await fault.gate.wait()
        if fault and fault.drop and request.transport:
            request.transport.abort()
        return web.json_response(body, status=call.status)

    async def _run(self, call):
        method = None if call.method.startswith("_") else getattr(self._methods, call.method, None)
        if method is None:
            raise Violation(404, "Not Found")
        if problems := schema.request_problems(call.method, call.params):
            raise invalid("; ".join(problems))
        try:
            inspect.signature(method).bind(**call.params)
        except TypeError as error:
            raise invalid(f"the fake cannot serve these parameters: {error}") from None
        if self.rate_limits and call.method in RATE_LIMITED:
            self.rate_limits.spend(call.chat_id, call.time, typing=call.method == "sendChatAction")
        result = method(**call.params)
        if inspect.isawaitable(result):
            result = await result
        for problem in schema.result_problems(call.method, result):
            self._record_violation(f"{call.method}: the fake's own reply is wrong: {problem}")
        return result


async def _read_params(request):
    if request.content_type == "application/json":
        params = await request.json()
    else:
        params = {**request.query, **await request.post()}
    for name, value in params.items():
        if isinstance(value, web.FileField):
            with value.file as content:
                params[name] = value.filename, content.read()
        elif isinstance(value, str) and name not in STRING_PARAMS:
            with contextlib.suppress(ValueError):
                params[name] = json.loads(value)
    return params
