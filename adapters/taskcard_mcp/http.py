"""What a token opens over HTTP: /mcp and, beneath it, the endpoints for hooks and scripts."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from mcp.server import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware, TransportSecuritySettings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from taskcard.access.allow import AllowList
from taskcard.access.permissions import Permissions
from taskcard.access.rate_limit import RateLimit
from taskcard.errors import ListGone, StoreUnavailable
from taskcard.service.lists import ListService
from taskcard.service.tokens import digest_of
from taskcard_mcp.auth import BAD_TOKEN, Authenticator, Caller, Unauthorized
from taskcard_mcp.client import BODY_BYTES
from taskcard_mcp.hook_routes import HookRoutes
from taskcard_mcp.long_polls import LongPolls, ShuttingDown
from taskcard_mcp.run_routes import RunRoutes, watch_for_silence
from taskcard_mcp.server import STORE_AWAY, task_server

log = logging.getLogger(__name__)

REQUESTS_A_MINUTE = 6_000
_CALLER = "taskcard.caller"


class AgentEndpoints:
    """Serves `routes` for the length of its `async with` block. It keeps no sessions, so any server can answer."""

    def __init__(self, lists: ListService, allow: AllowList, permissions: Permissions, *, base_url: str) -> None:
        self._lists, address = lists, urlsplit(base_url)
        # The Host header is a proxy's business: without the token, a page that rebinds a name gets nothing.
        security = TransportSecuritySettings(
            validate_host=False,
            allowed_origins=[f"{address.scheme}://{address.netloc}", "http://localhost:*", "http://127.0.0.1:*"],
        )
        self._manager = StreamableHTTPSessionManager(
            task_server(_caller_of),
            json_response=True,
            stateless=True,
            security_settings=security,
            max_request_body_size=BODY_BYTES,
        )
        auth, rate = Authenticator(lists, allow, permissions), RateLimit(REQUESTS_A_MINUTE)
        mcp = _Guarded(auth, rate, self._manager.handle_request)
        self.polls = LongPolls()
        self.hooks, runs = HookRoutes(self.polls), RunRoutes(self.polls)
        self.routes = [
            Route("/mcp", mcp),
            Route("/mcp/", mcp),
            Route("/mcp/call/{tool:path}", _Guarded(auth, rate, _endpoint(_call)), methods=["POST"]),
            Route("/mcp/run/{action}", _Guarded(auth, rate, _endpoint(runs.answer)), methods=["POST"]),
            Route("/mcp/tools", _Guarded(auth, rate, _endpoint(_tools)), methods=["POST"]),
            *(
                Route(f"/mcp/{path}", _Guarded(auth, rate, _endpoint(handler)), methods=["POST"])
                for path, handler in self.hooks.handlers().items()
            ),
        ]

    async def __aenter__(self) -> Self:
        started = asyncio.Event()

        # In a task of its own, because the SDK's task group would wrap our caller's exceptions in a group.
        async def run() -> None:
            async with self._manager.run():
                started.set()
                await watch_for_silence(self._lists)

        self._running = asyncio.create_task(run(), name="taskcard-mcp")
        self._running.add_done_callback(lambda _: started.set())
        await started.wait()
        if self._running.done():
            self._running.result()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._running.cancel()
        await asyncio.wait([self._running])


@dataclass(frozen=True, slots=True)
class _Guarded:
    """Lets a request through only with a good token, and before any of its body is read."""

    auth: Authenticator
    rate: RateLimit
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, secret = Request(scope).headers.get("authorization", "").strip().partition(" ")
        try:
            if scheme.lower() != "bearer":
                raise Unauthorized(BAD_TOKEN)
            caller = await self.auth.admit(secret)
            if self.rate.admits(digest_of(secret), self.auth.lists.now()):
                await self.app({**scope, _CALLER: caller}, receive, send)
                return
            response = _error(429, f"A token may make {self.rate.count:,} requests a minute.", {"Retry-After": "10"})
        except (Unauthorized, ListGone) as error:
            response = _error(401, str(error), {"WWW-Authenticate": 'Bearer realm="taskcard"'})
        except StoreUnavailable as error:
            log.error("%s", error)
            response = _error(503, STORE_AWAY, {"Retry-After": "5"})
        except ShuttingDown:
            response = _error(503, "The server is shutting down.")
        except ClientDisconnect:
            return
        await response(scope, receive, send)


async def _caller_of(context: ServerRequestContext[Any]) -> Caller:
    assert context.request is not None
    caller: Caller = context.request.scope[_CALLER]
    return caller


def _endpoint(handler: Callable[[Caller, Request], Awaitable[Response]]) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        response = await handler(scope[_CALLER], Request(scope, receive))
        await response(scope, receive, send)

    return RequestBodyLimitMiddleware(app, BODY_BYTES)


async def _call(caller: Caller, request: Request) -> Response:
    try:
        arguments = (await request.body()).decode("utf-8-sig")
    except UnicodeDecodeError:
        return _error(400, "The arguments must be JSON in UTF-8.")
    data, note = await caller.call(request.path_params["tool"], arguments, request.query_params.get("subagent"))
    return JSONResponse({"data": data, "note": note})


async def _tools(caller: Caller, _: Request) -> Response:
    return JSONResponse({"tools": await caller.tools()})


def _error(status: int, text: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": text}, status, headers)
