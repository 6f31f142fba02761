"""Where each list's card is, and what a change to the list asks of it in the same transaction."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, insert, literal, or_, select, update

from taskcard.store import outbox, replies
from taskcard.store.outbox import ItemId, Kind, State, Step
from taskcard.store.statements import Prepared
from taskcard.store.tables.delivery import CARDS
from taskcard.store.tables.lists import LISTS
from taskcard.tasks.model import Alert, TaskList

QUIET_SECONDS = 7 * 24 * 3600.0  # then a card gives up its pin


@dataclass
class PostedCard:
    """It outlives its list until its message is handed to an outbox item that takes it down."""

    list_id: str
    platform: str
    conversation: str
    message_id: str | None = None
    nonce: str | None = None  # of a post that may have arrived, but whose answer has not
    shown: str | None = None  # the digest of what the message shows, if that is known
    rejected: str | None = None  # the digest of what the platform would not take
    sent_at: float = 0.0
    pinned: bool = False  # a pin was asked for, whatever came of it
    pin_refusal_told: bool = False
    repost: bool = False
    holder: str | None = None  # names the call under way, unless another has overlapped it

    def is_quiet(self, task_list: TaskList, now: float) -> bool:
        return max(self.sent_at, task_list.active_at) <= now - QUIET_SECONDS

    def forget_message(self) -> None:
        self.message_id, self.shown, self.holder, self.pinned = None, None, None, False


_THAT = CARDS.c.list_id == bindparam("of_list")
_ADD = Prepared(insert(CARDS))
_GET = Prepared(select(CARDS).where(_THAT))
_SAVE = Prepared(update(CARDS).where(_THAT).values({c.name: bindparam(c.name) for c in CARDS.c if not c.primary_key}))
_DELETE = Prepared(delete(CARDS).where(_THAT))
_ACTIVE_AT = select(LISTS.c.active_at).where(LISTS.c.id == CARDS.c.list_id).scalar_subquery()
_QUIET = Prepared(
    select(CARDS)
    .where(CARDS.c.platform == bindparam("platform"), CARDS.c.pinned == literal(True))
    .where(CARDS.c.sent_at <= bindparam("since"), bindparam("since") >= _ACTIVE_AT)
    .limit(20)  # a sweep, so that a backlog leaves the budgets to the cards that are in use
)


def add(connection: Connection, task_list: TaskList) -> None:
    _ADD.run(connection, **vars(PostedCard(task_list.id, task_list.scope.platform, task_list.scope.conversation)))


def get(connection: Connection, list_id: str) -> PostedCard | None:
    found = _GET.run(connection, of_list=list_id).fetchall()
    return PostedCard(*found[0]) if found else None


def shown_by(connection: Connection, platform: str, conversation: str, message_id: str) -> str | None:
    """The id of the list whose card this message is."""
    here = (CARDS.c.platform == platform, CARDS.c.conversation == conversation, CARDS.c.message_id == message_id)
    list_id: str | None = connection.scalar(select(CARDS.c.list_id).where(*here))
    return list_id


def save(connection: Connection, card: PostedCard) -> None:
    _SAVE.run(connection, of_list=card.list_id, **vars(card))


def remove(connection: Connection, list_id: str) -> None:
    _DELETE.run(connection, of_list=list_id)


def ask_for_alerts(connection: Connection, task_list: TaskList, now: float) -> None:
    if task_list.alert:
        outbox.ask(connection, ItemId(task_list.id, Kind.ALERT), task_list.alert, now)
    for user in () if task_list.scope.is_local else task_list.to_call:
        outbox.ask(connection, ItemId(task_list.id, Kind.ALERT, user), Alert.ASSIGNED, now)


def mark_behind(connection: Connection, task_list: TaskList, now: float) -> None:
    outbox.ask(connection, ItemId(task_list.id, Kind.CARD), Step.SHOW if task_list.shows_card else Step.HIDE, now)


def take_down(connection: Connection, list_ids: Sequence[str], now: float) -> None:
    """These lists were removed."""
    for list_id in list_ids:
        outbox.finish(connection, ItemId(list_id, Kind.ALERT))
        # Asking comes first, because it waits for a delivery that is about to post this card.
        outbox.ask(connection, ItemId(list_id, Kind.CARD), Step.HIDE, now)
        card = get(connection, list_id)
        if card and not (card.message_id or card.nonce):  # nothing may ever deliver here, as for the web chat
            remove(connection, list_id)
            outbox.finish(connection, ItemId(list_id, Kind.CARD))


def let_go(connection: Connection, card: PostedCard, now: float) -> None:
    """Hand the card's message to an outbox item that takes it down. The caller saves the card."""
    if card.message_id:
        owed = None if card.pinned else outbox.get(connection, ItemId(card.list_id, Kind.CARD_MESSAGE, card.message_id))
        has_pin = card.pinned or (owed is not None and owed.step == Step.UNPIN_ONLY)
        ask_about(connection, card.list_id, card.message_id, Step.UNPIN if has_pin else Step.DELETE, now)
    card.forget_message()


