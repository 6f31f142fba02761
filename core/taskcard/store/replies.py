"""Answers and messages that wait to be sent. Each has an outbox item, and a conversation's go in the order of ids.

Whoever adds one wakes the platform's topic. Its item starts out ready: only a holder of the platform's lock puts it
behind another or lets it go on, so no race can leave it waiting for a reply that is gone.
"""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from taskcard.store import outbox
from taskcard.store.outbox import ItemId, Kind, OutboxItem, State, Step
from taskcard.store.statements import Prepared
from taskcard.store.tables.delivery import REPLIES
from taskcard.store.tables.lists import ALIASES
from taskcard.tasks.identity import Scope
from taskcard.views.components import Button, Mention, TextMessage

MOST_PARTS = 5  # a longer answer is its first part and a file
MOST_WITHOUT_LIST = 10  # for one user in one conversation, since anybody can cause these


@dataclass(frozen=True, slots=True)
class FormattedAnswer:
    markdown: str
    parts: tuple[str, ...]  # each is one message, in the platform's own form


@dataclass(frozen=True, slots=True)
class Reply:
    """What is left to send: a message, or an answer's parts."""

    parts: tuple[str, ...] = ()
    file: str | None = None  # the whole answer, which stands in for the parts after the first
    message: TextMessage | None = None
    reply_to: str | None = None


_R = REPLIES.c
_THAT = _R.id == bindparam("of_id")
_HERE = (_R.platform == bindparam("platform"), _R.conversation == bindparam("conversation"))
_ADD = Prepared(insert(REPLIES).values({c.name: bindparam(c.name) for c in _R if c is not _R.id}).returning(_R.id))
_GET = Prepared(select(_R.content, _R.reply_to).where(_THAT))
_SAVE = Prepared(update(REPLIES).where(_THAT).values(content=bindparam("content"), reply_to=bindparam("reply_to")))
_DELETE = Prepared(delete(REPLIES).where(_THAT))
_FIRST = Prepared(select(_R.list_id, _R.id).where(*_HERE).order_by(_R.id).limit(1))
_WITHOUT_LIST = Prepared(select(func.count()).where(*_HERE, _R.user_id == bindparam("user"), _R.list_id == ""))
_NEW_KEY = Prepared(
    select(ALIASES.c.new_key).where(ALIASES.c.platform == bindparam("platform"), ALIASES.c.old_key == bindparam("old"))
)


def add_answer(
    connection: Connection, scope: Scope, list_id: str, answer: FormattedAnswer, reply_to: str | None, now: float
) -> None:
    if answer.parts:
        file = answer.markdown if len(answer.parts) > MOST_PARTS else None
        _add(connection, scope, list_id, Reply(answer.parts, file, reply_to=reply_to), now)


def add_message(connection: Connection, scope: Scope, list_id: str, message: TextMessage, now: float) -> None:
    """`list_id` may be "". Such a message is left out if too many like it are waiting."""
    if not list_id:
        here = {
            "platform": scope.platform,
            "conversation": _current_key(connection, scope.platform, scope.conversation),
        }
        if _WITHOUT_LIST.run(connection, **here, user=scope.user).fetchall()[0][0] >= MOST_WITHOUT_LIST:
            return
    _add(connection, scope, list_id, Reply(message=replace(message, reply_to=None), reply_to=message.reply_to), now)


def remove(connection: Connection, platform: str, *, user: str | None = None, conversation: str | None = None) -> None:
    """Drop what waits for a user, in a conversation, or for that user there. The caller wakes the platform's topic.

    It takes the platform's lock, so it belongs before any change to a list in the same transaction.
    """
    if user is None and conversation is None:
        raise ValueError("name a user, a conversation or both")
    outbox.lock_platform(connection, platform)
    doomed = delete(REPLIES).where(_R.platform == platform)
    if user is not None:
        doomed = doomed.where(_R.user_id == user)
    if conversation is not None:
        doomed = doomed.where(_R.conversation.in_([conversation, _current_key(connection, platform, conversation)]))
    removed = connection.execute(doomed.returning(_R.list_id, _R.id, _R.conversation)).all()
    for row in removed:
        outbox.finish(connection, _item_id(row.list_id, row.id))
    for key in sorted({row.conversation for row in removed}):
        _release_next(connection, platform, key)


def get(connection: Connection, item: OutboxItem) -> Reply | None:
    found = _GET.run(connection, of_id=int(item.key)).fetchall()
    if not found:
        return None
    content, reply_to = json.loads(found[0][0]), found[0][1]
    message = _message(content["message"]) if content["message"] else None
    return Reply(tuple(content["parts"]), content["file"], message, reply_to)


def save(connection: Connection, item: OutboxItem, reply: Reply) -> None:
    _SAVE.run(connection, of_id=int(item.key), **_columns(reply))


def first(connection: Connection, platform: str, conversation: str) -> ItemId | None:
    """The item of the reply whose turn it is."""
    found = _FIRST.run(connection, platform=platform, conversation=conversation).fetchall()
    return _item_id(*found[0]) if found else None


def finish(connection: Connection, item: OutboxItem) -> None:
    """The caller holds the platform's lock."""
    _DELETE.run(connection, of_id=int(item.key))
    outbox.finish(connection, item.id)
    _release_next(connection, item.platform, item.conversation)


def move(connection: Connection, platform: str, old: str, new: str) -> None:
    """The messages that were replied to did not come along."""
    in_old = (_R.platform == platform, _R.conversation == old)
    connection.execute(update(REPLIES).where(*in_old).values(conversation=new, reply_to=None))


def _add(connection: Connection, scope: Scope, list_id: str, reply: Reply, now: float) -> None:
    conversation = _current_key(connection, scope.platform, scope.conversation)
    if conversation != scope.conversation:
        reply = replace(reply, reply_to=None)
    where = {"platform": scope.platform, "conversation": conversation}
    [(reply_id,)] = _ADD.run(connection, **where, user_id=scope.user, list_id=list_id, **_columns(reply)).fetchall()
    outbox.ask(connection, _item_id(list_id, reply_id), Step.SAY, now, **where)


def _release_next(connection: Connection, platform: str, conversation: str) -> None:
    following = first(connection, platform, conversation)
    if following is None:
        outbox.release_behind(connection, platform, conversation)
    elif (item := outbox.get(connection, following)) and item.state is State.BEHIND:
        item.put(State.READY)
        outbox.save(connection, item, item.written_at)


def _current_key(connection: Connection, platform: str, conversation: str) -> str:
    found = _NEW_KEY.run(connection, platform=platform, old=conversation).fetchall()
    return str(found[0][0]) if found else conversation


def _item_id(list_id: str, reply_id: int) -> ItemId:
    return ItemId(list_id, Kind.REPLY, str(reply_id))


def _columns(reply: Reply) -> dict[str, str | None]:
    content = {"parts": reply.parts, "file": reply.file, "message": reply.message and asdict(reply.message)}
    return {"content": json.dumps(content), "reply_to": reply.reply_to}


def _message(stored: dict[str, Any]) -> TextMessage:
    mentions = tuple(Mention(**each) for each in stored.pop("mentions"))
    buttons = tuple(Button(**each) for each in stored.pop("buttons"))
    return TextMessage(mentions=mentions, buttons=buttons, **stored)
