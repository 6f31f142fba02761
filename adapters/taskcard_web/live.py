"""The event stream that keeps a page current. It sends state rather than history, so a reconnect loses nothing."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from markupsafe import Markup
from starlette.responses import Response
from starlette.types import Receive, Send
from starlette.types import Scope as Connection

from taskcard.errors import StoreUnavailable
from taskcard.markdown.drafts import Draft
from taskcard.service import accounts
from taskcard.service.lists import Topic, Watch
from taskcard.service.transcripts import user_topic
from taskcard.tasks.identity import Scope
from taskcard.tasks.requests import Decision
from taskcard.views.status import true_until
from taskcard_web.auth import Member
from taskcard_web.markdown import blocks_html
from taskcard_web.render import Renderer
from taskcard_web.snapshot import Snapshot, take_snapshot
from taskcard_web.state import AppState

STREAMS_A_USER = 20
# Proxies drop a silent connection, and the page gives up on one.
HEARTBEAT_SECONDS = 15.0
# A burst of changes, or of words, becomes one update.
PAUSE_SECONDS = 0.08


class EventStream(Response):
    """It ends when the browser leaves, its session ends or the server closes. A slow reader just skips states."""

    def __init__(self, state: AppState, member: Member, scope: Scope) -> None:
        super().__init__(media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
        del self.headers["content-length"]
        self._state, self._member, self._scope = state, member, scope
        self._wake = Watch()
        self._stale = True  # as opposed to only the draft having grown

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        streams, user = self._state.streams, self._scope.user
        if streams[user] >= STREAMS_A_USER:
            return await Response(status_code=429)(connection, receive, send)
        streams[user] += 1
        ends = [asyncio.create_task(end) for end in (self._send(send), _gone(receive), self._state.closing.wait())]
        try:
            done, _ = await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            streams[user] -= 1
            if not streams[user]:
                del streams[user]
            for end in ends:
                end.cancel()
        await asyncio.wait(ends)
        for end in done:
            end.result()
        return await send({"type": "http.response.body", "body": b""})

    async def _send(self, send: Send) -> None:
        state, scope, page = self._state, self._scope, _Page(self._state.render)
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        async with self._relaying(scope), self._relaying(user_topic(scope.platform, scope.user)):
            with state.transcripts.watch_draft(scope, self._wake), suppress(StoreUnavailable):
                while True:
                    # A draft that ends has become a message, and the page must swap the two in one step.
                    if self._stale or not state.transcripts.draft_of(scope):
                        self._stale = False
                        if not await accounts.by_session(state.lists, self._member.session):
                            return
                        snapshot = await take_snapshot(state.lists, scope, page.snapshot)
                    draft = state.transcripts.draft_of(scope)
                    event = await state.render.on_thread(scope.user, partial(page.event, snapshot, draft))
                    await send({"type": "http.response.body", "body": event, "more_body": True})
                    await asyncio.sleep(PAUSE_SECONDS)
                    await self._wake.wait(_patience(snapshot))

    @asynccontextmanager
    async def _relaying(self, topic: Topic) -> AsyncIterator[None]:
        async def relay(watch: Watch) -> None:
            while True:
                await watch.wait(HEARTBEAT_SECONDS)
                self._stale = True
                self._wake.ring()

        with self._state.lists.watch(topic) as watch:
            task = asyncio.create_task(relay(watch), name="taskcard-web-relay")
            try:
                yield
            finally:
                task.cancel()


class _Page:
    """What one browser was sent, so that it gets only what differs."""

    def __init__(self, render: Renderer) -> None:
        self._render = render
        self.snapshot: Snapshot | None = None
        self._parts: dict[str, str] = {}
        self._requests: dict[str, Decision | None] | None = None
        self._draft = Draft(blocks_html)
        self._draft_start: list[Markup] = []

    def event(self, snapshot: Snapshot, draft: str | None) -> bytes:
        before, self.snapshot = self.snapshot, snapshot
        update: dict[str, Any] = {}
        parts = self._draft_part(snapshot, draft or "")
        if snapshot is not before:
            parts |= self._render.parts(snapshot)
            update["stamp"] = snapshot.stamp
            update |= self._changed_requests(snapshot)
        if before is None or before.messages != snapshot.messages:
            known = {message.id for message in before.messages} if before else set()
            update["messages"] = {
                "ids": [message.id for message in snapshot.messages],
                "html": self._render.messages([m for m in snapshot.messages if m.id not in known]),
                "earlier": snapshot.has_earlier,
            }
        update["parts"] = {name: html for name, html in parts.items() if self._parts.get(name) != html}
        self._parts |= parts
        return f"data: {json.dumps(update)}\n\n".encode()

    def _changed_requests(self, snapshot: Snapshot) -> dict[str, Any]:
        """Arguments can be long, so a request is sent only when it opens and when it closes."""
        sent = self._requests
        self._requests = current = {request.id: request.decision_at(snapshot.now) for request in snapshot.requests}
        if current == sent:
            return {}
        changed = [r for r in snapshot.requests if not sent or r.id not in sent or sent[r.id] != current[r.id]]
        return {"requests": {"ids": list(current), "html": self._render.requests(snapshot, changed)}}

    def _draft_part(self, snapshot: Snapshot, markdown: str) -> dict[str, Markup]:
        """Only the end of a long draft, while the rest stays as the browser has it."""
        self._draft.update(markdown)
        pieces = self._draft.pieces
        before, self._draft_start = self._draft_start, pieces[:-1]
        if before and before == self._draft_start:
            self._parts.pop("draft", None)
            return {"draft-end": pieces[-1]}
        self._parts.pop("draft-end", None)
        return {"draft": self._render.draft(snapshot, pieces)}


def _patience(snapshot: Snapshot) -> float | None:
    until = true_until(snapshot.task_list, snapshot.now)
    return None if until is None else until - snapshot.now


async def _gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
