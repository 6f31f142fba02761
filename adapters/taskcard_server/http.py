"""The one HTTP app, and the socket that it is served on."""

import asyncio
import errno
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from taskcard.errors import SetupError
from taskcard_server.metrics import Metrics, Part
from taskcard_server.platforms import Platform

WEBHOOK_BODY_BYTES = 2**20


def health_routes(parts: Sequence[Part]) -> list[BaseRoute]:
    async def alive(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(request: Request) -> Response:
        asked = [part for part in parts if request.path_params.get("part", part.name) == part.name]
        is_ready = bool(asked) and all(part.is_ready for part in asked)
        status = 200 if is_ready else 503 if asked else 404
        return JSONResponse({"ready": is_ready, "parts": {part.name: part.state for part in asked}}, status)

    return [Route("/healthz", alive), Route("/readyz", ready), Route("/readyz/{part}", ready)]


def metrics_route(metrics: Metrics) -> BaseRoute:
    async def show(request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(metrics.registry), media_type=content_type)

    return Route("/metrics", show)


def webhook_route(path: str, platform: Platform) -> BaseRoute:
    async def receive(request: Request) -> Response:
        try:
            body = await request.body()
        except ClientDisconnect:
            return Response(status_code=400)
        answer = await platform.receive(dict(request.headers), body)
        return Response(answer.body, answer.status, media_type=answer.content_type)

    return Route(path, receive, methods=["POST"], max_body_size=WEBHOOK_BODY_BYTES)


def bind(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, ValueError) as error:
        code = getattr(error, "errno", None) or 0
        if code == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} on {host} is in use. Stop what uses it, or choose another with --port or TASKCARD_PORT."
            ) from None
        reason = os.strerror(code) if code > 0 else "No such host"
        raise SetupError(f"Cannot listen on {host}:{port}: {reason}. Check TASKCARD_HOST and TASKCARD_PORT.") from None
    # Connections inherit it. asyncio sets it only on sockets that it made, and without it each answer lags 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class HttpServer(uvicorn.Server):
    def __init__(self, routes: Sequence[BaseRoute], listener: socket.socket, grace_seconds: int) -> None:
        # There is no access log, since a sign-in link's token would be in it.
        config = uvicorn.Config(
            Starlette(routes=routes),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=grace_seconds,
        )
        super().__init__(config)
        self._closing = asyncio.get_running_loop().create_future()
        self._serving = asyncio.create_task(self.serve([listener]), name="taskcard-http")

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to whoever runs the server."""
        yield

    async def main_loop(self) -> None:
        """Uvicorn's own wakes an idle server ten times a second. The Date header needs only one."""
        while not await self.on_tick(0):
            await asyncio.wait([self._closing], timeout=1)

    async def close(self) -> None:
        self.should_exit = True
        self._closing.cancel()
        await self._serving