def quiet_and_pinned(connection: Connection, platform: str, now: float) -> list[PostedCard]:
    """A few of them. The index passes over those that are in use, and those that were unpinned."""
    return [PostedCard(*row) for row in _QUIET.run(connection, platform=platform, since=now - QUIET_SECONDS).fetchall()]


def unpin_quiet(connection: Connection, platform: str, now: float) -> None:
    for card in quiet_and_pinned(connection, platform, now):
        if card.message_id:
            ask_about(connection, card.list_id, card.message_id, Step.UNPIN_ONLY, now)
        card.pinned = False
        save(connection, card)


def ask_about(connection: Connection, list_id: str, message_id: str, step: Step, now: float) -> None:
    outbox.ask(connection, ItemId(list_id, Kind.CARD_MESSAGE, message_id), step, now)


def ask_repost(connection: Connection, platform: str, list_id: str, now: float) -> None:
    outbox.lock_platform(connection, platform)
    card = get(connection, list_id)
    if card is None or card.platform != platform:
        return
    outbox.ask(connection, ItemId(list_id, Kind.CARD), Step.SHOW, now)
    card.repost, card.rejected = True, None
    save(connection, card)
    item = outbox.get(connection, ItemId(list_id, Kind.CARD))
    if item and item.holder is None:  # a person is waiting, so whatever held the card back is tried again
        item.put(State.READY)
        item.due_at, item.not_before = min(item.due_at, now), 0.0
        outbox.save(connection, item, now)


def first_pin_refusal(connection: Connection, card: PostedCard) -> bool:
    """Whether the conversation has yet to be told that its cards cannot be pinned. From now on it has been."""
    here = (CARDS.c.platform == card.platform, CARDS.c.conversation == card.conversation)
    told = connection.scalar(select(CARDS.c.list_id).where(*here, CARDS.c.pin_refusal_told).limit(1))
    card.pin_refusal_told = True
    save(connection, card)
    return told is None


def try_again(connection: Connection, platform: str, chat: str, now: float) -> None:
    """The bot's rights have changed in this chat, and so in its topics or threads."""
    for conversation in (chat, *outbox.asleep_beneath(connection, platform, chat)):
        outbox.wake(connection, platform, conversation)
    within = or_(CARDS.c.conversation == chat, CARDS.c.conversation.startswith(chat + "/", autoescape=True))
    unpinned = (CARDS.c.pin_refusal_told, CARDS.c.pinned, CARDS.c.message_id.is_not(None))
    for row in connection.execute(select(CARDS).where(CARDS.c.platform == platform, within, *unpinned)).all():
        ask_about(connection, row.list_id, row.message_id, Step.PIN, now)


def move(connection: Connection, platform: str, old: str, new: str, now: float) -> None:
    """The conversation has a new key, and its messages did not come along."""
    outbox.lock_platform(connection, platform)
    outbox.move(connection, platform, old, new, now)
    replies.move(connection, platform, old, new)
    afresh = {"message_id": None, "nonce": None, "shown": None, "holder": None, "rejected": None, "pinned": False}
    moved = update(CARDS).where(CARDS.c.platform == platform, CARDS.c.conversation == old)
    for list_id in connection.scalars(moved.values(conversation=new, **afresh).returning(CARDS.c.list_id)).all():
        outbox.ask(connection, ItemId(list_id, Kind.CARD), Step.SHOW, now)
