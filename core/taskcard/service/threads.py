"""How far the hosted agent has read a conversation's other messages."""

from sqlalchemy import Connection

from taskcard.service.lists import Change, ListService
from taskcard.store import chats
from taskcard.tasks.identity import Address, Scope


async def read_until(lists: ListService, scope: Scope) -> str | None:
    def read(connection: Connection) -> str | None:
        task_list = lists.load(connection, Address(scope))
        return chats.thread_reading(connection, task_list.id)[0] if task_list else None

    return await lists.database.read(read)


def mark_read(change: Change, message_id: str) -> None:
    chats.set_thread_reading(change.connection, change.task_list.id, read_until=message_id)


def first_refusal(change: Change) -> bool:
    """Whether the conversation has yet to be told that the bot may not read it. From now on it has been."""
    _, told = chats.thread_reading(change.connection, change.task_list.id)
    chats.set_thread_reading(change.connection, change.task_list.id, no_access_told=True)
    return not told
