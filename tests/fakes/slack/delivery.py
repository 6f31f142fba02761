"""Carries payloads to the app, over Socket Mode or as signed POSTs, and brings back its acks."""

import asyncio
import hmac
import itertools
import json
import time
import uuid
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

import aiohttp
from aiohttp import WSMsgType, web

from .model import APP_ID, Message


@dataclass
class Ack:
    """How one payload travelled and what the app answered. `via` is None when Slack had nothing to send."""

    kind: str | None = None  # events_api, interactive or slash_commands
    request: dict | None = field(default=None, repr=False)
    via: str | None = None  # socket or http
    connection: int | str | None = None  # the socket's number, or the URL
    acked: bool = False
    status: int | None = None
    payload: dict = field(default_factory=dict)
    seconds: float = 0
    retry: int = 0
    message: Message | None = None  # what the person wrote
    twin: "Ack | None" = None  # the `message` event that came with an `app_mention`
    errors: dict = field(default_factory=dict)  # a modal's field errors, by label

    @property
    def response_action(self):
        return self.payload.get("response_action")


@dataclass(eq=False)
class Connection:
    number: int
    socket: web.WebSocketResponse
    waiting: dict = field(default_factory=dict)
    retiring: bool = False
    pongs: int = 0


class Delivery:
    def __init__(self, slack):
        self.slack = slack
        self.connections = []
        self._urls, self._secret = (), None
        self._tickets = set()
        self._numbers, self._turns = itertools.count(1), itertools.count()

    def use_http(self, urls, secret):
        assert all(urlsplit(url).hostname in ("127.0.0.1", "localhost") for url in urls), "loopback URLs only"
        self._urls, self._secret = urls, secret

    @property
    def live(self):
        return [each for each in self.connections if not each.retiring and not each.socket.closed]

    @property
    def reachable(self):
        return bool(self._urls or self.live)

    def socket_url(self):
        self._tickets.add(ticket := uuid.uuid4().hex)
        return f"{self.slack.url.replace('http', 'ws', 1)}/link/?ticket={ticket}&app_id={APP_ID}"

    async def serve_socket(self, request):
        if request.query.get("ticket") not in self._tickets or len(self.live) >= 10:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(autoping=False, timeout=1)
        await socket.prepare(request)
        hello = {"type": "hello", "num_connections": len(self.live) + 1, "connection_info": {"app_id": APP_ID}}
        await socket.send_json(hello)
        self.connections.append(connection := Connection(next(self._numbers), socket))
        try:
            async for frame in socket:
                if frame.type is WSMsgType.PING:
                    await socket.pong(frame.data)
                elif frame.type is WSMsgType.PONG:
                    connection.pongs += 1
                elif frame.type is WSMsgType.TEXT:
                    answer = frame.json()
                    waiter = connection.waiting.pop(answer.get("envelope_id"), None)
                    if waiter and not waiter.done():
                        waiter.set_result(answer.get("payload") or {})
        finally:
            self.connections.remove(connection)
            for waiter in connection.waiting.values():
                if not waiter.done():
                    waiter.set_exception(ConnectionResetError())
        return socket

    async def ping(self):
        before = {connection: connection.pongs for connection in self.live}
        for connection in before:
            await connection.socket.ping()
        await self.slack.until(lambda: all(connection.pongs > count for connection, count in before.items()))

    async def disconnect(self, reason):
        for connection in self.live if reason else list(self.connections):
            connection.retiring = True
            if reason:
                await connection.socket.send_json({"type": "disconnect", "reason": reason})
            else:
                await connection.socket.close()

    async def send(self, kind, payload, retry=0):
        """Wait for a way to the app, send, and wait for the ack. An app that goes away leaves `acked` false."""
        await self.slack.until(lambda: self.reachable)
        ack, started = Ack(kind, payload, retry=retry), self.slack.clock()
        what = payload.get("event", payload).get("type", kind)
        try:
            async with asyncio.timeout(self.slack.timeout):
                await (self._post(ack) if self._urls else self._push(ack))
        except TimeoutError:
            self.slack.violations.append(f"{what} was never acknowledged")
        except (ConnectionError, aiohttp.ClientConnectionError):
            return ack
        ack.seconds = self.slack.clock() - started
        if ack.acked and self.slack.deadlines and ack.seconds > 3:
            self.slack.violations.append(f"{what} was acknowledged after {ack.seconds:.1f} s")
        return ack

    async def _push(self, ack):
        connection = self.live[next(self._turns) % len(self.live)]
        ack.via, ack.connection = "socket", connection.number
        envelope = {"envelope_id": str(uuid.uuid4()), "type": ack.kind, "payload": ack.request}
        envelope["accepts_response_payload"] = ack.kind != "events_api"
        if ack.kind == "events_api":
            envelope |= {"retry_attempt": ack.retry, "retry_reason": "timeout" if ack.retry else ""}
        waiter = connection.waiting[envelope["envelope_id"]] = asyncio.get_running_loop().create_future()
        try:
            await connection.socket.send_json(envelope)
            ack.payload, ack.acked = await waiter, True
        finally:
            waiter.cancel()

    async def _post(self, ack):
        ack.via, ack.connection = "http", self._urls[next(self._turns) % len(self._urls)]
        body, content_type = json.dumps(ack.request), "application/json"
        if ack.kind != "events_api":
            body = urlencode(ack.request if ack.kind == "slash_commands" else {"payload": body})
            content_type = "application/x-www-form-urlencoded"
        now = str(int(time.time()))
        signature = hmac.new(self._secret.encode(), f"v0:{now}:{body}".encode(), "sha256").hexdigest()
        headers = {"Content-Type": content_type, "X-Slack-Request-Timestamp": now}
        headers["X-Slack-Signature"] = f"v0={signature}"
        if ack.retry:
            headers |= {"X-Slack-Retry-Num": str(ack.retry), "X-Slack-Retry-Reason": "http_timeout"}
        async with aiohttp.request("POST", ack.connection, data=body, headers=headers, allow_redirects=False) as answer:
            text = await answer.text()
        ack.status, ack.acked = answer.status, answer.status == 200
        if text and ack.acked:
            ack.payload = json.loads(text) if answer.content_type == "application/json" else {"text": text}
