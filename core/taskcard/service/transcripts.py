"""Conversations that taskcard keeps itself, as the web chat and the terminal need.

A conversation is its list: it exists from its first message or task, and goes when that list is removed.
"""

import secrets
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from sqlalchemy import Connection

from taskcard.service.lists import ListService, Topic, Watch, user_topic
from taskcard.service.replies import FormattedAnswer
from taskcard.store import transcripts
from taskcard.store.standing import Standing
from taskcard.store.transcripts import Author, Conversation, Message
from taskcard.tasks.identity import Address, Scope

__all__ = ["Author", "Conversation", "Message", "Standing", "Transcripts", "new_conversation", "user_topic"]


def new_conversation() -> str:
    """A fresh key. Nothing is stored until it is used."""
    return secrets.token_hex(6)


class Transcripts:
    """Stored messages, which wake `lists.watch(scope)` in every process. It is also the platform's Output."""

    wants_drafts = True

    def __init__(self, lists: ListService) -> None:
        self._lists = lists
        self._drafts: dict[Scope, str] = {}
        self._draft_watches: dict[Watch, Scope] = {}

    async def conversations(self, platform: str, user: str, limit: int = 200) -> list[Conversation]:
        """The most recently active first."""
        return await self._lists.database.read(lambda c: transcripts.conversations(c, platform, user, limit))

    async def messages(self, scope: Scope, limit: int = 200, before: int | None = None) -> list[Message]:
        """The last `limit`, of all or of those before an id, oldest first."""

        def read(connection: Connection) -> list[Message]:
            task_list = self._lists.load(connection, Address(scope))
            return transcripts.latest(connection, task_list.id, limit, before) if task_list else []

        return await self._lists.database.read(read)

    async def delete(self, scope: Scope) -> None:
        """Cancel the conversation's turn, and remove its messages, lists and tokens."""
        await self._lists.remove_scope(scope)
        await self._lists.write(lambda _, changed: _announce(scope, changed))

    def draft_of(self, scope: Scope) -> str | None:
        """The answer so far: "" before its first word, and None unless this process runs the turn."""
        return self._drafts.get(scope)

    @contextmanager
    def watch_draft(self, scope: Scope, watch: Watch | None = None) -> Iterator[Watch]:
        """Rings when `draft_of` changes. Pass a watch from the feed to wait for both on one."""
        watch = watch or Watch()
        self._draft_watches[watch] = scope
        try:
            yield watch
        finally:
            del self._draft_watches[watch]

    @asynccontextmanager
    async def working(self, scope: Scope) -> AsyncIterator[None]:
        self._set_draft(scope, "")
        try:
            yield
        finally:
            self._set_draft(scope, None)

    async def draft(self, scope: Scope, markdown: str) -> None:
        if scope in self._drafts:
            self._set_draft(scope, markdown)

    async def format(self, markdown: str) -> FormattedAnswer:
        return FormattedAnswer(markdown, ())

    def _set_draft(self, scope: Scope, markdown: str | None) -> None:
        if markdown is None:
            self._drafts.pop(scope, None)
        else:
            self._drafts[scope] = markdown
        for watch, watched in self._draft_watches.items():
            if watched == scope:
                watch.ring()


def _announce(scope: Scope, changed: Callable[[Topic], None]) -> None:
    changed(scope)
    changed(user_topic(scope.platform, scope.user))
