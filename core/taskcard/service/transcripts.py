"""Conversations that taskcard keeps itself, as the web chat and the terminal need.

A conversation is its list: it exists from its first message or task, and goes when that list is removed.
"""

import logging
import secrets
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from sqlalchemy import Connection

from taskcard.errors import StoreUnavailable
from taskcard.interactions.context import RequestContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.service.lists import ListService
from taskcard.store import transcripts
from taskcard.store.feed import Topic, Watch
from taskcard.store.transcripts import Author, Conversation, Message
from taskcard.tasks.identity import Address, Scope
from taskcard.text import UNSTORABLE
from taskcard.views.components import Toast

__all__ = ["Author", "Conversation", "Message", "Transcripts", "new_conversation", "user_topic"]

log = logging.getLogger(__name__)


def new_conversation() -> str:
    """A fresh key. Nothing is stored until it is used."""
    return secrets.token_hex(6)


def user_topic(platform: str, user: str) -> Scope:
    """Watch this on the feed to hear that a user's conversations, or their order, may have changed."""
    return Scope(platform, user, "*")


class Transcripts:
    """Stored messages, which wake `lists.feed.watch(scope)` in every process. It is also the platform's Outlet."""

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

    async def send(self, dispatcher: Dispatcher, sender: Sender, text: str) -> Toast | None:
        """Keep a person's message and hand it to the desk. A refused one is not kept: leave it in the input."""
        scope = RequestContext(dispatcher.platform, sender).scope()
        # Kept first, or a quick answer could come before its question.
        kept = await self._add(scope, Author.PERSON, text.strip()) if text.strip() else None
        toast = await dispatcher.message(sender, text, event_id=secrets.token_hex(12), message_id=None, in_public=False)
        if kept is not None and toast and toast.refused:

            def withdraw(connection: Connection, changed: Callable[[Topic], None]) -> None:
                transcripts.remove(connection, kept)
                _announce(scope, changed)

            await self._lists.write(withdraw)
        return toast

    async def delete(self, scope: Scope) -> None:
        """Cancel the conversation's turn, and remove its messages, lists and tokens."""
        await self._lists.remove_scope(scope)
        await self.announce(scope)

    async def announce(self, scope: Scope) -> None:
        """Say that a conversation came or went without a message, as it does with its first task."""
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
            # A stopped turn has no answer, and what the person was reading must not vanish.
            if (unfinished := self._drafts.get(scope, "")).strip():
                await self.answer(scope, unfinished, None)
        finally:
            self._set_draft(scope, None)

    async def draft(self, scope: Scope, markdown: str) -> None:
        if scope in self._drafts:
            self._set_draft(scope, markdown)

    async def answer(self, scope: Scope, markdown: str, reply_to: str | None) -> None:
        try:
            await self._add(scope, Author.AGENT, markdown)
        except StoreUnavailable as error:
            log.error("An answer could not be kept: %s", error)
        await self.draft(scope, "")

    async def _add(self, scope: Scope, author: Author, text: str) -> int | None:
        lists, address = self._lists, Address(scope)

        def add(connection: Connection, changed: Callable[[Topic], None]) -> int | None:
            # A late answer must not bring a deleted conversation back.
            if author is Author.PERSON:
                task_list = lists.store.open_or_create(connection, address).task_list
            elif opened := lists.store.open(connection, address, lock=True):
                task_list = opened.task_list
            else:
                return None
            _announce(scope, changed)
            return transcripts.add(connection, task_list.id, author, UNSTORABLE.sub("\ufffd", text), lists.now())

        return await lists.write(add)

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
