"""What surfaces read beyond one list. Each query is one transaction, and changes nothing."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection

from taskcard.errors import ListGone
from taskcard.service.lists import ListService
from taskcard.store import cards, conversations, requests, runs, teams, transcripts
from taskcard.store import log as stored_log
from taskcard.store.log import RECORDS_KEPT
from taskcard.store.transcripts import Conversation, Message
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import TaskList
from taskcard.tasks.records import Record
from taskcard.tasks.requests import Request

SUBAGENTS_SHOWN = 50
REQUESTS_SHOWN = 20


class ConversationView(NamedTuple):
    task_list: TaskList  # with the id "" until the conversation has a list
    subagents: list[TaskList]  # the most recently active first
    messages: list[Message]
    conversations: list[Conversation]  # that user's, the most pressing first
    requests: list[Request]  # the latest, open or not, the oldest first


class LogPage(NamedTuple):
    records: list[Record]
    page: int
    total: int  # records


async def with_subagents(lists: ListService, scope: Scope) -> tuple[TaskList, list[TaskList]]:
    return await lists.database.read(lambda connection: _with_subagents(lists, connection, scope))


async def conversation(
    lists: ListService, scope: Scope, *, messages: int, others: int = 0, known: Iterable[Request] = ()
) -> ConversationView:
    """A conversation that taskcard keeps itself, with at most so many of its messages and its user's conversations.

    `known` are the requests of the view before.
    """

    def read(connection: Connection) -> ConversationView:
        task_list, subagents = _with_subagents(lists, connection, scope)
        said = transcripts.latest(connection, task_list.id, messages)
        found = transcripts.by_urgency(connection, scope.platform, scope.user, others, lists.now()) if others else []
        return ConversationView(
            task_list, subagents, said, found, requests.latest(connection, task_list.id, REQUESTS_SHOWN, known)
        )

    return await lists.database.read(read)


async def subagent_ids(lists: ListService, root_id: str) -> list[str]:
    """Of the sub-agents' lists that have tasks, the most recently active first."""
    return await lists.database.read(lambda connection: conversations.subagents_with_tasks(connection, root_id))


async def work_of(lists: ListService, platform: str, user: str) -> list[str]:
    """The ids of a person's lists, and of those that hold their tasks, the most pressing first."""
    return await lists.database.read(lambda connection: teams.work_of(connection, platform, user, lists.now()))


async def lists_beneath(lists: ListService, scope: Scope, limit: int) -> list[TaskList]:
    """A user's lists with tasks or a turn in this conversation and its threads, after the team lists they are on."""

    def read(connection: Connection) -> list[str]:
        return [*teams.joined_beneath(connection, scope), *conversations.lists_beneath(connection, scope, limit)]

    found = await by_ids(lists, (await lists.database.read(read))[:limit])
    joined = {each.scope.conversation for each in found if each.scope.user != scope.user}
    return [
        each for each in found if each.scope.user != scope.user or each.run or each.scope.conversation not in joined
    ]


async def runs_in(lists: ListService, scope: Scope) -> list[TaskList]:
    """This user's runs here that are live or have a card."""
    return await by_ids(lists, await lists.database.read(lambda connection: runs.shown_in(connection, scope)))


async def log(lists: ListService, list_id: str, size: int = RECORDS_KEPT, page: int = 0) -> LogPage:
    """The newest first. A page past the end is the last."""

    def read(connection: Connection) -> LogPage:
        total = stored_log.count(connection, list_id)
        shown = min(page, max(0, total - 1) // size)
        return LogPage(stored_log.latest(connection, list_id, size, shown * size), shown, total)

    return await lists.database.read(read)


async def card_message(lists: ListService, list_id: str) -> str | None:
    card = await lists.database.read(lambda connection: cards.get(connection, list_id))
    return card.message_id if card else None


async def list_shown_by(lists: ListService, scope: Scope, message_id: str) -> TaskList | None:
    """The list whose card this message is."""
    list_id = await lists.database.read(lambda c: cards.shown_by(c, scope.platform, scope.conversation, message_id))
    return await lists.read(list_id) if list_id else None


async def last_changed(lists: ListService, scope: Scope) -> TaskList | None:
    list_id = await lists.database.read(lambda connection: teams.last_changed(connection, scope, lists.now()))
    return await lists.read(list_id) if list_id else None


async def by_ids(lists: ListService, ids: Iterable[str]) -> list[TaskList]:
    """Those that still exist. Each is a transaction of its own, so that many large ones hold nobody up."""
    found = []
    for list_id in ids:
        with suppress(ListGone):
            found.append(await lists.read(list_id))
    return list(filter(None, found))


def _with_subagents(lists: ListService, connection: Connection, scope: Scope) -> tuple[TaskList, list[TaskList]]:
    task_list, subagents = lists.load(connection, Address(scope)) or TaskList("", scope), []
    for list_id in conversations.subagents_with_tasks(connection, task_list.id)[:SUBAGENTS_SHOWN]:
        with suppress(ListGone):  # on PostgreSQL, a removal may commit between two statements
            subagents.append(lists.load(connection, list_id))
    return task_list, list(filter(None, subagents))


async def has_posted_card(lists: ListService, scope: Scope) -> bool:
    def read(connection: Connection) -> bool:
        task_list = lists.load(connection, Address(scope))
        card = cards.get(connection, task_list.id) if task_list else None
        return bool(card and card.message_id)

    return await lists.database.read(read)
