"""People's notices for a Codex without hooks, whose model calls tools from a script and may print only one result.

A notice is repeated until every result of one script has carried it. This is kept in memory, so after a restart, or
on another server, it is told only once.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache
from mcp.server import ServerRequestContext

from taskcard.service.tokens import digest_of

THREADS_KEPT = 1_000
NOTICES_KEPT = 12
_AGAIN = "You may have read this already. If so, do not act on it twice.\n"

Answer = tuple[dict[str, Any], str | None]


@dataclass(slots=True)
class _Thread:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    script: object = None
    notices: list[str] = field(default_factory=list)
    from_start: int = 0  # how many of them the script's first result carried


class Scripts:
    def __init__(self) -> None:
        self._threads: LRUCache[tuple[str, str], _Thread] = LRUCache(THREADS_KEPT)

    async def call(self, context: ServerRequestContext[Any], run: Callable[[], Awaitable[Answer]]) -> Answer:
        meta: dict[str, Any] = dict(context.meta or {})
        if not ("x-codex-turn-metadata" in meta and meta.get("itemId")):
            return await run()
        # The client names its thread, so the token keeps one list's notices from another's.
        token = context.request.headers.get("authorization", "") if context.request else ""
        thread = self._threads.setdefault((digest_of(token), str(meta.get("threadId"))[:200]), _Thread())
        script = str(meta["itemId"])[:200]
        async with thread.lock:  # a script may make its calls side by side
            data, note = await run()
            is_first = thread.script != script
            earlier = thread.notices[thread.from_start :] if is_first else thread.notices
            thread.script, thread.notices = script, [*earlier, note] if note and "<people>" in note else earlier
            if is_first:
                thread.from_start = len(thread.notices)
            if len(thread.notices) > NOTICES_KEPT:
                thread.notices, thread.from_start = thread.notices[1:], max(thread.from_start - 1, 0)
        return data, "\n\n".join(filter(None, [_AGAIN + "\n\n".join(earlier) if earlier else None, note])) or None
